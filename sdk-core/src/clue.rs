//! An address's clue key, and the clue that a sender derives from it and the paid note.
//!
//! This implements [Making a clue] in the clue keys draft, on the `omr` crate's arithmetic.
//!
//! [Making a clue]: zcash_omr_protocol::drafts::clue_keys#making-a-clue

use std::fmt;

use omr::compact::{self, Clue};
use omr_ring::Xof;
use zcash_omr_protocol::rows::SUITE;

/// The public key in an address from which a sender makes clues. It does not let its holder detect
/// payments.
///
/// Get one from [`Address::clue_key`](crate::Address::clue_key). See [A clue key for each address]
/// in the clue keys draft.
///
/// [A clue key for each address]: zcash_omr_protocol::drafts::clue_keys#a-clue-key-for-each-address
#[derive(Clone, PartialEq, Eq)]
pub struct ClueKey(pub(crate) Box<compact::ClueKey>);

impl ClueKey {
    /// The value of the key's item in a Unified Address: the suite byte, then the key's seed and
    /// its polynomial β.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&[SUITE][..], &self.0.to_bytes()].concat()
    }

    /// Reads what [`Self::to_bytes`] gave. Gives `None` for an unknown suite, a malformed key or
    /// another experiment's item.
    pub fn from_bytes(item: &[u8]) -> Option<Self> {
        let key = compact::ClueKey::from_bytes(item.strip_prefix(&[SUITE])?).ok()?;
        Some(Self(Box::new(key)))
    }

    /// The one clue for the note with this `rseed`.
    ///
    /// The recipient makes it again after decrypting the note. A sender who could vary the clue,
    /// and watch which payments are noticed, would learn the clue secret.
    pub(crate) fn clue(&self, rseed: &[u8; 32]) -> Clue {
        self.0.clue(&mut Xof::new("zcash-omr/clue", &[&[SUITE], rseed, &self.0.to_bytes()]))
    }
}

impl fmt::Debug for ClueKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("ClueKey(..)")
    }
}
