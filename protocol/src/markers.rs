//! Markers: the few bytes of each transaction by which a wallet sees its spends and its change
//! without a scan.
//!
//! A marker has the start of a nullifier, which a wallet compares with those of its own notes. That
//! of an Ironwood action also has the bytes where a wallet tags its change. Markers are public and
//! every wallet downloads the same ones, so asking for them shows nothing but the range.
//!
//! This implements [Markers] in the detector protocol draft. [Change tags] in the carriers draft
//! defines the tag.
//!
//! [Markers]: crate::drafts::detector_protocol#markers
//! [Change tags]: crate::drafts::clue_carriers#change-tags

use zcash_encoding::CompactSize;

use crate::{
    Kind, MARKER_BLOCKS, Mark, PerPool, Pool, Result,
    compact::{self, Block},
    error::error,
    wire::Reader,
};

/// The start of a nullifier. A note meets another's by chance about once in 2^32 years of the chain.
pub type Prefix = [u8; 7];
/// The start of an Ironwood action's `outCiphertext`, where change has its tag.
pub type Tag = [u8; 3];
/// What an action's tag is computed from: its nullifier's [`Prefix`], and two bytes of its cmx.
pub type TagInput = [u8; 9];
/// An Ironwood action's [`TagInput`], and then its [`Tag`].
pub type ActionMarker = [u8; 12];

/// Stands in place of a transaction's number of Ironwood actions, if all four of its counts follow.
const LONG_FORM: u8 = 0;

/// The [`Prefix`] of a nullifier, or of an [`ActionMarker`].
pub fn prefix<const N: usize>(bytes: &[u8; N]) -> Prefix {
    *bytes.first_chunk().expect("both start with it")
}

/// The [`TagInput`] of an action.
pub fn tag_input(nullifier: &[u8; 32], commitment: &[u8; 32]) -> TagInput {
    let mut input = TagInput::default();
    let (start, end) = input.split_at_mut(size_of::<Prefix>());
    start.copy_from_slice(&prefix(nullifier));
    end.copy_from_slice(&commitment[..2]);
    input
}

/// The markers of one shielded transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transaction<'a> {
    /// The height of its block.
    pub height: u32,
    /// How many Sapling outputs it has. They have no marker.
    pub sapling_outputs: u16,
    /// Its Sapling spends.
    pub sapling: &'a [Prefix],
    /// Its Orchard actions.
    pub orchard: &'a [Prefix],
    /// Its Ironwood actions.
    pub ironwood: &'a [ActionMarker],
}

impl<'a> Transaction<'a> {
    /// How many outputs it has in each pool.
    pub fn outputs(&self) -> PerPool<u64> {
        let actions = [self.orchard.len(), self.ironwood.len()].map(|count| count as u64);
        PerPool([self.sapling_outputs.into(), actions[0], actions[1]])
    }

    /// The start of each nullifier that it reveals, with its pool.
    pub fn nullifiers(&self) -> impl Iterator<Item = (Pool, Prefix)> {
        let sapling = self.sapling.iter().map(|prefix| (Pool::Sapling, *prefix));
        let orchard = self.orchard.iter().map(|prefix| (Pool::Orchard, *prefix));
        let ironwood = self.ironwood.iter().map(|marker| (Pool::Ironwood, prefix(marker)));
        sapling.chain(orchard).chain(ironwood)
    }

    fn read(reader: &mut Reader<'a>, height: u32) -> Result<Self> {
        let [spends, sapling_outputs, orchard, ironwood] = match reader.array()? {
            [LONG_FORM] => [reader.u16()?, reader.u16()?, reader.u16()?, reader.u16()?],
            [actions] => [0, 0, 0, actions.into()],
        };
        // No count would limit how many of these a message has.
        if [spends, sapling_outputs, orchard, ironwood] == [0; 4] {
            return Err(error!(
                Malformed,
                "the markers have an empty transaction at height {height}"
            ));
        }
        Ok(Self {
            height,
            sapling_outputs,
            sapling: reader.arrays(spends.into())?,
            orchard: reader.arrays(orchard.into())?,
            ironwood: reader.arrays(ironwood.into())?,
        })
    }
}

/// The markers of the blocks after `base` up to `end`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Markers<'a> {
    /// The block before the first.
    pub base: Mark,
    /// The last block.
    pub end: Mark,
    /// The shielded transactions, in the chain's order.
    pub transactions: Vec<Transaction<'a>>,
}

impl<'a> Markers<'a> {
    /// A bound on the message for this many outputs and nullifiers. Each could be a transaction of its own.
    pub fn max_bytes(items: u64) -> usize {
        let (counts, longest_block_count) = (1 + 4 * 2, 3);
        Kind::OVERHEAD
            + 2 * Mark::BYTES
            + MARKER_BLOCKS as usize * longest_block_count
            + items as usize * (2 * counts + size_of::<ActionMarker>())
    }

    /// The message for `blocks`, given the tag of each of their Ironwood actions.
    ///
    /// # Panics
    /// If there are too few tags.
    pub fn seal(
        [base, end]: [&Mark; 2],
        blocks: &[Block],
        mut tags: impl Iterator<Item = Tag>,
    ) -> Vec<u8> {
        let mut payload = [base.to_bytes(), end.to_bytes()].concat();
        for block in blocks {
            CompactSize::write(&mut payload, block.transactions.len())
                .expect("a vector takes any bytes");
            for transaction in &block.transactions {
                write_counts(&mut payload, transaction);
                let others = transaction.nullifiers().filter(|(pool, _)| *pool != Pool::Ironwood);
                payload.extend(others.flat_map(|(_, nullifier)| prefix(nullifier)));
                for action in &transaction.outputs[Pool::Ironwood] {
                    payload.extend(tag_input(&action.nullifier, &action.commitment));
                    payload.extend(tags.next().expect("each action has a tag"));
                }
            }
        }
        Kind::Markers.seal(&payload)
    }

    /// The two marks that start the message, without a look at the rest.
    pub fn marks(message: &[u8]) -> Result<[Mark; 2]> {
        read_marks(&mut Reader::new(Kind::Markers.open(message)?))
    }

    /// Reads the message. Its transactions must add up to the counts of its marks.
    pub fn open(message: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(Kind::Markers.open(message)?);
        let [base, end] = read_marks(&mut reader)?;
        let (mut trees, mut nullifiers, mut transactions) = (base.trees, base.nullifiers, vec![]);
        for height in base.height + 1..=end.height {
            for _ in 0..reader.compact_size()? {
                let transaction = Transaction::read(&mut reader, height)?;
                let outputs = transaction.outputs();
                trees = PerPool::from_fn(|pool| trees[pool] + outputs[pool]);
                nullifiers += transaction.nullifiers().count() as u64;
                transactions.push(transaction);
            }
        }
        reader.finish()?;
        if (trees, nullifiers) != (end.trees, end.nullifiers) {
            return Err(error!(
                Malformed,
                "the markers do not add up to the counts at height {}", end.height
            ));
        }
        Ok(Self { base, end, transactions })
    }
}

fn read_marks(reader: &mut Reader) -> Result<[Mark; 2]> {
    let (base, end) = (Mark::read(reader)?, Mark::read(reader)?);
    base.require_before(&end).map(|()| [base, end])
}

/// Nearly every transaction has only a few Ironwood actions, and so takes one byte.
fn write_counts(payload: &mut Vec<u8>, transaction: &compact::Transaction) {
    let [sapling, orchard, ironwood] = transaction.outputs.0.each_ref().map(Vec::len);
    match [transaction.sapling_nullifiers.len(), sapling, orchard, ironwood] {
        [0, 0, 0, actions @ 1..=255] => payload.push(actions as u8),
        counts => {
            payload.push(LONG_FORM);
            let count = |count| u16::try_from(count).expect("a block holds fewer").to_le_bytes();
            payload.extend(counts.into_iter().flat_map(count));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compact::Output;

    fn transaction(spends: usize, outputs: [usize; 3]) -> compact::Transaction {
        let output = |number: usize| Output {
            nullifier: std::array::from_fn(|i| (number + i) as u8),
            commitment: [0xcc; 32],
            ephemeral_key: [0; 32],
            ciphertext: [0; 52],
        };
        compact::Transaction {
            sapling_nullifiers: vec![[5; 32]; spends],
            outputs: PerPool(outputs.map(|count| (0..count).map(output).collect())),
            ..Default::default()
        }
    }

    fn seal(transactions: Vec<compact::Transaction>) -> Vec<u8> {
        let trees = PerPool([10, 20, 30]);
        let base = Mark { height: 7, hash: [1; 32], time: 0, rows: 0, nullifiers: 3, trees };
        let mut end = Mark { height: 9, ..base };
        for transaction in &transactions {
            transaction.each_output().for_each(|(pool, ..)| end.trees[pool] += 1);
            end.nullifiers += transaction.nullifiers().count() as u64;
        }
        let block = |height, transactions| Block {
            height,
            hash: [0; 32],
            parent: [0; 32],
            time: 0,
            trees,
            transactions,
        };
        let blocks = [block(8, Vec::new()), block(9, transactions)];
        Markers::seal([&base, &end], &blocks, std::iter::repeat([0xaa; 3]))
    }

    #[test]
    fn an_action_takes_twelve_bytes_and_its_transaction_and_block_one_each() {
        let message = seal(vec![transaction(0, [0, 0, 2])]);
        let action = |first: u8| {
            [Vec::from_iter(first..first + 7), vec![0xcc, 0xcc, 0xaa, 0xaa, 0xaa]].concat()
        };
        assert_eq!(
            Kind::Markers.open(&message).unwrap()[2 * Mark::BYTES..],
            [vec![0, 1, 2], action(0), action(1)].concat()
        );
    }

    #[test]
    fn every_shape_of_transaction_comes_back() {
        let shapes =
            [(0, [0, 0, 255]), (0, [0, 0, 256]), (2, [0, 0, 0]), (0, [3, 0, 0]), (1, [2, 3, 4])];
        let sent = shapes.map(|(spends, outputs)| transaction(spends, outputs));
        let message = seal(sent.to_vec());
        let markers = Markers::open(&message).unwrap();
        assert_eq!(markers.transactions.len(), sent.len());
        for (read, sent) in markers.transactions.iter().zip(&sent) {
            let outputs = PerPool::from_fn(|pool| sent.outputs[pool].len() as u64);
            assert_eq!((read.height, read.outputs()), (9, outputs));
            let nullifiers = sent.nullifiers().map(|(pool, nullifier)| (pool, prefix(nullifier)));
            assert!(read.nullifiers().eq(nullifiers));
        }
        assert!(message.len() <= Markers::max_bytes(markers.end.items_since(&markers.base)));
    }

    #[test]
    fn markers_that_are_cut_off_or_miscounted_are_refused() {
        let message = seal(vec![transaction(1, [2, 1, 2])]);
        let payload = Kind::Markers.open(&message).unwrap();
        for length in 0..payload.len() {
            assert!(Markers::open(&Kind::Markers.seal(&payload[..length])).is_err());
        }
        let (mut miscounted, sapling_outputs) = (payload.to_vec(), 2 * Mark::BYTES + 5);
        miscounted[sapling_outputs] += 1;
        let error = Markers::open(&Kind::Markers.seal(&miscounted)).unwrap_err();
        assert!(error.to_string().contains("do not add up"), "{error}");
        assert!(Markers::open(&seal(vec![transaction(0, [0; 3])])).is_err());
    }
}
