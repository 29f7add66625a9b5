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
use zcash_omr::{Keys, Network, Operators, Request, SyncOptions, Wallet};
use zcash_omr_detector::{Config, Running, SourceConfig};
use zcash_omr_protocol::{Status, routes};

/// The account that the golden chain pays.
pub(crate) static KEYS: LazyLock<Keys> =
    LazyLock::new(|| Keys::from_seed(&[1; 32], Network::Regtest, 0).unwrap());

pub(crate) static CLUE_ONLY_KEYS: LazyLock<Keys> =
    LazyLock::new(|| KEYS.clone().clue_only().unwrap());

pub(crate) fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/golden").join(name)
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

/// What each bit of an input's settings asks for.
pub(crate) mod bit {
    pub(crate) const DOWNLOAD: u8 = 1;
    pub(crate) const RECOVER: u8 = 2;
    pub(crate) const CONSTANT_DIGEST: u8 = 4;
    pub(crate) const TWO_OPERATORS: u8 = 8;
    pub(crate) const NO_SCAN: u8 = 16;
    pub(crate) const SMALL_PAGES: u8 = 32;
    /// The golden wallet of this format, in place of a new one.
    pub(crate) const FORMAT_1: u8 = 64;
    pub(crate) const FORMAT_2: u8 = 128;
    /// Both of those: the golden clue-only wallet, which has a gap.
    pub(crate) const CLUE_ONLY: u8 = FORMAT_1 | FORMAT_2;
}

/// The options that these bits stand for.
pub(crate) fn options(bits: u8) -> SyncOptions {
    let (mut options, has) = (SyncOptions::default(), |bit: u8| bits & bit != 0);
    (options.batch, options.recover) = (2, has(bit::RECOVER));
    if !has(bit::DOWNLOAD) {
        options.download_threshold = 0;
    }
    if has(bit::TWO_OPERATORS) {
        options.operators = Operators::Two;
    }
    if has(bit::NO_SCAN) {
        options.scan = 0;
    }
    #[cfg(any(fuzzing, test))]
    {
        if has(bit::CONSTANT_DIGEST) {
            options.digest = zcash_omr::Digest::InsecureConstant { capacity: 2 };
        }
        if has(bit::SMALL_PAGES) {
            options = options.with_page_sizes(10, 15, 100);
        }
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
            blocks: golden("1/blocks"),
            tree_state: golden("1/tree-state.json"),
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
        let blocks = fs::read_dir(golden("1/blocks")).unwrap().count() as u32;
        let status =
            || serde_json::from_slice::<Status>(&detector.send(routes::STATUS, &[]).1).unwrap();
        while status().tip_height < status().start_height + blocks - 1 {
            thread::sleep(Duration::from_millis(10));
        }
        detector
    }

    /// Sends a `POST` if there is a body, and a `GET` if not.
    pub(crate) fn send(&self, path: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let url = self.running.url() + path;
        let response = if body.is_empty() {
            self.agent.get(url).call()
        } else {
            self.agent.post(url).send(body)
        };
        let mut response = response.unwrap();
        let body = response.body_mut().with_config().limit(u64::MAX).read_to_vec().unwrap();
        (response.status().as_u16(), body)
    }

    /// The requests and responses of one sync with these settings, in which it is both operators.
    pub(crate) fn exchanges(
        &self,
        bits: u8,
        mut edit: impl FnMut(&Request, &mut Vec<u8>),
    ) -> Vec<(Request, Vec<u8>)> {
        let (mut wallet, mut exchanges) = (wallet(bits), Vec::new());
        wallet.start_sync(options(bits), &mut rand::rng()).unwrap();
        while let Some(request) = wallet.request().cloned() {
            let (status, mut body) = self.send(&request.path, &request.body);
            edit(&request, &mut body);
            wallet.respond(status, &body).unwrap();
            exchanges.push((request, body));
        }
        exchanges
    }
}

/// The keys that these bits stand for.
pub(crate) fn keys(bits: u8) -> &'static Keys {
    if bits & bit::CLUE_ONLY == bit::CLUE_ONLY { &CLUE_ONLY_KEYS } else { &KEYS }
}

/// The wallet that they stand for.
pub(crate) fn wallet(bits: u8) -> Wallet {
    let keys = keys(bits).clone();
    let name = match bits & (bit::FORMAT_1 | bit::FORMAT_2) {
        0 => return Wallet::new(keys, 2),
        bit::FORMAT_1 => "1/wallet.state",
        bit::FORMAT_2 => "2/scanning.state",
        _ => "2/clue-only.state",
    };
    Wallet::restore(keys, &fs::read(golden(name)).unwrap()).unwrap()
}

/// The golden wallet that can send. It has notes of 3 and 4 in Sapling, and of 2 and 5 in Ironwood.
pub(crate) fn funded_wallet() -> Wallet {
    Wallet::restore(KEYS.clone(), &fs::read(golden("2/previewed.state")).unwrap()).unwrap()
}
