use std::{fmt, str::FromStr};

use zcash_protocol::consensus::NetworkType;

use crate::{Error, Result, error::error};

/// A Zcash network.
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

    pub(crate) fn from_upstream(network: NetworkType) -> Self {
        match network {
            NetworkType::Main => Self::Main,
            NetworkType::Test => Self::Test,
            NetworkType::Regtest => Self::Regtest,
        }
    }

    pub(crate) fn upstream(self) -> NetworkType {
        match self {
            Self::Main => NetworkType::Main,
            Self::Test => NetworkType::Test,
            Self::Regtest => NetworkType::Regtest,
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
