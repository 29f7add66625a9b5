//! The notes that a wallet can spend, as librustzcash's builder takes them.

use anyhow::{Context, Result, ensure};
use orchard::Anchor;
use sapling::zip32::DiversifiableFullViewingKey;
use zcash_omr::{Pool, SpendableNote, Wallet};

use crate::consensus::Consensus;
use crate::node::Node;

/// A note, and the witness that it is in its pool's tree.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a transaction has few")]
pub enum Input {
    /// An Ironwood note.
    Ironwood {
        /// The note.
        note: orchard::Note,
        /// Its Merkle path.
        path: orchard::tree::MerklePath,
    },
    /// A Sapling note.
    Sapling {
        /// The account's key, which for change is the internal one.
        fvk: sapling::keys::FullViewingKey,
        /// The note.
        note: sapling::Note,
        /// Its Merkle path.
        path: sapling::MerklePath,
    },
}

impl Input {
    /// One of the SDK's spendable notes. `key` is its account's.
    pub fn new(note: &SpendableNote, key: &DiversifiableFullViewingKey) -> Result<Self> {
        if let Some((note, path)) = note.to_ironwood() {
            return Ok(Self::Ironwood { note, path });
        }
        let fvk = if note.is_change() { key.to_internal_fvk() } else { key.fvk().clone() };
        let (note, path) =
            note.to_sapling().context("only Ironwood and Sapling notes can be spent")?;
        Ok(Self::Sapling { fvk, note, path })
    }

    /// The note's value in zatoshis.
    pub fn value(&self) -> u64 {
        match self {
            Self::Ironwood { note, .. } => note.value().inner(),
            Self::Sapling { note, .. } => note.value().inner(),
        }
    }

    /// The root that the path leads to, if the note is Ironwood's.
    pub fn ironwood_anchor(&self) -> Option<Anchor> {
        let Self::Ironwood { note, path } = self else { return None };
        Some(path.root(note.commitment().into()))
    }

    /// The root that the path leads to, if the note is Sapling's.
    pub fn sapling_anchor(&self) -> Option<sapling::Anchor> {
        let Self::Sapling { note, path, .. } = self else { return None };
        Some(path.root(sapling::Node::from_cmu(&note.cmu())).into())
    }
}

/// What an account can spend.
#[derive(Clone)]
pub struct Funds {
    /// The network.
    pub consensus: Consensus,
    /// The height of the chain's last block.
    pub height: u32,
    /// The anchor of the Ironwood notes, which a bundle that spends none has too.
    pub ironwood_anchor: Anchor,
    /// The unspent notes.
    pub notes: Vec<Input>,
}

impl Funds {
    /// What a wallet can spend in Ironwood and Sapling, after a preview or a scan.
    pub fn of(wallet: &Wallet, key: &DiversifiableFullViewingKey, node: &Node) -> Result<Self> {
        Self::from_notes(&wallet.spendable_notes(), key, node)
    }

    /// The Ironwood and Sapling notes among a wallet's. Their anchors are on its servers' word, so they are
    /// held to the node's, which tells the node no more than the transaction will.
    pub fn from_notes(
        notes: &[SpendableNote],
        key: &DiversifiableFullViewingKey,
        node: &Node,
    ) -> Result<Self> {
        let (height, mut spendable) = (node.tip_height()?, Vec::from_iter(notes));
        spendable.retain(|note| note.payment().pool() != Pool::Orchard);
        let anchor_height = spendable.first().map_or(height, |note| note.anchor_height());
        let (sapling_anchor, ironwood_anchor) = node.anchors(anchor_height)?;
        let notes =
            spendable.iter().map(|note| Input::new(note, key)).collect::<Result<Vec<_>>>()?;
        let is_anchored = |note: &Input| {
            note.ironwood_anchor() == Some(ironwood_anchor)
                || note.sapling_anchor() == Some(sapling_anchor)
        };
        ensure!(
            notes.iter().all(is_anchored),
            "the detector and the node have different trees at height {anchor_height}: try again, or use another detector"
        );
        Ok(Self { consensus: node.consensus()?, height, ironwood_anchor, notes })
    }
}
