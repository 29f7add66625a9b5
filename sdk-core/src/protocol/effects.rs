//! What a span of blocks did to the trees, and the nullifiers that it revealed.

use std::collections::HashMap;

use serde::Deserialize;

use super::messages::Mark;
use crate::{
    Pool,
    spend::{Site, Spend},
    tree::{self, Address, Node, POOLS, SHARD_LEVEL},
};

/// The most nullifiers that a span's sheets may have had no place for.
const MAX_STASH: u64 = 1 << 20;

/// How much of a span's effects a wallet wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Detail {
    /// Every node and every nullifier, for a page that is downloaded.
    All,
    /// What the private tables lack: the nodes from the shards' roots up, and the **stash** of
    /// nullifiers that did not fit their sheet.
    Top,
}

impl Detail {
    /// The lowest level of which every node is listed.
    pub fn lowest_level(self) -> u8 {
        if self == Self::All { 0 } else { SHARD_LEVEL }
    }

    /// A bound on the payload's size, for a span that adds at most this much.
    pub(crate) fn max_bytes(self, leaves: u64, nullifiers: u64) -> usize {
        let nodes = 2 * (leaves >> self.lowest_level()) + 8 * u64::from(tree::DEPTH);
        Mark::BYTES + 32 * nodes as usize + Spend::BYTES * nullifiers.min(MAX_STASH) as usize
    }
}

/// An effects message: the mark before the span; for each pool the peaks before it, the nodes that
/// it completed and the peaks after it; and spends.
pub(crate) struct Effects {
    pub(crate) base: Mark,
    pub(crate) end: Mark,
    nodes: HashMap<(Pool, u8, u64), Node>,
    pub(crate) spends: Vec<Spend>,
}

impl Effects {
    /// Reads the payload for the blocks from `from` up to `end`.
    pub(crate) fn read(payload: &[u8], from: u32, end: &Mark, detail: Detail) -> Option<Self> {
        let base = Mark::from_bytes(payload).ok()?;
        (base.precedes(end) && base.height + 1 == from).then_some(())?;
        let (mut rest, mut nodes) = (&payload[Mark::BYTES..], HashMap::new());
        for pool in POOLS {
            let sizes = base.tree(pool)..end.tree(pool);
            let completed = tree::completed(sizes.clone(), detail.lowest_level());
            for address in tree::peaks(sizes.start).chain(completed).chain(tree::peaks(sizes.end)) {
                let node;
                (node, rest) =
                    rest.split_first_chunk().filter(|(node, _)| tree::is_node(pool, node))?;
                nodes.insert((pool, address.level().into(), address.index()), *node);
            }
        }
        let mut effects = Self { base, end: *end, nodes, spends: Vec::new() };
        let spend = |bytes| Spend::from_bytes(bytes).filter(|spend| effects.holds(&spend.site));
        effects.spends = rest.chunks(Spend::BYTES).map(spend).collect::<Option<_>>()?;
        let has_all = effects.spends.len() as u64 == end.nullifiers - base.nullifiers;
        (has_all || detail == Detail::Top).then_some(effects)
    }

    pub(crate) fn node(&self, pool: Pool, address: Address) -> Option<Node> {
        self.nodes.get(&(pool, address.level().into(), address.index())).copied()
    }

    /// Whether a transaction lies in the span.
    pub(crate) fn holds(&self, site: &Site) -> bool {
        (self.base.height + 1..=self.end.height).contains(&site.height)
            && self.base.records <= site.first_record
            && site.first_record + u64::from(site.records) <= self.end.records
    }
}
