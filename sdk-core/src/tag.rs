//! Change tags, by which a wallet finds its own change in the markers.
//!
//! Change has no outgoing key, so its `outCiphertext` is random. A tag takes the place of the first three
//! bytes, and looks as random to all who lack the account's full viewing key.

use omr_ring::Xof;
use orchard::keys::{FullViewingKey, Scope};
use zcash_omr_protocol::markers::{Tag, TagInput};
use zeroize::{ZeroizeOnDrop, Zeroizing};

/// The key of an account's change tags.
#[derive(Clone, ZeroizeOnDrop)]
pub(crate) struct TagKey([u8; 32]);

impl TagKey {
    /// What keys with no Orchard full viewing key compute with, so that they take the same time.
    pub(crate) const DUMMY: Self = Self([0; 32]);

    pub(crate) fn new(key: &FullViewingKey) -> Self {
        let internal = Zeroizing::new(key.to_ivk(Scope::Internal).to_bytes());
        Self(Xof::new("zcash-omr/change-tag-key", &[&internal[..]]).array())
    }

    /// A wallet computes this for every Ironwood action, so it is one block of BLAKE2b.
    pub(crate) fn tag(&self, input: &TagInput) -> Tag {
        let mut parameters = blake2b_simd::Params::new();
        let mut state = parameters.hash_length(32).personal(b"ZcashOmrChangeTg").to_state();
        let hash = state.update(&self.0).update(input).finalize();
        *hash.as_array().first_chunk().expect("a hash is longer")
    }
}
