//! `npm run load`: many wallets at once, against an `omr-detector` process on the demo chain. It prints
//! what it measured as JSON, and fails if a wallet got a wrong answer.

use std::{
    fs,
    process::Command,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use clap::Parser;
use demo_chain::DemoChain;
use serde_json::json;
use zcash_omr::{ErrorCode, SyncOptions, Wallet};
use zcash_omr_tests::{Client, account, amounts, oblivious, payment, process::Daemon, tracking};

#[derive(Parser)]
struct Options {
    /// The wallets that sync at once. Each has one payment of its own.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u8).range(1..))]
    wallets: u8,
    /// The synthetic rows around those payments.
    #[arg(long, default_value_t = 65_536)]
    rows: usize,
    /// Whether each wallet also scans every block, and fetches its memos privately.
    #[arg(long)]
    scan: bool,
}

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

fn main() {
    let (Options { wallets, rows, scan }, chain) = (Options::parse(), DemoChain::new());
    for number in 1..=wallets {
        chain.mine_synthetic(rows.div_ceil(wallets.into()));
        chain.mine(vec![payment(number, number.into())]);
    }
    let (node, folder) = (chain.serve("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let mut command = Command::new(std::env::current_exe().unwrap().with_file_name("omr-detector"));
    command.args(["serve", "--network=regtest", "--listen=127.0.0.1:0", "--rpc-url", &node.url()]);
    let mut process = Daemon::start(command.arg("--data-dir").arg(folder.path()));
    let detector = &Client(process.word_after("listening on "));
    process.word_after("percent=100");

    let options = if scan { tracking() } else { oblivious() };
    let (before, start, mut health) = (usage(&process), Instant::now(), Vec::new());
    let outcomes: Vec<(bool, usize)> = thread::scope(|scope| {
        let syncs: Vec<_> = (1..=wallets)
            .map(|number| scope.spawn(move || sync(detector, number, options)))
            .collect();
        while !syncs.iter().all(|sync| sync.is_finished()) {
            let asked = Instant::now();
            assert_eq!(detector.send("/healthz", &[]).0, 200);
            health.push(asked.elapsed().as_secs_f64() * 1000.0);
            thread::sleep(Duration::from_millis(20));
        }
        syncs.into_iter().map(|sync| sync.join().unwrap()).collect()
    });
    health.sort_by(f64::total_cmp);
    let (used, wrong) =
        (before.zip(usage(&process)), outcomes.iter().filter(|(right, _)| !right).count());
    let cpu = used.map(|(before, after)| after.0 - before.0);
    let report = json!({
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
    });
    println!("{report:#}");
    assert_eq!(wrong, 0, "some wallets ended wrong");
}
