//! Workers on a real `nats-server`.

use std::{fs, path::Path, process::Command};

use demo_chain::DemoChain;
use serde_json::Value;
use tempfile::tempdir;
use zcash_omr::Wallet;
use zcash_omr_tests::{
    account, amounts, payment,
    process::{Daemon, wait_for},
};

use crate::{BINARY, Served, constant, serve, subscription_files};

const PASSWORD: &str = "a-long-password=";

struct Nats {
    address: String,
    monitor: String,
    process: Daemon,
}

impl Nats {
    /// Port -1 is any that is free.
    fn start(folder: &Path, port: &str) -> Self {
        let binary =
            std::env::var_os("NATS_SERVER").expect("run this through `npm run test:cluster`");
        let mut command = Command::new(binary);
        command.args(["--jetstream", "--addr", "127.0.0.1", "--port", port, "--http_port", "-1"]);
        command.args(["--user", "omr", "--pass", PASSWORD, "--ports_file_dir"]).arg(folder);
        let mut process = Daemon::start(command.arg("--store_dir").arg(folder));
        let address = process.word_after("Listening for client connections on ");
        let ports = folder.join(format!("nats-server_{}.ports", process.id()));
        let ports: Value =
            wait_for("the ports", || serde_json::from_slice(&fs::read(&ports).ok()?).ok());
        Self { address, monitor: ports["monitoring"][0].as_str().unwrap().into(), process }
    }

    /// The messages and bytes in one of its streams.
    fn holds(&self, name: &str) -> Option<(u64, u64)> {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let mut response = agent.get(format!("{}/jsz?streams=true", self.monitor)).call().ok()?;
        let report: Value = response.body_mut().read_json().ok()?;
        let streams = report["account_details"][0]["stream_detail"].as_array()?;
        let state = &streams.iter().find(|stream| stream["name"] == name)?["state"];
        state["messages"].as_u64().zip(state["bytes"].as_u64())
    }
}

fn count(worker: &Daemon, text: &str) -> usize {
    worker.output().matches(text).count()
}

/// The number of a worker that has a job under way.
fn busy(workers: &[Daemon]) -> usize {
    let is_busy = |worker| count(worker, "took a job") > count(worker, "finished a job");
    wait_for("a job to be taken", || workers.iter().position(is_busy))
}

#[test]
#[ignore = "needs nats-server"]
fn a_dead_worker_and_a_restart_of_nats_change_nothing() {
    let (chain, [store, alone, shared]) = (DemoChain::new(), [(); 3].map(|()| tempdir().unwrap()));
    for amount in 1..=5 {
        chain.mine(vec![payment(1, amount)]);
        chain.mine_synthetic(2050);
    }
    let node = chain.serve("127.0.0.1:0").unwrap();
    let mut nats = Nats::start(store.path(), "-1");
    let url = format!("nats://omr:{PASSWORD}@{}", nats.address);
    let detector = Served::start(serve(&node.url(), shared.path()).env("OMR_NATS_URL", &url));
    detector.catch_up(&chain);

    // With no worker, the detector does none of the work itself.
    let mut wallet = Wallet::new(account(1), 1);
    let waiting = detector.sync_with(&mut wallet, constant(), |_, _| ()).unwrap_err();
    assert!(waiting.to_string().contains("5 more batches"), "{waiting}");
    let mut twin = Wallet::restore(account(1), &wallet.save()).unwrap();

    wait_for("the jobs", || nats.holds("omr-v1-jobs").filter(|&(jobs, _)| jobs == 5));
    let worker = |_| {
        Daemon::start(
            Command::new(BINARY).args(["worker", "--nats-url", &url]).env("RUST_LOG", "trace"),
        )
    };
    let mut workers: Vec<Daemon> = (0..3).map(worker).collect();
    drop(workers.remove(busy(&workers)));
    busy(&workers);
    assert!(detector.metric("omr_jobs_done_total") < Some(5));
    nats.process.terminate();
    let nats = Nats::start(store.path(), nats.address.rsplit(':').next().unwrap());

    let seen = detector.sync_when_ready(&mut wallet, constant());
    assert_eq!(amounts(&wallet), [1, 2, 3, 4, 5]);
    assert!(workers.iter().any(|worker| count(worker, "attempt=2") > 0));
    assert_eq!(detector.metric("omr_jobs_done_total"), Some(5));
    wait_for("the keys to leave NATS", || {
        nats.holds("OBJ_omr-v1-objects").filter(|&(_, bytes)| bytes < 500_000)
    });
    for worker in &mut workers {
        assert!(worker.terminate().success() && !worker.output().contains("long-password"));
    }
    assert!(!detector.process.output().contains("long-password"));

    let single = Served::start(&mut serve(&node.url(), alone.path()));
    single.catch_up(&chain);
    assert_eq!(single.sync_when_ready(&mut twin, constant()), seen);
    assert_eq!(twin.payments(), wallet.payments());
    assert_eq!(subscription_files(alone.path()), subscription_files(shared.path()));
}
