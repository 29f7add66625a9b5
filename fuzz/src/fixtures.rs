//! Valid inputs, from the test vectors and the golden files.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
    thread,
    time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;
use zcash_omr::{Keys, Network, Request, SyncOptions, Wallet, internals::Status};
use zcash_omr_detector::{Config, Running, SourceConfig};

/// The account that the golden chain pays.
pub(crate) static KEYS: LazyLock<Keys> =
    LazyLock::new(|| Keys::from_seed(&[1; 32], Network::Regtest, 0).unwrap());

pub(crate) fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden/1").join(name)
}

/// One field of each vector in a group.
pub(crate) fn vectors(group: &str, field: &str) -> Vec<String> {
    let all: Value =
        serde_json::from_str(include_str!("../../tests/vectors/reference.json")).unwrap();
    let vectors = all[group].as_array().unwrap();
    vectors.iter().filter_map(|vector| Some(vector[field].as_str()?.to_owned())).collect()
}

pub(crate) fn hex_vectors(group: &str, field: &str) -> Vec<Vec<u8>> {
    vectors(group, field).iter().map(|text| hex::decode(text).unwrap()).collect()
}

/// The settings that these bits stand for.
pub(crate) fn options(bits: u8) -> SyncOptions {
    let mut options = SyncOptions::default();
    options.download_threshold *= u64::from(bits & 1);
    options.recover = bits & 2 != 0;
    (options.batch, options.spend_batch) = (2, 2);
    (options.spend_rounds, options.scan) = (usize::from(bits & 8 == 0), u64::from(bits & 16));
    #[cfg(any(fuzzing, test))]
    if bits & 4 != 0 {
        options.digest = zcash_omr::Digest::InsecureConstant { capacity: 2 };
    }
    options
}

/// A detector of the golden chain, on loopback.
pub(crate) struct Detector {
    running: Running,
    agent: ureq::Agent,
    _folder: TempDir,
}

impl Detector {
    pub(crate) fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let source = SourceConfig::Folder {
            blocks: golden("blocks"),
            tree_state: golden("tree-state.json"),
        };
        let mut config = Config::new(Network::Regtest, folder.path().into(), source);
        config.listen.set_port(0);
        config.poll_interval = Duration::from_secs(3600);
        let detector = Self {
            running: zcash_omr_detector::start(&config).unwrap(),
            agent: ureq::Agent::config_builder()
                .http_status_as_error(false)
                .proxy(None)
                // The detector closes a connection whose body it has refused unread.
                .max_idle_connections(0)
                .build()
                .into(),
            _folder: folder,
        };
        let blocks = fs::read_dir(golden("blocks")).unwrap().count() as u32;
        let status = || serde_json::from_slice::<Status>(&detector.send("status", &[]).1).unwrap();
        while status().tip_height < status().start_height + blocks - 1 {
            thread::sleep(Duration::from_millis(10));
        }
        detector
    }

    /// Sends a `POST` if there is a body, and a `GET` if not. `target` follows `/v1/`.
    pub(crate) fn send(&self, target: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let url = format!("{}/v1/{target}", self.running.url());
        let response = if body.is_empty() {
            self.agent.get(url).call()
        } else {
            self.agent.post(url).send(body)
        };
        let mut response = response.unwrap();
        let body = response.body_mut().with_config().limit(u64::MAX).read_to_vec().unwrap();
        (response.status().as_u16(), body)
    }

    /// The requests and responses of one sync.
    pub(crate) fn exchanges(&self, wallet: &mut Wallet, bits: u8) -> Vec<(Request, Vec<u8>)> {
        wallet.start_sync(options(bits), &mut rand::rng()).unwrap();
        let mut exchanges = Vec::new();
        while let Some(request) = wallet.request().cloned() {
            let (status, body) = self.send(&request.path["/v1/".len()..], &request.body);
            wallet.respond(status, &body).unwrap();
            exchanges.push((request, body));
        }
        exchanges
    }
}

/// A new wallet, or the golden one.
pub(crate) fn wallet(is_new: bool) -> Wallet {
    static SAVED: LazyLock<Vec<u8>> = LazyLock::new(|| fs::read(golden("wallet.state")).unwrap());
    match is_new {
        true => Wallet::new(KEYS.clone(), 2),
        false => Wallet::restore(KEYS.clone(), &SAVED).unwrap(),
    }
}

/// Calls everything that shows a wallet's state, and checks that the state opens again.
pub(crate) fn inspect(wallet: &mut Wallet) {
    wallet.stop_sync();
    let shown = |wallet: &Wallet| {
        let memos: Vec<_> = wallet.payments().iter().map(|payment| payment.memo()).collect();
        let notes = wallet.spendable_notes();
        notes.iter().for_each(|note| assert!(note.to_ironwood().and(note.to_sapling()).is_none()));
        let heights = (wallet.detected_through(), wallet.scanned_through());
        (memos, wallet.events(), wallet.gaps(), heights, wallet.balance(), wallet.history(), notes)
    };
    assert_eq!(shown(&Wallet::restore(KEYS.clone(), &wallet.save()).unwrap()), shown(wallet));
    wallet.acknowledge(u64::MAX);
}
