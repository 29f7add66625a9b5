//! Computes change tags, by which a wallet finds its own change in the markers.
//!
//! Change has no outgoing key, so its `outCiphertext` is random. A tag takes the place of the first
//! three bytes, and looks just as random to all who lack the account's internal incoming viewing
//! key, which derives from its full viewing key.
//!
//! This implements [Change tags] in the carriers draft.
//!
//! [Change tags]: zcash_omr_protocol::drafts::clue_carriers#change-tags

use omr_ring::Xof;
use orchard::keys::{FullViewingKey, Scope};
use zcash_omr_protocol::markers::{Tag, TagInput};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::Keys;

/// The key of an account's change tags.
#[derive(Clone, ZeroizeOnDrop)]
pub(crate) struct TagKey([u8; 32]);

impl TagKey {
    /// What keys with no Orchard full viewing key compute with, so that they do the same work. It is secret,
    /// or anyone could make tags for them.
    pub(crate) fn stand_in(keys: &Keys) -> Self {
        Self(keys.derive("zcash-omr/no-change-tag-key", &[]).array())
    }

    pub(crate) fn new(key: &FullViewingKey) -> Self {
        let internal = Zeroizing::new(key.to_ivk(Scope::Internal).to_bytes());
        Self(Xof::new("zcash-omr/change-tag-key", &[&internal[..]]).array())
    }

    /// A wallet computes this for every Ironwood action, so it is one block of BLAKE2b.
    pub(crate) fn tag(&self, input: &TagInput) -> Tag {
        let mut parameters = blake2b_simd::Params::new();
        let mut state = parameters.hash_length(32).personal(b"ZcashOmrChangeTg").to_state();
        let hash = state.update(&self.0).update(input).finalize();
        *hash.as_bytes().first_chunk().expect("a hash is longer")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::Network;

    const SAMPLES: u32 = 1 << 16;

    fn key() -> TagKey {
        let keys = Keys::from_seed(&rand::random::<[u8; 32]>(), Network::Main, 0).unwrap();
        TagKey::new(&keys.orchard_full().unwrap())
    }

    /// Uniform tags fail one of these checks less than once in 10^10 runs.
    fn looks_uniform(tags: impl Iterator<Item = Tag>) -> bool {
        let tags: Vec<u32> = tags.map(|[a, b, c]| u32::from_le_bytes([a, b, c, 0])).collect();
        assert_eq!(tags.len(), SAMPLES as usize);
        // Each run of 8 bits has 255 degrees of freedom: a mean of 255 and a standard deviation of 22.6.
        let is_even = |shift: u32| {
            let (mut counts, expected) = ([0f64; 256], f64::from(SAMPLES) / 256.0);
            tags.iter().for_each(|tag| counts[(tag >> shift) as usize % 256] += 1.0);
            let chi_squared: f64 = counts.iter().map(|n| (n - expected).powi(2) / expected).sum();
            (110.0..470.0).contains(&chi_squared)
        };
        // So many draws from 2^24 values repeat about 128 times, with a standard deviation of 11.3.
        let repeats = tags.len() - HashSet::<&u32>::from_iter(&tags).len();
        (0..=16).all(is_even) && (50..230).contains(&repeats)
    }

    /// Inputs that differ only in the two bytes at `start`.
    fn inputs(start: usize) -> impl Iterator<Item = TagInput> {
        (0..=u16::MAX).map(move |counter| {
            let mut input = TagInput::default();
            input[start..start + 2].copy_from_slice(&counter.to_le_bytes());
            input
        })
    }

    /// The last two bytes are the cmx's, which alone differ when a transaction is rebuilt.
    #[test]
    fn tags_are_uniform_whichever_bytes_of_the_action_vary() {
        let key = key();
        for start in 0..size_of::<TagInput>() - 1 {
            assert!(looks_uniform(inputs(start).map(|input| key.tag(&input))), "{start}");
        }
    }

    #[test]
    fn another_accounts_tags_tell_nothing() {
        let keys = [key(), key()];
        assert!(looks_uniform(inputs(0).map(|input| {
            let [ours, theirs] = keys.each_ref().map(|key| key.tag(&input));
            std::array::from_fn(|i| ours[i] ^ theirs[i])
        })));
    }

    #[test]
    fn the_check_notices_a_biased_or_repeating_tag() {
        let key = key();
        let tags = || inputs(0).map(|input| key.tag(&input));
        assert!(!looks_uniform(tags().map(|[a, b, c]| [a, b, c.max(2)])));
        assert!(!looks_uniform(tags().map(|[a, b, _]| [a, b, a.wrapping_add(b)])));
        assert!(!looks_uniform(inputs(0).map(|input| [input[0], input[1], key.tag(&input)[0]])));
    }
}
