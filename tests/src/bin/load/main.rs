//! `npm run load`: an `omr-detector` process on the demo chain, under many wallets at once, and beside a client that
//! takes all that it can. It prints what it measured as JSON, and fails if a wallet got a wrong answer.

mod crowd;
mod hogs;

use std::{
    process::Command,
    thread,
    time::{Duration, Instant},
};

use clap::{Parser, ValueEnum};
use demo_chain::DemoChain;
use serde_json::json;
use zcash_omr_tests::{Client, oblivious, payment, process::Daemon, tracking};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// All the wallets at once.
    Crowd,
    /// One default wallet, alone and beside each kind of hog.
    Hogs,
}

#[derive(Parser)]
struct Options {
    /// What to measure.
    #[arg(long, value_delimiter = ',', default_value = "hogs,crowd")]
    parts: Vec<Part>,
    /// The wallets of the crowd. Each has one payment of its own.
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u8).range(1..))]
    wallets: u8,
    /// The synthetic rows around those payments.
    #[arg(long, default_value_t = 65_536, value_parser = clap::value_parser!(u32).range(8192..))]
    rows: u32,
    /// Whether each wallet of the crowd also scans every block, and fetches its memos privately.
    #[arg(long)]
    scan: bool,
}

/// Runs `work`, and gives the milliseconds of each health check meanwhile, in ascending order.
fn watching_health<T: Send>(detector: &Client, work: impl FnOnce() -> T + Send) -> (T, Vec<f64>) {
    thread::scope(|scope| {
        let (working, mut health) = (scope.spawn(work), Vec::new());
        while !working.is_finished() {
            let asked = Instant::now();
            assert_eq!(detector.send("/healthz", &[]).0, 200);
            health.push(asked.elapsed().as_secs_f64() * 1000.0);
            thread::sleep(Duration::from_millis(20));
        }
        health.sort_by(f64::total_cmp);
        (working.join().unwrap(), health)
    })
}

fn main() {
    let (Options { parts, wallets, rows, scan }, chain) = (Options::parse(), DemoChain::new());
    for number in 1..=wallets {
        chain.mine_synthetic(rows.div_ceil(wallets.into()) as usize);
        chain.mine(vec![payment(number, number.into())]);
    }
    let (node, folder) = (chain.serve("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let serve = |settings: &[&str]| {
        let binary = std::env::current_exe().unwrap().with_file_name("omr-detector");
        let mut command = Command::new(binary);
        command.args(["serve", "--network=regtest", "--listen=127.0.0.1:0", "--rpc-url"]);
        command.arg(node.url()).arg("--data-dir").arg(folder.path()).args(settings);
        let mut process = Daemon::start(&mut command);
        (Client(process.word_after("listening on ")), process)
    };
    serve(&[]).0.catch_up(&chain);

    let mut report = json!({});
    if parts.contains(&Part::Hogs) {
        report["hogs"] = hogs::measure(|| serve(&["--rate-limit=600"]));
    }
    if parts.contains(&Part::Crowd) {
        let ((detector, process), options) =
            (serve(&[]), if scan { tracking() } else { oblivious() });
        report["crowd"] = crowd::measure(&detector, &process, wallets, options);
    }
    println!("{report:#}");
}
