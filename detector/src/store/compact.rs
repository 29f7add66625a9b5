//! Compact blocks, in three flat files: `transactions`, `sapling-nullifiers` and `outputs`. A fourth, `tags`,
//! has what markers take from each Ironwood action besides.
//!
//! `details` has the outputs and tags too, but a request would have to decode six times the bytes there.

use std::path::Path;

use zcash_omr_protocol::{
    Detail, Mark, PerPool, Pool,
    compact::{Block, Output, Transaction},
    markers::Tag,
};

use super::Link;
use crate::{error::Result, item_file::ItemFile};

/// Its index, its id, and its numbers of Sapling spends and of outputs in each pool.
const TRANSACTION_BYTES: usize = 4 + 32 + 4 * 2;
const OUTPUT_BYTES: usize = 3 * 32 + 52;

/// The items of each file, up to some block.
struct Counts {
    transactions: u64,
    sapling_nullifiers: u64,
    outputs: u64,
    tags: u64,
}

pub(super) struct CompactBlocks {
    /// The block before the first.
    base: Mark,
    transactions: ItemFile,
    sapling_nullifiers: ItemFile,
    outputs: ItemFile,
    tags: ItemFile,
}

impl CompactBlocks {
    pub(super) fn open(folder: &Path, base: Mark) -> Result<Self> {
        Ok(Self {
            base,
            transactions: ItemFile::open(folder, "transactions", TRANSACTION_BYTES)?,
            sapling_nullifiers: ItemFile::open(folder, "sapling-nullifiers", 32)?,
            outputs: ItemFile::open(folder, "outputs", OUTPUT_BYTES)?,
            tags: ItemFile::open(folder, "tags", size_of::<Tag>())?,
        })
    }

    fn counts(&self, Link { mark, transactions }: &Link) -> Counts {
        let outputs = mark.outputs() - self.base.outputs();
        let actions = outputs - (mark.trees[Pool::Sapling] - self.base.trees[Pool::Sapling]);
        // Every other nullifier is an action's.
        let sapling_nullifiers = mark.nullifiers.saturating_sub(actions);
        let tags = mark.trees[Pool::Ironwood] - self.base.trees[Pool::Ironwood];
        Counts { transactions: *transactions, sapling_nullifiers, outputs, tags }
    }

    /// Whether the files back each block, given that its trees are no smaller than the base's.
    pub(super) fn backs(&self) -> Result<impl Fn(&Link) -> bool> {
        let held = Counts {
            transactions: self.transactions.len()?,
            sapling_nullifiers: self.sapling_nullifiers.len()?,
            outputs: self.outputs.len()?,
            tags: self.tags.len()?,
        };
        Ok(move |link: &Link| {
            let needed = self.counts(link);
            needed.transactions <= held.transactions
                && needed.sapling_nullifiers <= held.sapling_nullifiers
                && needed.outputs <= held.outputs
                && needed.tags <= held.tags
        })
    }

    /// Writes the transactions that follow `tip`, whose outputs have these details.
    pub(super) fn append(
        &self,
        tip: &Link,
        transactions: &[Transaction],
        details: &[Detail],
    ) -> Result<()> {
        let (mut heads, mut nullifiers, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        let count = |items| u16::try_from(items).expect("a block holds fewer").to_le_bytes();
        for transaction in transactions {
            heads.extend(transaction.index.to_le_bytes());
            heads.extend(transaction.txid);
            heads.extend(count(transaction.sapling_nullifiers.len()));
            heads.extend(transaction.outputs.iter().flat_map(|(_, all)| count(all.len())));
            nullifiers.extend(transaction.sapling_nullifiers.as_flattened());
            for (.., output) in transaction.each_output() {
                outputs
                    .extend([output.nullifier, output.commitment, output.ephemeral_key].concat());
                outputs.extend(output.ciphertext);
            }
        }
        let actions = details.iter().filter(|detail| detail.record.pool == Pool::Ironwood);
        let tags: Vec<Tag> = actions.map(|action| take(&mut &action.out_ciphertext[..])).collect();
        let first = self.counts(tip);
        self.transactions.write(first.transactions, &heads)?;
        self.sapling_nullifiers.write(first.sapling_nullifiers, &nullifiers)?;
        self.outputs.write(first.outputs, &outputs)?;
        self.tags.write(first.tags, tags.as_flattened())
    }

    /// The block of each link but the first.
    pub(super) fn read(&self, links: &[Link]) -> Result<Vec<Block>> {
        let (first, end) = (self.counts(&links[0]), self.counts(&links[links.len() - 1]));
        let heads = self.transactions.read(first.transactions..end.transactions)?;
        let nullifiers =
            self.sapling_nullifiers.read(first.sapling_nullifiers..end.sapling_nullifiers)?;
        let outputs = self.outputs.read(first.outputs..end.outputs)?;

        let mut nullifiers = nullifiers.as_chunks().0.iter().copied();
        let mut outputs = outputs.as_chunks::<OUTPUT_BYTES>().0.iter().map(|item| {
            let mut item = &item[..];
            Output {
                nullifier: take(&mut item),
                commitment: take(&mut item),
                ephemeral_key: take(&mut item),
                ciphertext: take(&mut item),
            }
        });
        let mut transactions = heads.chunks_exact(TRANSACTION_BYTES).map(|mut head| {
            let (index, txid) = (u32::from_le_bytes(take(&mut head)), take(&mut head));
            let mut count = || usize::from(u16::from_le_bytes(take(&mut head)));
            Transaction {
                index,
                txid,
                sapling_nullifiers: nullifiers.by_ref().take(count()).collect(),
                outputs: PerPool::from_fn(|_| outputs.by_ref().take(count()).collect()),
            }
        });
        let block = |(parent, link): (&Link, &Link)| Block {
            height: link.mark.height,
            hash: link.mark.hash,
            parent: parent.mark.hash,
            time: link.mark.time,
            trees: link.mark.trees,
            transactions: (transactions.by_ref())
                .take((link.transactions - parent.transactions) as usize)
                .collect(),
        };
        Ok(links.iter().zip(&links[1..]).map(block).collect())
    }

    /// The tag of each Ironwood action in the blocks that [`Self::read`] gives.
    pub(super) fn tags(&self, links: &[Link]) -> Result<Vec<Tag>> {
        let (first, end) = (self.counts(&links[0]), self.counts(&links[links.len() - 1]));
        Ok(self.tags.read(first.tags..end.tags)?.as_chunks().0.to_vec())
    }

    pub(super) fn truncate(&self, tip: &Link) -> Result<()> {
        let kept = self.counts(tip);
        self.transactions.truncate(kept.transactions)?;
        self.sapling_nullifiers.truncate(kept.sapling_nullifiers)?;
        self.outputs.truncate(kept.outputs)?;
        self.tags.truncate(kept.tags)
    }

    pub(super) fn sync(&self) -> Result<()> {
        self.transactions.sync()?;
        self.sapling_nullifiers.sync()?;
        self.outputs.sync()?;
        self.tags.sync()
    }
}

/// The next field of an item.
fn take<const N: usize>(item: &mut &[u8]) -> [u8; N] {
    let (field, rest) = item.split_first_chunk().expect("an item has all of its fields");
    *item = rest;
    *field
}
