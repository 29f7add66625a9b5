//! The part of `getblockchaininfo` that tells whether a node is on the network's tip.

use std::collections::BTreeMap;

use serde::Deserialize;
use zcash_omr::Network;
use zcash_protocol::consensus::{BranchId, MAIN_NETWORK, TEST_NETWORK};

/// Zebra's estimate is its tip plus the blocks that were due since the tip's time. By chance alone, this
/// many are overdue once in e^60 blocks.
const MAX_OVERDUE_BLOCKS: u32 = 60;

#[derive(Deserialize)]
pub(crate) struct ChainInfo {
    blocks: u32,
    /// Of no use on regtest, where no block is ever due.
    #[serde(rename = "estimatedheight")]
    pub(crate) estimated_height: Option<u32>,
    consensus: Option<Consensus>,
    /// By their branch ids.
    #[serde(default)]
    upgrades: BTreeMap<Branch, Upgrade>,
}

#[derive(Deserialize)]
struct Consensus {
    #[serde(rename = "nextblock")]
    next_block: Branch,
}

#[derive(Deserialize)]
struct Upgrade {
    #[serde(rename = "activationheight")]
    height: u32,
}

/// A consensus branch id, which we may not know.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct Branch(u32);

impl TryFrom<String> for Branch {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        u32::from_str_radix(&hex, 16).map(Self)
    }
}

impl ChainInfo {
    /// Whether the node has an estimate of the network's height, and is near it.
    pub(crate) fn is_at_networks_tip(&self) -> bool {
        (self.estimated_height)
            .is_some_and(|height| height.saturating_sub(self.blocks) <= MAX_OVERDUE_BLOCKS)
    }

    /// The height of the first upgrade, past or to come, that the node knows and we do not.
    pub(crate) fn unknown_upgrade_height(&self) -> Option<u32> {
        let unknown = self.upgrades.iter().filter(|(id, _)| BranchId::try_from(id.0).is_err());
        unknown.map(|(_, upgrade)| upgrade.height).min()
    }

    /// How the node's rules for its next block differ from ours, if they do.
    pub(crate) fn disagreement(&self, network: Network) -> Option<String> {
        let (Branch(id), height) =
            (self.consensus.as_ref()?.next_block, self.blocks.checked_add(1)?);
        let Ok(theirs) = BranchId::try_from(id) else {
            return Some(format!(
                "the node is past a network upgrade that this release does not know, with the branch \
                 id {id:08x}: upgrade the detector"
            ));
        };
        let ours = match network {
            Network::Main => BranchId::for_height(&MAIN_NETWORK, height.into()),
            Network::Test => BranchId::for_height(&TEST_NETWORK, height.into()),
            // It sets its own activation heights.
            Network::Regtest => theirs,
        };
        (ours != theirs).then(|| {
            format!(
                "for block {height} the node has the rules of {theirs:?}, and this release those of \
                 {ours:?}: upgrade the older of the two"
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_node_that_has_missed_an_upgrade_disagrees_from_that_height() {
        const NU6_1: u32 = 3_146_400;
        let disagreement = |network, blocks: u32| {
            let info = json!({ "blocks": blocks, "consensus": { "nextblock": "c8e71055" } });
            serde_json::from_value::<ChainInfo>(info).unwrap().disagreement(network)
        };
        assert_eq!(disagreement(Network::Main, NU6_1 - 2), None);
        let cause = disagreement(Network::Main, NU6_1 - 1).unwrap();
        assert!(cause.contains("rules of Nu6, and this release those of Nu6_1"), "{cause}");
        assert_eq!(disagreement(Network::Regtest, NU6_1 - 1), None);
    }
}
