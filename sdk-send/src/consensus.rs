//! The consensus parameters of each network, as librustzcash takes them.

use zcash_omr::Network;
use zcash_primitives::transaction::builder::default_tx_expiry_delta;
use zcash_protocol::consensus::{
    BlockHeight, BranchId, MAIN_NETWORK, NetworkType, NetworkUpgrade, Parameters, TEST_NETWORK,
};

/// The heights at which a network's upgrades activate, as librustzcash's [`Parameters`]. Make one from a
/// [`Network`]. On regtest every upgrade is active from height 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Consensus(pub NetworkType);

impl Consensus {
    /// The parameters of regtest and of the demo chain.
    pub const REGTEST: Self = Self(NetworkType::Regtest);

    /// The SDK's name for the network.
    pub fn network(self) -> Network {
        self.0.into()
    }

    /// The last block that can hold a transaction that is built for `target_height`.
    pub(crate) fn expiry_height(self, target_height: u32) -> u32 {
        let branch = BranchId::for_height(&self, target_height.into());
        target_height.saturating_add(default_tx_expiry_delta(branch))
    }
}

impl From<Network> for Consensus {
    fn from(network: Network) -> Self {
        Self(network.into())
    }
}

impl Parameters for Consensus {
    fn network_type(&self) -> NetworkType {
        self.0
    }

    fn activation_height(&self, upgrade: NetworkUpgrade) -> Option<BlockHeight> {
        match self.0 {
            NetworkType::Main => MAIN_NETWORK.activation_height(upgrade),
            NetworkType::Test => TEST_NETWORK.activation_height(upgrade),
            NetworkType::Regtest => Some(BlockHeight::from_u32(1)),
        }
    }
}
