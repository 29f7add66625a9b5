//! The chain's state: blocks, note commitment trees, nullifiers and the mempool.

use std::collections::{BTreeMap, HashMap, HashSet};

use incrementalmerkletree::frontier::Frontier;
use orchard::tree::MerkleHashOrchard;
use zcash_primitives::transaction::{Transaction, TxId};
use zcash_protocol::PoolType;

use crate::{block::RawBlock, settings::Settings};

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
    /// The height of each transaction but the coinbases.
    mined: HashMap<TxId, u32>,
    /// Oldest first.
    pub mempool: Vec<Transaction>,
    /// The transactions that were checked on their way in. The others' anchors are made up.
    pub verified: HashSet<TxId>,
    pub settings: Settings,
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
            mined: HashMap::new(),
            mempool: Vec::new(),
            verified: HashSet::new(),
            settings: Settings::default(),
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
            self.mined.entry(tx.txid()).or_insert(height);
        }
        self.mempool.retain(|tx| {
            !expires_before(tx, height + 1)
                && !self.mined.contains_key(&tx.txid())
                && !nullifiers(tx).any(|nullifier| self.spent.contains_key(&nullifier))
        });

        let label = if synthetic { "synthetic" } else { "demo" };
        let time = self.settings.take_time();
        let block = self.tip().child(height, time, label, transactions);
        self.entries.push(Entry { block, leaves, synthetic });
        height
    }

    /// Frees the bytes of every block but the tip. Their headers stay.
    pub fn forget_old_blocks(&mut self) {
        for entry in self.entries.iter_mut().rev().skip(1) {
            entry.block.bytes = Vec::new();
        }
    }

    /// Drops the blocks above `height`, and the mempool's transactions whose anchors went with them.
    pub fn rewind(&mut self, height: u32) {
        self.entries.truncate(height as usize + 1);
        self.trees.truncate(height as usize + 1);
        self.spent.retain(|_, revealed| *revealed <= height);
        self.mined.retain(|_, mined| *mined <= height);
        let mut waiting = std::mem::take(&mut self.mempool);
        waiting.retain(|tx| !self.verified.contains(&tx.txid()) || self.has_anchors(tx));
        self.mempool = waiting;
    }

    /// The transactions of the blocks above `height`, but for coinbases and synthetic ones.
    pub fn transactions_above(&self, height: u32) -> Vec<Transaction> {
        let entries = self.entries.iter().skip(height as usize + 1).filter(|e| !e.synthetic);
        entries.flat_map(|entry| entry.block.transactions().into_iter().skip(1)).collect()
    }

    /// The height of the block that holds a transaction.
    pub fn mined_at(&self, txid: &TxId) -> Option<u32> {
        self.mined.get(txid).copied()
    }

    /// A transaction of the mempool or of a block.
    pub fn transaction(&self, txid: &TxId) -> Option<Transaction> {
        let is_wanted = |tx: &Transaction| tx.txid() == *txid;
        match self.mined_at(txid) {
            Some(height) => self.block(height)?.transactions().into_iter().find(is_wanted),
            None => self.mempool.iter().find(|tx| is_wanted(tx)).cloned(),
        }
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

    /// Whether each of a transaction's anchors is the root of its pool's tree after some block.
    pub fn has_anchors(&mut self, tx: &Transaction) -> bool {
        self.trees(self.height());
        // A root takes 32 hashes, so each tree is tried once, however many blocks share it.
        let has = |anchor: [u8; 32], size: fn(&Trees) -> u64, root: fn(&Trees) -> [u8; 32]| {
            let alike = self.trees.chunk_by(|a, b| size(a) == size(b));
            alike.rev().any(|trees| root(&trees[0]) == anchor)
        };
        let mut spends = tx.sapling_bundle().into_iter().flat_map(|b| b.shielded_spends());
        spends.all(|spend| {
            has(
                spend.anchor().to_bytes(),
                |t| t.sapling.tree_size(),
                |t| t.sapling.root().to_bytes(),
            )
        }) && tx.orchard_bundle().is_none_or(|bundle| {
            has(
                bundle.anchor().to_bytes(),
                |t| t.orchard.tree_size(),
                |t| t.orchard.root().to_bytes(),
            )
        }) && tx.ironwood_bundle().is_none_or(|bundle| {
            has(
                bundle.anchor().to_bytes(),
                |t| t.ironwood.tree_size(),
                |t| t.ironwood.root().to_bytes(),
            )
        })
    }

    /// Whether a block reveals this nullifier.
    pub fn is_spent(&self, nullifier: &Nullifier) -> bool {
        self.spent.contains_key(nullifier)
    }
}

/// The nullifiers that a transaction reveals.
pub(crate) fn nullifiers(tx: &Transaction) -> impl Iterator<Item = Nullifier> {
    let spends = (tx.sapling_bundle().into_iter()).flat_map(|bundle| bundle.shielded_spends());
    let bundles =
        [(PoolType::ORCHARD, tx.orchard_bundle()), (PoolType::IRONWOOD, tx.ironwood_bundle())];
    let actions = bundles.into_iter().flat_map(|(pool, bundle)| {
        let actions = bundle.into_iter().flat_map(|bundle| bundle.actions());
        actions.map(move |action| (pool, action.nullifier().to_bytes()))
    });
    spends.map(|spend| (PoolType::SAPLING, spend.nullifier().0)).chain(actions)
}

/// Whether the block at `height` is too late for the transaction.
pub(crate) fn expires_before(tx: &Transaction, height: u32) -> bool {
    (1..height).contains(&tx.expiry_height().into())
}
