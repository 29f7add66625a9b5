//! The three Zcash networks, with the names under which they enter the derivation in
//! [A clue key for each address] of the clue keys draft.
//!
//! [A clue key for each address]: zcash_omr_protocol::drafts::clue_keys#a-clue-key-for-each-address

use std::{fmt, str::FromStr};

use zcash_protocol::consensus::{
    BlockHeight, MAIN_NETWORK, NetworkType, NetworkUpgrade, Parameters, TEST_NETWORK,
};

use crate::{Error, Result, error::error};

/// A Zcash network. It parses from `main`, `mainnet`, `test`, `testnet` or `regtest`, in either
/// case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Network {
    /// Mainnet.
    Main,
    /// The public testnet.
    Test,
    /// A local test chain.
    Regtest,
}

impl Network {
    /// `main`, `test` or `regtest`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Main => "main",
            Self::Test => "test",
            Self::Regtest => "regtest",
        }
    }

    /// Where an upgrade starts, or `None` on regtest, whose chains each choose for themselves.
    pub(crate) fn activation_height(self, upgrade: NetworkUpgrade) -> Option<BlockHeight> {
        match self {
            Self::Main => MAIN_NETWORK.activation_height(upgrade),
            Self::Test => TEST_NETWORK.activation_height(upgrade),
            Self::Regtest => None,
        }
    }
}

impl From<NetworkType> for Network {
    fn from(network: NetworkType) -> Self {
        match network {
            NetworkType::Main => Self::Main,
            NetworkType::Test => Self::Test,
            NetworkType::Regtest => Self::Regtest,
        }
    }
}

impl From<Network> for NetworkType {
    fn from(network: Network) -> Self {
        match network {
            Network::Main => Self::Main,
            Network::Test => Self::Test,
            Network::Regtest => Self::Regtest,
        }
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Network {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "main" | "mainnet" => Ok(Self::Main),
            "test" | "testnet" => Ok(Self::Test),
            "regtest" => Ok(Self::Regtest),
            _ => Err(error!(InvalidArgument, "unknown network: use main, test or regtest")),
        }
    }
}
