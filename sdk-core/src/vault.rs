//! Named values on a detector, which learns neither them, nor which one is touched, nor whether it is read
//! or written. The seed alone restores them.
//!
//! ```no_run
//! # fn send(_: &zcash_omr::Request) -> (u16, Vec<u8>) { unimplemented!() }
//! use zcash_omr::{Network, vault::{Vault, VaultOptions}};
//!
//! let mut vault = Vault::new(&[7; 32], Network::Test, 0, VaultOptions::default())?;
//! vault.start_get("contacts", &mut rand::rng())?;
//! while let Some(request) = vault.request() {
//!     let (status, body) = send(request);
//!     vault.respond(status, &body)?;
//! }
//! println!("{:?}", vault.value());
//! # Ok::<(), zcash_omr::Error>(())
//! ```

use std::fmt;

use ed25519_dalek::SigningKey;
use omr_ring::Xof;
use onion_oram::{Client, MAX_LEVELS, MAX_VALUE_BYTES, MIN_LEVELS, Operation, Outcome, Shape};
use rand_core::CryptoRng;
use zcash_omr_protocol::{
    Kind, VERSION,
    vault::{CONFLICT, route, seal},
};
use zeroize::Zeroizing;

use crate::{
    Error, ErrorCode, Network, Request, Result, error::error, http::post, keys::check_account,
};

/// The size of a new vault, which the detector sees. A vault that exists keeps its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VaultOptions {
    /// The most names, up to 15,936. It is rounded up to 249 times a power of two. The default is 996.
    pub capacity: usize,
    /// The longest value, up to 65,536 bytes. Every access costs as if for this many. The default is
    /// 7,000.
    pub max_value_bytes: usize,
    /// Small buckets on a toy ring, which hide nothing.
    #[cfg(feature = "insecure")]
    pub insecure: bool,
}

impl Default for VaultOptions {
    fn default() -> Self {
        Self {
            capacity: 996,
            max_value_bytes: 7000,
            #[cfg(feature = "insecure")]
            insecure: false,
        }
    }
}

impl VaultOptions {
    fn shape(&self) -> Result<Shape> {
        let shape = |levels| {
            #[cfg(feature = "insecure")]
            if self.insecure {
                return Shape::insecure(levels, self.max_value_bytes).ok();
            }
            Shape::new(levels, self.max_value_bytes).ok()
        };
        let mut shapes = (MIN_LEVELS..=MAX_LEVELS).filter_map(shape);
        shapes.find(|shape| (1..=shape.capacity()).contains(&self.capacity)).ok_or_else(|| {
            error!(
                InvalidArgument,
                "a vault holds 1 to 15936 names, and its limit on values is 1 to {MAX_VALUE_BYTES} bytes"
            )
        })
    }
}

/// What an operation is busy with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VaultPhase {
    /// Reading what has changed since the last operation, or everything before the first.
    Opening,
    /// Making the vault.
    Creating,
    /// An eviction, which comes once in 249 operations, and takes the detector many seconds.
    Evicting,
    /// The get, put or delete itself.
    Accessing,
}

impl VaultPhase {
    /// The phase's name, which is the same in every language binding.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Opening => "opening",
            Self::Creating => "creating",
            Self::Evicting => "evicting",
            Self::Accessing => "accessing",
        }
    }
}

/// How far an operation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VaultProgress {
    /// What it is busy with.
    pub phase: VaultPhase,
    /// The phase's steps that are done.
    pub done: usize,
    /// All of its steps.
    pub total: usize,
}

/// One account's vault on one detector. It keeps nothing that needs saving.
///
/// Start an operation, and answer [`Self::request`] until there is none. Starting another gives up the
/// first, which loses nothing that was acknowledged. A write that ends in an error may have been made.
pub struct Vault {
    client: Client,
    signer: SigningKey,
    /// Mixed into the randomness, so that a weak generator gives no secret away.
    hedge: Zeroizing<[u8; 32]>,
    request: Option<Request>,
    outcome: Outcome,
}

fn translate(cause: onion_oram::Error) -> Error {
    use onion_oram::Error::*;
    let code = match cause {
        Name(0) | Unscheduled => ErrorCode::InvalidArgument,
        Name(_) | Value(_) => ErrorCode::TooLarge,
        Full(_) | Overflow => ErrorCode::VaultFull,
        Conflict => ErrorCode::Conflict,
        TamperedLog | TamperedBlock => ErrorCode::Tampered,
        Shape | Malformed(_) => return error!(BadResponse, "the vault's reply is wrong: {cause}"),
    };
    Error::new(code, cause.to_string())
}

impl Vault {
    /// The vault of a ZIP 32 account, from a seed of 32 to 252 bytes. No viewing key opens it.
    pub fn new(seed: &[u8], network: Network, account: u32, options: VaultOptions) -> Result<Self> {
        check_account(seed, account)?;
        let parts = [seed, network.as_str().as_bytes(), &account.to_le_bytes()];
        let mut stream = Xof::new("zcash-omr/vault", &parts);
        let [secret, signer, hedge] = [(); 3].map(|()| Zeroizing::new(stream.array()));
        let (client, signer) =
            (Client::new(&secret, options.shape()?), SigningKey::from_bytes(&signer));
        Ok(Self { client, signer, hedge, request: None, outcome: Outcome::default() })
    }

    /// Starts to read a name's [`Self::value`]. A name has 1 to 128 bytes, and is matched exactly.
    pub fn start_get(&mut self, name: &str, rng: &mut impl CryptoRng) -> Result<()> {
        self.start(Operation::Get(name.as_bytes()), rng)
    }

    /// Starts to set a name's value. The first time, this makes the vault.
    pub fn start_put(&mut self, name: &str, value: &[u8], rng: &mut impl CryptoRng) -> Result<()> {
        self.start(Operation::Put(name.as_bytes(), value), rng)
    }

    /// Starts to remove a name.
    pub fn start_delete(&mut self, name: &str, rng: &mut impl CryptoRng) -> Result<()> {
        self.start(Operation::Delete(name.as_bytes()), rng)
    }

    /// Starts to bring [`Self::names`] up to date. The detector can tell this from the other three.
    pub fn start_list(&mut self, rng: &mut impl CryptoRng) -> Result<()> {
        self.start(Operation::List, rng)
    }

    fn start(&mut self, operation: Operation, rng: &mut impl CryptoRng) -> Result<()> {
        let mut entropy = Zeroizing::new([0; 32]);
        rng.fill_bytes(&mut entropy[..]);
        let random = Xof::new("zcash-omr/vault/operation", &[&self.hedge[..], &entropy[..]]);
        self.client.stop();
        self.outcome = Outcome::default();
        let started = self.client.start(operation, random);
        self.sign();
        started.map_err(translate)
    }

    fn sign(&mut self) {
        self.request = self.client.request().map(|request| {
            let path = format!("/v{VERSION}/vault/{}", route(request.call));
            let body = seal(&self.signer, request.call, &request.message);
            post(path, body, request.max_reply_bytes + Kind::OVERHEAD)
        });
    }

    /// The request to send next, or `None` when no operation is under way. It is safe to send it again.
    pub fn request(&self) -> Option<&Request> {
        self.request.as_ref()
    }

    /// Takes the HTTP status and body of the response to [`Self::request`].
    ///
    /// After [`ErrorCode::DetectorUnavailable`] the request stands, to be sent again after a pause. Any
    /// other error ends the operation.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        let request = self
            .request
            .as_ref()
            .ok_or_else(|| error!(InvalidArgument, "no operation is under way"))?;
        let reply = match status {
            CONFLICT => Err(translate(onion_oram::Error::Conflict)),
            _ => request.check(status, body).and_then(|()| Ok(Kind::Vault.open(body)?)),
        };
        let outcome = reply.and_then(|reply| self.client.respond(reply).map_err(translate));
        match &outcome {
            Err(error) if error.code() == ErrorCode::DetectorUnavailable => {}
            Err(_) => self.client.stop(),
            Ok(_) => {}
        }
        self.sign();
        self.outcome = outcome?.unwrap_or_default();
        Ok(())
    }

    /// How far the operation under way has come.
    pub fn progress(&self) -> Option<VaultProgress> {
        let (phase, done, total) = self.client.progress()?;
        let phase = match phase {
            onion_oram::Phase::Opening => VaultPhase::Opening,
            onion_oram::Phase::Creating => VaultPhase::Creating,
            onion_oram::Phase::Evicting => VaultPhase::Evicting,
            onion_oram::Phase::Accessing => VaultPhase::Accessing,
        };
        Some(VaultProgress { phase, done, total })
    }

    /// The value that a get has just read, if the name had one.
    pub fn value(&self) -> Option<&[u8]> {
        self.outcome.value.as_ref().map(|value| &value[..])
    }

    /// Whether the name of the get, put or delete that has just ended had a value before it.
    pub fn existed(&self) -> bool {
        self.outcome.existed
    }

    /// The names as of the last operation, in order.
    pub fn names(&self) -> Vec<String> {
        let names = self.client.names().map(|name| String::from_utf8_lossy(name).into_owned());
        let mut names: Vec<String> = names.collect();
        names.sort();
        names
    }
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Vault").finish_non_exhaustive()
    }
}
