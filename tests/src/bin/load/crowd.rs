//! Many wallets at once.

use std::{
    fs,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use zcash_omr::{ErrorCode, SyncOptions, Wallet};
use zcash_omr_tests::{Client, account, amounts, process::Daemon};

use crate::watching_health;

/// Real wallets have processors of their own, so here only one computes at a time.
static COMPUTING: Mutex<()> = Mutex::new(());

fn in_turn<T>(work: impl FnOnce() -> T) -> T {
    let _turn = COMPUTING.lock().unwrap();
    work()
}

/// Returns whether the wallet ended right, and how often it was turned away.
fn sync(detector: &Client, number: u8, options: SyncOptions) -> (bool, usize) {
    let (mut wallet, mut refusals) = (in_turn(|| Wallet::new(account(number), 1)), 0);
    wallet.start_sync(options, &mut rand::rng()).unwrap();
    while let Some(request) = wallet.request() {
        let (status, body) = detector.answer(request);
        match in_turn(|| wallet.respond(status, &body)) {
            Err(error) if error.code() == ErrorCode::DetectorUnavailable => {
                refusals += 1;
                thread::sleep(Duration::from_secs_f64(rand::random_range(5.0..7.5)));
            }
            outcome => outcome.unwrap(),
        }
    }
    (amounts(&wallet) == [u64::from(number)] && wallet.gaps().is_empty(), refusals)
}

/// A process's CPU seconds, and its memory now and at its peak. Only Linux tells.
fn usage(process: &Daemon) -> Option<(f64, [u64; 2])> {
    let read = |name| fs::read_to_string(format!("/proc/{}/{name}", process.id())).ok();
    let (stat, status) = (read("stat")?, read("status")?);
    let ticks = stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().ok());
    let [now, peak] = ["VmRSS:", "VmHWM:"]
        .map(|name| status.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok());
    Some((ticks.sum::<Option<f64>>()? / 100.0, [1024 * now?, 1024 * peak?]))
}

pub fn measure(detector: &Client, process: &Daemon, wallets: u8, options: SyncOptions) -> Value {
    let (before, start) = (usage(process), Instant::now());
    let (outcomes, health) = watching_health(detector, || {
        thread::scope(|scope| {
            let start = |number| scope.spawn(move || sync(detector, number, options));
            let syncs: Vec<_> = (1..=wallets).map(start).collect();
            syncs.into_iter().map(|sync| sync.join().unwrap()).collect::<Vec<_>>()
        })
    });
    let (used, wrong) =
        (before.zip(usage(process)), outcomes.iter().filter(|(right, _)| !right).count());
    let cpu = used.map(|(before, after)| after.0 - before.0);
    assert_eq!(wrong, 0, "some wallets ended wrong");
    json!({
        "wallets": wallets,
        "rows": detector.status().rows,
        "wrong": wrong,
        "turned_away": outcomes.iter().map(|(_, refusals)| refusals).sum::<usize>(),
        "wall_s": start.elapsed().as_secs_f64(),
        "detector_cpu_s": cpu,
        "syncs_per_core_day": cpu.map(|cpu| (86_400.0 * f64::from(wallets) / cpu).round()),
        "memory_before_bytes": used.map(|(before, _)| before.1[0]),
        "peak_memory_bytes": used.map(|(_, after)| after.1[1]),
        "health_checks": health.len(),
        "health_median_ms": health.get(health.len() / 2),
        "health_max_ms": health.last(),
    })
}
