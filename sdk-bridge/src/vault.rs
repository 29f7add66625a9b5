use serde::{Deserialize, Serialize};
use zcash_omr::vault::VaultOptions;
use zeroize::Zeroizing;

use crate::{
    Result,
    http::{RequestHead, body},
    json,
    keys::Network,
    rng,
};

/// Whose vault it is, where it is, and the sizes of a new one.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub(crate) struct VaultSettings {
    network: Network,
    account: u32,
    detector: String,
    original_url: Option<String>,
    capacity: Option<usize>,
    max_value_bytes: Option<usize>,
}

/// What a vault can do.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) enum VaultOperation {
    Get,
    Put,
    Delete,
    List,
    Erase,
}

/// What a vault's operation is busy with.
///
/// - `"opening"`: reading what has changed since the last operation, or everything at first.
/// - `"creating"`: making the vault.
/// - `"evicting"`: reshuffling the vault. That comes once in 249 operations, and takes the detector
///   many seconds.
/// - `"accessing"`: the get, put, delete or erasure itself.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct VaultPhase(&'static str);

/// How far an operation has come.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct VaultProgress {
    /// What the operation is busy with.
    phase: VaultPhase,
    /// How many of the phase's steps are done.
    done: usize,
    /// How many steps the phase has.
    total: usize,
}

/// What an operation waits for.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct VaultStep {
    request: RequestHead,
    progress: VaultProgress,
}

/// See [`zcash_omr::vault::Vault`].
pub struct Vault(zcash_omr::vault::Vault);

impl Vault {
    /// Takes `VaultSettings` and the binding's copy of the seed, and wipes that.
    pub fn new(seed: Vec<u8>, settings: &str) -> Result<Self> {
        let seed = Zeroizing::new(seed);
        let (settings, mut options) =
            (json::read::<VaultSettings>(settings)?, VaultOptions::default());
        options.capacity = settings.capacity.unwrap_or(options.capacity);
        options.max_value_bytes = settings.max_value_bytes.unwrap_or(options.max_value_bytes);
        options.original_url = settings.original_url;
        let network = settings.network.parse()?;
        let mut vault = zcash_omr::vault::Vault::new(&seed, network, settings.account, options)?;
        vault.set_detector(&settings.detector)?;
        Ok(Self(vault))
    }

    /// Starts a `VaultOperation`, and wipes the binding's copies of the name and the value.
    pub fn start(&mut self, operation: &str, name: String, value: Vec<u8>) -> Result<()> {
        let (name, value, rng) = (Zeroizing::new(name), Zeroizing::new(value), &mut rng()?);
        Ok(match json::read(operation)? {
            VaultOperation::Get => self.0.start_get(&name, rng),
            VaultOperation::Put => self.0.start_put(&name, &value, rng),
            VaultOperation::Delete => self.0.start_delete(&name, rng),
            VaultOperation::List => self.0.start_list(rng),
            VaultOperation::Erase => {
                self.0.start_erase();
                Ok(())
            }
        }?)
    }

    /// The next `VaultStep`, if there is one.
    pub fn step(&self) -> Option<String> {
        let (request, at) = self.0.request().zip(self.0.progress())?;
        let phase = VaultPhase(at.phase.as_str());
        let progress = VaultProgress { phase, done: at.done, total: at.total };
        Some(json::write(&VaultStep { request: request.into(), progress }))
    }

    /// The body of the next request.
    pub fn request_body(&self) -> Vec<u8> {
        body(self.0.request())
    }

    /// Takes a response.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        Ok(self.0.respond(status, body)?)
    }

    /// The value that a get has read.
    pub fn value(&self) -> Option<Vec<u8>> {
        self.0.value().map(<[u8]>::to_vec)
    }

    /// Whether the last operation's name had a value, or its erasure found a vault.
    pub fn existed(&self) -> bool {
        self.0.existed()
    }

    /// Whether the detector has the vault.
    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    /// After how many seconds without use the detector deletes a vault, if it does.
    pub fn expiry_seconds(&self) -> Option<f64> {
        self.0.expiry().map(|expiry| expiry.as_secs_f64())
    }

    /// The names.
    pub fn names(&self) -> Vec<String> {
        self.0.names()
    }
}
