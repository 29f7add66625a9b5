use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Failure, Result, json};

/// A Zcash network: mainnet, the public testnet, or a private chain for tests.
///
/// @category Keys
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Network(String);

#[cfg(any(feature = "directory", feature = "vault"))]
impl Network {
    pub(crate) fn parse(&self) -> Result<zcash_omr::Network> {
        Ok(self.0.parse()?)
    }
}

/// How much a viewing key shows. An `"incoming"` one shows only the payments to the account. A
/// `"full"` one also shows its spends, its balance and whom it paid, and is enough to prepare a
/// payment for a hardware signer. Neither can spend.
///
/// @category Keys
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) enum ViewingKeyKind {
    Incoming,
    Full,
}

/// See [`zcash_omr::Keys`].
pub struct Keys(pub(crate) zcash_omr::Keys);

impl Keys {
    /// Takes the binding's copy of the seed, and wipes it.
    pub fn from_seed(seed: Vec<u8>, network: &str, account: u32, clue_only: bool) -> Result<Self> {
        let seed = Zeroizing::new(seed);
        Self::new(zcash_omr::Keys::from_seed(&seed, network.parse()?, account)?, clue_only)
    }

    /// Takes the binding's copy of the viewing key, and wipes it.
    pub fn from_viewing_key(text: String, clue_only: bool) -> Result<Self> {
        Self::new(zcash_omr::Keys::from_viewing_key(&Zeroizing::new(text))?, clue_only)
    }

    fn new(keys: zcash_omr::Keys, clue_only: bool) -> Result<Self> {
        Ok(Self(if clue_only { keys.clue_only()? } else { keys }))
    }

    /// The `Network`.
    pub fn network(&self) -> String {
        json::write(&Network(self.0.network().to_string()))
    }

    /// The address at a decimal diversifier index.
    pub fn address(&self, index: &str) -> Result<String> {
        Ok(self.0.address(read_index(index)?)?.to_string())
    }

    /// The first index from `start` on whose address has every receiver. Both are decimal.
    pub fn find_index(&self, start: &str) -> Result<String> {
        Ok(self.0.find_address(read_index(start)?)?.0.to_string())
    }

    /// The Unified Viewing Key of a `ViewingKeyKind`.
    pub fn viewing_key(&self, kind: &str) -> Result<Zeroizing<String>> {
        Ok(self.0.viewing_key(match json::read(kind)? {
            ViewingKeyKind::Incoming => zcash_omr::ViewingKeyKind::Incoming,
            ViewingKeyKind::Full => zcash_omr::ViewingKeyKind::Full,
        })?)
    }

    /// The address with its clue key.
    pub fn add_clue_key(&self, address: &str) -> Result<String> {
        Ok(self.0.add_clue_key(&address.parse()?)?.to_string())
    }

    /// See [`zcash_omr::tag_change`].
    pub fn tag_change(&self, pczt: Vec<u8>) -> Result<Vec<u8>> {
        Ok(zcash_omr::tag_change(&Zeroizing::new(pczt), &self.0)?)
    }
}

fn read_index(decimal: &str) -> Result<u128> {
    decimal.parse().map_err(|_| Failure::argument("the index must be below 2^88"))
}
