//! Unbalanced private set intersection (§6). The server publishes a cuckoo filter of its elements'
//! outputs, and a client looks in it for the outputs that it got obliviously.

use omr_ring::DecodeError;

use crate::{Error, Output};

/// Tags in a bucket. With 32-bit tags, a stranger passes with probability 2^-29.
const WAYS: usize = 4;
const EMPTY: u32 = 0;

/// A cuckoo filter of PRF outputs.
pub struct Filter(Vec<[u32; WAYS]>);

impl Filter {
    /// The filter of a set under the server's key.
    #[cfg(feature = "server")]
    pub fn new(key: &crate::Key, set: &[impl AsRef<[u8]>]) -> Self {
        let outputs: Vec<Output> = set.iter().map(|x| key.evaluate(x.as_ref())).collect();
        // It starts 95 % full, and grows in the rare case that it jams.
        let sizes = std::iter::successors(Some(set.len() * 5 / 19 + 2), |n| Some(n + n / 32 + 1));
        let mut filters = sizes.filter_map(|buckets| {
            let mut filter = Self(vec![[EMPTY; WAYS]; buckets]);
            outputs.iter().all(|output| filter.insert(output)).then_some(filter)
        });
        filters.next().expect("some size fits")
    }

    #[cfg(feature = "server")]
    fn insert(&mut self, output: &Output) -> bool {
        const MAX_MOVES: usize = 1000;
        if self.contains(output) {
            return true;
        }
        let (mut tag, mut bucket) = self.locate(output);
        for moves in 0..MAX_MOVES {
            for bucket in [bucket, self.other(tag, bucket)] {
                if let Some(free) = self.0[bucket].iter_mut().find(|place| **place == EMPTY) {
                    *free = tag;
                    return true;
                }
            }
            let way = (tag as usize ^ moves) % WAYS;
            std::mem::swap(&mut tag, &mut self.0[bucket][way]);
            bucket = self.other(tag, bucket);
        }
        false
    }

    /// An output's tag and first bucket.
    fn locate(&self, output: &Output) -> (u32, usize) {
        let word = |i: usize| u32::from_le_bytes(output.as_chunks().0[i]);
        (word(0).max(EMPTY + 1), self.reduce(word(1)))
    }

    fn reduce(&self, word: u32) -> usize {
        ((u64::from(word) * self.0.len() as u64) >> 32) as usize
    }

    /// The two buckets of a tag sum to a value that the tag gives.
    fn other(&self, tag: u32, bucket: usize) -> usize {
        (self.reduce(tag) + self.0.len() - bucket) % self.0.len()
    }

    /// Whether the element with this output is in the server's set.
    pub fn contains(&self, output: &Output) -> bool {
        let (tag, bucket) = self.locate(output);
        self.0[bucket].contains(&tag) | self.0[self.other(tag, bucket)].contains(&tag)
    }

    /// What the server publishes.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.as_flattened().iter().flat_map(|tag| tag.to_le_bytes()).collect()
    }

    /// Reads [`Self::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        DecodeError::check_length(bytes, bytes.len().max(1).next_multiple_of(4 * WAYS))?;
        let buckets = bytes.as_chunks::<4>().0.as_chunks::<WAYS>().0;
        Ok(Self(buckets.iter().map(|bucket| bucket.map(u32::from_le_bytes)).collect()))
    }
}
