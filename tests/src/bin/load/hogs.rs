//! One wallet's sync, alone and beside a client that takes all that it can.

use std::time::Instant;

use serde_json::{Value, json};
use zcash_omr::{Network, SyncOptions, Wallet};
use zcash_omr_net::{Options, Servers, StateFile};
use zcash_omr_tests::{
    Client, account, amounts,
    hog::{Abuse, Hog},
    process::Daemon,
};

use crate::watching_health;

/// The seconds that a new wallet takes to sync, and the slowest health check meanwhile in milliseconds.
fn sync(detector: &Client, options: SyncOptions) -> (f64, f64) {
    let servers = Servers::open(Network::Regtest, &detector.0, &Options::default()).unwrap();
    let (mut wallet, folder) = (Wallet::new(account(1), 1), tempfile::tempdir().unwrap());
    let mut file = StateFile::open(folder.path().join("state")).unwrap();
    let (seconds, health) = watching_health(detector, || {
        let start = Instant::now();
        servers.sync(&mut wallet, options, &mut file).unwrap();
        start.elapsed().as_secs_f64()
    });
    assert_eq!(amounts(&wallet), [1], "the wallet ended wrong");
    (seconds, health.last().copied().unwrap_or_default())
}

/// Each case has a new detector, so that it inherits no allowance. The times alone are taken just before it.
pub fn measure(serve: impl Fn() -> (Client, Daemon)) -> Value {
    let mut preview = SyncOptions::default();
    preview.scan = 0;
    let both = |detector: &Client| [SyncOptions::default(), preview].map(|o| sync(detector, o));
    let abuses = Abuse::all(&serve().0);
    let measure = |abuse: &Abuse| {
        let (detector, process) = serve();
        let alone = both(&detector);
        // A wallet that has just had that much would not go first.
        drop(process);
        let (detector, _process) = serve();
        let _hog = Hog::start(&detector, abuse);
        let beside = both(&detector);
        json!({
            "hog": abuse.name,
            "sync_alone_s": alone[0].0,
            "sync_s": beside[0].0,
            "preview_alone_s": alone[1].0,
            "preview_s": beside[1].0,
            "health_max_ms": beside[0].1.max(beside[1].1),
        })
    };
    abuses.iter().map(measure).collect()
}
