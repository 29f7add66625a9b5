use std::fmt;

use omr::compact::{self, Clue};
use omr_ring::Xof;
use zcash_omr_protocol::rows::SUITE;

/// The part of an address that lets a sender make clues.
#[derive(Clone, PartialEq, Eq)]
pub struct ClueKey(pub(crate) Box<compact::ClueKey>);

impl ClueKey {
    /// The Unified Address item: the suite byte, α's seed, then β.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&[SUITE][..], &self.0.to_bytes()].concat()
    }

    /// Reads [`Self::to_bytes`]. Gives `None` for an unknown suite or a foreign item.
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
