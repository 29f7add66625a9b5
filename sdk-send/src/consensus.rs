//! The consensus parameters of each network, for librustzcash's builder and block parser.

use zcash_omr::Network;
use zcash_protocol::consensus::{
    BlockHeight, MAIN_NETWORK, NetworkType, NetworkUpgrade, Parameters, TEST_NETWORK,
};

/// A network's upgrade heights. On regtest every upgrade is active from height 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Consensus(pub NetworkType);

impl Consensus {
    /// The parameters of regtest and of the demo chain.
    pub const REGTEST: Self = Self(NetworkType::Regtest);

    /// Names the network whose first block has this hash, as JSON-RPC prints it.
    ///
    /// A node's own `chain` field does not do: on regtest it says `test`.
    pub fn from_genesis_hash(hash: &str) -> Option<Self> {
        Some(Self(match hash {
            "00040fe8ec8471911baa1db1266ea15dd06b4a8a5c453883c000b031973dce08" => NetworkType::Main,
            "05a60a92d99d85997cce3b87616c089f6124d7342af37106edc76126334a2c38" => NetworkType::Test,
            "029f11d80ef9765602235e1bc9727e3eb6ba20839319f761fee920d63401e327" => {
                NetworkType::Regtest
            }
            _ => return None,
        }))
    }

    /// The SDK's name for the network.
    pub fn network(self) -> Network {
        match self.0 {
            NetworkType::Main => Network::Main,
            NetworkType::Test => Network::Test,
            NetworkType::Regtest => Network::Regtest,
        }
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
