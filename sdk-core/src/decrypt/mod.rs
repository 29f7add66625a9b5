//! Turns outputs into the account's notes, in two steps, so that the time taken need not show whose
//! the outputs are.
//!
//! **Trial** decryption costs the same for every output, and stops at a cheap filter. **Opening**
//! what passes the filter makes the checks of the Zcash protocol's §4.20, which take some thirty
//! times as long, so the wallet does it later, in batches of a fixed size.
//!
//! This is the decryption that [Equal work] in the detector protocol draft describes.
//!
//! [Equal work]: zcash_omr_protocol::drafts::detector_protocol#equal-work

mod dummy;
mod open;
mod outgoing;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use dummy::Dummy;
pub(crate) use open::Parsed;
pub(crate) use trial::{NoteKey, Trial, has_valid_ephemeral_key};
use zip32::Scope;

use crate::{Keys, Pool, tag::TagKey};

/// The order of a pool's prepared keys. An incoming viewing key has only the first.
const SCOPES: [Scope; 2] = [Scope::External, Scope::Internal];

/// An account's keys, prepared for decryption.
pub(crate) struct Decryptor {
    keys: Keys,
    orchard: Vec<orchard::keys::PreparedIncomingViewingKey>,
    sapling: Vec<sapling::keys::PreparedIncomingViewingKey>,
    orchard_full: Option<orchard::keys::FullViewingKey>,
    sapling_full: Option<sapling::zip32::DiversifiableFullViewingKey>,
    tag_key: TagKey,
}

impl Decryptor {
    pub(crate) fn new(keys: &Keys) -> Self {
        let (orchard_full, sapling_full) = (keys.orchard_full(), keys.sapling_full());
        let internal = orchard_full.iter().map(|key| key.to_ivk(Scope::Internal));
        let orchard = keys.orchard().into_iter().chain(internal).map(|key| key.prepare()).collect();
        let internal = (sapling_full.iter()).map(|key| {
            sapling::keys::PreparedIncomingViewingKey::new(&key.to_ivk(Scope::Internal))
        });
        let sapling = keys.sapling().map(|key| key.prepare()).into_iter().chain(internal).collect();
        let tag_key = orchard_full.as_ref().map_or_else(|| TagKey::stand_in(keys), TagKey::new);
        Self { keys: keys.clone(), orchard, sapling, orchard_full, sapling_full, tag_key }
    }

    pub(crate) fn tag_key(&self) -> &TagKey {
        &self.tag_key
    }

    pub(crate) fn keys(&self) -> &Keys {
        &self.keys
    }

    pub(crate) fn reach(&self) -> Reach {
        let sight = |keys: usize| Sight::ALL[keys];
        Reach { sapling: sight(self.sapling.len()), orchard: sight(self.orchard.len()) }
    }
}

/// What a pool's key shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sight {
    Nothing,
    /// Payments.
    Incoming,
    /// Change and spends too.
    Full,
}

impl Sight {
    /// By the number of keys to try.
    pub(crate) const ALL: [Self; 3] = [Self::Nothing, Self::Incoming, Self::Full];
}

/// What an account's keys show. The Orchard key is Ironwood's too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reach {
    pub(crate) sapling: Sight,
    pub(crate) orchard: Sight,
}

impl Reach {
    pub(crate) const FULL: Self = Self { sapling: Sight::Full, orchard: Sight::Full };

    /// What both show.
    pub(crate) fn common(self, other: Self) -> Self {
        Self { sapling: self.sapling.min(other.sapling), orchard: self.orchard.min(other.orchard) }
    }

    /// Whether these keys find such a note.
    pub(crate) fn finds(self, pool: Pool, scope: Scope) -> bool {
        let sight = if pool == Pool::Sapling { self.sapling } else { self.orchard };
        sight >= if scope == Scope::External { Sight::Incoming } else { Sight::Full }
    }
}
