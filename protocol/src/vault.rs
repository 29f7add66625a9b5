//! The routes of a vault, and the signed envelope around its messages.
//!
//! A vault stores named values on a detector, which learns neither the values nor which one is
//! used. A request is an Ed25519 key, which names the vault, a signature, and the message. None can
//! be replayed to change a vault: a step names the state that it follows, and making or erasing a
//! vault takes a [`Ticket`]. The storage's own messages are in the `onion-oram` crate.
//!
//! Vaults are in no draft: [Vaults] in the page on formats describes them. This module needs the
//! `vault` feature.
//!
//! [Vaults]: crate::drafts::formats#vaults

use std::time::Duration;

use ed25519_dalek::{Signer, SigningKey};
use omr_ring::Xof;
use onion_oram::Call;

use crate::{Kind, VERSION};

/// The HTTP status which says that the vault has changed since the state that a request names.
pub const CONFLICT: u16 = 409;

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// The detector's [`Terms`]. It alone names no key, and is empty.
    Terms,
    /// A vault's [`Standing`].
    Ticket,
    /// Deletes a vault. The message is a ticket.
    Erase,
    /// A call of the vault's store.
    Store(Call),
}

impl Route {
    /// Every route.
    pub const ALL: [Self; 7] = [
        Self::Terms,
        Self::Ticket,
        Self::Erase,
        Self::Store(Call::Log),
        Self::Store(Call::Create),
        Self::Store(Call::Read),
        Self::Store(Call::Commit),
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Terms => "terms",
            Self::Ticket => "ticket",
            Self::Erase => "erase",
            Self::Store(Call::Log) => "log",
            Self::Store(Call::Create) => "create",
            Self::Store(Call::Read) => "read",
            Self::Store(Call::Commit) => "commit",
        }
    }

    /// Its path.
    pub fn path(self) -> String {
        format!("/v{VERSION}/vault/{}", self.name())
    }
}

fn signed(route: Route, message: &[u8]) -> [u8; 64] {
    Xof::new("zcash-omr/vault/request", &[route.name().as_bytes(), message]).array()
}

/// The body of a request.
pub fn seal(key: &SigningKey, route: Route, message: &[u8]) -> Vec<u8> {
    let signature = key.sign(&signed(route, message)).to_bytes();
    Kind::Vault.seal(&[key.verifying_key().as_bytes(), &signature[..], message].concat())
}

/// The key and the message in a request's payload, if the signature is right.
pub fn open(route: Route, payload: &[u8]) -> Option<(&[u8; 32], &[u8])> {
    let (key, rest) = payload.split_first_chunk()?;
    let (signature, message) = rest.split_first_chunk::<64>()?;
    let verifier = ed25519_dalek::VerifyingKey::from_bytes(key).ok()?;
    let verified = verifier.verify_strict(&signed(route, message), &signature.into());
    verified.ok().map(|()| (key, message))
}

/// What a detector files a vault under.
pub type VaultId = [u8; 16];

/// The id of the vault that a public key names.
pub fn vault_id(key: &[u8; 32]) -> VaultId {
    Xof::new("zcash-omr/vault/folder", &[key]).array()
}

type Salt = [u8; 16];
type Tag = [u8; 8];

/// What a wallet reads before it shows any key.
///
/// Format 1 gave an account one **shared key** for all detectors. A wallet shows that key only to a
/// detector whose terms prove that it knows the key already.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terms {
    /// After how long without use a vault is deleted, in whole seconds.
    pub expiry: Option<Duration>,
    salt: Salt,
    /// One for each vault under a shared key.
    tags: Vec<Tag>,
}

impl Terms {
    /// Room for 2^20 tags, so a detector that guesses finds a wallet's with probability 2^-44.
    pub const MAX_BYTES: usize = 8 + size_of::<Salt>() + (size_of::<Tag>() << 20);

    /// The terms of a detector that has these vaults under shared keys. The salt is random, so that two
    /// detectors' lists cannot be compared.
    pub fn new(expiry: Option<Duration>, salt: Salt, shared: &[VaultId]) -> Self {
        let mut tags: Vec<Tag> = shared.iter().map(|id| tag(&salt, id)).collect();
        tags.sort_unstable();
        Self { expiry, salt, tags }
    }

    /// Whether the detector says that it has this vault under a shared key.
    pub fn lists(&self, id: &VaultId) -> bool {
        self.tags.contains(&tag(&self.salt, id))
    }

    /// The reply's payload.
    pub fn to_bytes(&self) -> Vec<u8> {
        let seconds = self.expiry.map_or(0, |expiry| expiry.as_secs().max(1));
        [&seconds.to_le_bytes()[..], &self.salt, self.tags.as_flattened()].concat()
    }

    /// Reads a reply's payload.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (seconds, rest) = bytes.split_first_chunk()?;
        let (salt, rest) = rest.split_first_chunk()?;
        let (tags, rest) = rest.as_chunks();
        let seconds = u64::from_le_bytes(*seconds);
        let expiry = (seconds > 0).then_some(Duration::from_secs(seconds));
        (rest.is_empty() && bytes.len() <= Self::MAX_BYTES).then(|| Self {
            expiry,
            salt: *salt,
            tags: tags.to_vec(),
        })
    }
}

fn tag(salt: &Salt, id: &VaultId) -> Tag {
    Xof::new("zcash-omr/vault/tag", &[salt, id]).array()
}

/// A detector's name for one state of one vault, even the state of not existing. No ticket is given
/// for two states.
pub type Ticket = [u8; 32];

/// The reply to [`Route::Ticket`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Standing {
    /// Whether the detector has anything under the key.
    pub exists: bool,
    /// It lasts until the vault changes, or the detector restarts.
    pub ticket: Ticket,
}

impl Standing {
    /// The size of the reply's payload.
    pub const BYTES: usize = 1 + size_of::<Ticket>();

    /// The reply's payload.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&[u8::from(self.exists)][..], &self.ticket].concat()
    }

    /// Reads a reply's payload.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let [exists @ (0 | 1), ticket @ ..] = bytes else { return None };
        Some(Self { exists: *exists == 1, ticket: ticket.try_into().ok()? })
    }
}

/// Starts a message that has a ticket. A step starts with its format, which is 1.
const TICKETED: u8 = 2;

/// The message that makes a vault with this first step.
pub fn with_ticket(ticket: &Ticket, step: &[u8]) -> Vec<u8> {
    [&[TICKETED][..], ticket, step].concat()
}

/// The ticket and the step of a message that makes a vault. A wallet of format 1 sends no ticket.
pub fn split_ticket(message: &[u8]) -> (Option<&Ticket>, &[u8]) {
    let parts = message.strip_prefix(&[TICKETED]).and_then(<[u8]>::split_first_chunk);
    parts.map_or((None, message), |(ticket, step)| (Some(ticket), step))
}
