//! The chain's consensus parameters.

use zcash_protocol::consensus::{BlockHeight, BranchId, NetworkType, NetworkUpgrade, Parameters};

/// The consensus branch of every block after the first.
pub(crate) const BRANCH: BranchId = BranchId::Nu7;

/// Regtest, with every upgrade active from height 1.
#[derive(Clone, Copy, Debug)]
pub struct Regtest;

/// The parameters of the demo chain, and of the Zebra nodes in tests.
pub const REGTEST: Regtest = Regtest;

impl Parameters for Regtest {
    fn network_type(&self) -> NetworkType {
        NetworkType::Regtest
    }

    fn activation_height(&self, _: NetworkUpgrade) -> Option<BlockHeight> {
        Some(BlockHeight::from_u32(1))
    }
}
