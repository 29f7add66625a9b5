//! The chain's state: blocks, note commitment trees, nullifiers and the mempool.

use std::collections::BTreeMap;

use incrementalmerkletree::frontier::Frontier;
use orchard::tree::MerkleHashOrchard;
use zcash_primitives::transaction::Transaction;
use zcash_protocol::PoolType;

use crate::block::RawBlock;
use crate::verify::DEFAULT_MAX_DATACARRIER_BYTES;

/// A nullifier, with the pool that it belongs to.
pub(crate) type Nullifier = (PoolType, [u8; 32]);

/// The note commitment trees after some block.
#[derive(Clone)]
pub(crate) struct Trees {
    pub sapling: Frontier<sapling::Node, 32>,
    pub orchard: Frontier<MerkleHashOrchard, 32>,
    pub ironwood: Frontier<MerkleHashOrchard, 32>,
}

/// What a block adds to the trees.
#[derive(Default)]
struct Leaves {
    sapling: Vec<sapling::Node>,
    orchard: Vec<MerkleHashOrchard>,
    ironwood: Vec<MerkleHashOrchard>,
}

struct Entry {
    block: RawBlock,
    leaves: Leaves,
    synthetic: bool,
}

pub(crate) struct Ledger {
    /// By height.
    entries: Vec<Entry>,
    /// By height, but only as far as anyone has asked: hashing costs more than all else here.
    trees: Vec<Trees>,
    /// The height at which each nullifier was first revealed.
    spent: BTreeMap<Nullifier, u32>,
    pub mempool: Vec<Transaction>,
    pub max_datacarrier_bytes: usize,
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            entries: vec![Entry {
                block: RawBlock::genesis(),
                leaves: Leaves::default(),
                synthetic: false,
            }],
            trees: vec![Trees {
                sapling: Frontier::empty(),
                orchard: Frontier::empty(),
                ironwood: Frontier::empty(),
            }],
            spent: BTreeMap::new(),
            mempool: Vec::new(),
            max_datacarrier_bytes: DEFAULT_MAX_DATACARRIER_BYTES,
        }
    }
}

impl Ledger {
    pub fn height(&self) -> u32 {
        self.entries.len() as u32 - 1
    }

    pub fn block(&self, height: u32) -> Option<&RawBlock> {
        self.entries.get(height as usize).map(|entry| &entry.block)
    }

    pub fn tip(&self) -> &RawBlock {
        &self.entries[self.entries.len() - 1].block
    }

    /// The height of the block with this hash, as JSON-RPC prints it.
    pub fn height_of(&self, hash: &str) -> Option<u32> {
        let matches = |entry: &Entry| entry.block.hash().to_string().eq_ignore_ascii_case(hash);
        self.entries.iter().rposition(matches).map(|h| h as u32)
    }

    pub fn synthetic_rows(&self) -> usize {
        let synthetic = self.entries.iter().filter(|entry| entry.synthetic);
        synthetic.map(|entry| entry.leaves.ironwood.len()).sum()
    }

    /// Adds a block, checking nothing.
    pub fn append(&mut self, transactions: &[Transaction], synthetic: bool) -> u32 {
        let height = self.height() + 1;
        let mut leaves = Leaves::default();
        for tx in transactions {
            let outputs = tx.sapling_bundle().into_iter();
            let outputs = outputs.flat_map(|bundle| bundle.shielded_outputs());
            (leaves.sapling).extend(outputs.map(|output| sapling::Node::from_cmu(output.cmu())));
            for (bundle, leaves) in [
                (tx.orchard_bundle(), &mut leaves.orchard),
                (tx.ironwood_bundle(), &mut leaves.ironwood),
            ] {
                let actions = bundle.into_iter().flat_map(|bundle| bundle.actions());
                leaves.extend(actions.map(|action| MerkleHashOrchard::from_cmx(action.cmx())));
            }
            for nullifier in nullifiers(tx) {
                self.spent.entry(nullifier).or_insert(height);
            }
        }
        self.mempool.retain(|tx| {
            !expires_before(tx, height + 1) && !nullifiers(tx).any(|n| self.spent.contains_key(&n))
        });

        let label = if synthetic { "synthetic" } else { "demo" };
        let block = self.tip().child(height, label, transactions);
        self.entries.push(Entry { block, leaves, synthetic });
        height
    }

    /// Drops the blocks above `height`, and the mempool, whose anchors may have gone with them.
    pub fn rewind(&mut self, height: u32) {
        self.entries.truncate(height as usize + 1);
        self.trees.truncate(height as usize + 1);
        self.spent.retain(|_, revealed| *revealed <= height);
        self.mempool.clear();
    }

    /// The trees after the block at `height`, which is at most the tip's.
    pub fn trees(&mut self, height: u32) -> &Trees {
        for next in self.trees.len()..=height as usize {
            let leaves = &self.entries[next].leaves;
            let mut trees = self.trees[next - 1].clone();
            let fits = trees.sapling.append_batch(&leaves.sapling)
                && trees.orchard.append_batch(&leaves.orchard)
                && trees.ironwood.append_batch(&leaves.ironwood);
            assert!(fits, "2^32 leaves do not fit in memory");
            self.trees.push(trees);
        }
        &self.trees[height as usize]
    }

    /// Whether some block's trees pass `test`, trying the newest first.
    pub fn any_trees(&mut self, test: impl Fn(&Trees) -> bool) -> bool {
        self.trees(self.height());
        self.trees.iter().rev().any(test)
    }

    /// Whether a block or the mempool reveals this nullifier.
    pub fn is_spent(&self, nullifier: &Nullifier) -> bool {
        self.spent.contains_key(nullifier)
            || (self.mempool.iter().flat_map(nullifiers)).any(|pending| pending == *nullifier)
    }
}

/// The Sapling and Ironwood nullifiers that a transaction reveals.
pub(crate) fn nullifiers(tx: &Transaction) -> impl Iterator<Item = Nullifier> {
    let spends = (tx.sapling_bundle().into_iter()).flat_map(|bundle| bundle.shielded_spends());
    let actions = (tx.ironwood_bundle().into_iter()).flat_map(|bundle| bundle.actions());
    spends
        .map(|spend| (PoolType::SAPLING, spend.nullifier().0))
        .chain(actions.map(|action| (PoolType::IRONWOOD, action.nullifier().to_bytes())))
}

/// Whether the block at `height` is too late for the transaction.
pub(crate) fn expires_before(tx: &Transaction, height: u32) -> bool {
    (1..height).contains(&tx.expiry_height().into())
}
