//! The three shielded pools, and a container with a value for each. Their order and numbers are
//! those of [Terminology] and [Records, details and rows] in the detector protocol draft.
//!
//! [Terminology]: crate::drafts::detector_protocol#terminology
//! [Records, details and rows]: crate::drafts::detector_protocol#records-details-and-rows

use std::ops::{Index, IndexMut};

/// A shielded pool: one of Zcash's separate sets of private notes, each with its own note
/// commitment tree. The numbers are those of the light-wallet protocol's `PoolType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Pool {
    /// Sapling, the oldest of the three, where payments to Sapling addresses and receivers go.
    Sapling = 2,
    /// Orchard, which takes no new payments since Ironwood began. A restored wallet may still hold
    /// notes there.
    Orchard = 3,
    /// Ironwood, the newest, where payments to Orchard receivers go. It uses Orchard's keys and
    /// addresses.
    Ironwood = 4,
}

impl Pool {
    /// Every pool, in the order of a transaction's outputs and of every message.
    pub const ALL: [Self; 3] = [Self::Sapling, Self::Orchard, Self::Ironwood];

    /// `sapling`, `orchard` or `ironwood`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Sapling => "sapling",
            Self::Orchard => "orchard",
            Self::Ironwood => "ironwood",
        }
    }

    /// The pool with this number.
    pub fn from_byte(byte: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|&pool| pool as u8 == byte)
    }
}

/// A value for each pool, in the order of [`Pool::ALL`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerPool<T>(pub [T; 3]);

impl<T> PerPool<T> {
    /// Makes each pool's value.
    pub fn from_fn(value: impl FnMut(Pool) -> T) -> Self {
        Self(Pool::ALL.map(value))
    }

    /// Makes each pool's value, up to the first failure.
    pub fn try_from_fn<E>(mut value: impl FnMut(Pool) -> Result<T, E>) -> Result<Self, E> {
        Ok(Self([value(Pool::Sapling)?, value(Pool::Orchard)?, value(Pool::Ironwood)?]))
    }

    /// Each pool with its value.
    pub fn iter(&self) -> impl Iterator<Item = (Pool, &T)> {
        Pool::ALL.into_iter().zip(&self.0)
    }
}

impl PerPool<u64> {
    /// The sum over the pools.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl<T> Index<Pool> for PerPool<T> {
    type Output = T;

    fn index(&self, pool: Pool) -> &T {
        &self.0[pool as usize - Pool::Sapling as usize]
    }
}

impl<T> IndexMut<Pool> for PerPool<T> {
    fn index_mut(&mut self, pool: Pool) -> &mut T {
        &mut self.0[pool as usize - Pool::Sapling as usize]
    }
}
