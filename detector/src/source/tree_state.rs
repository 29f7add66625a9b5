//! The block before the first, and the trees from which ours grow on.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use zcash_omr::Network;
use zcash_omr_protocol::{MAX_HEIGHT, PerPool, Pool, parse_hash, tree::Tree};
use zcash_protocol::consensus::{MAIN_NETWORK, NetworkUpgrade, Parameters, TEST_NETWORK};

/// The `finalState` of a tree with no leaf.
const EMPTY: [u8; 3] = [0; 3];

/// A note commitment tree as a node gave it. That has its last leaves, which its peaks do not show.
#[derive(Clone, Debug)]
pub(crate) struct FinalState {
    /// `None` if the node left it out, as it does before the pool is active.
    bytes: Option<Vec<u8>>,
    tree: Tree,
}

impl FinalState {
    fn from_hex(pool: Pool, text: Option<&str>) -> Option<Self> {
        let bytes = text.map(hex::decode).transpose().ok()?;
        let tree = Tree::from_final_state(pool, bytes.as_deref().unwrap_or(&EMPTY))?;
        Some(Self { bytes, tree })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or(&EMPTY)
    }

    pub(crate) fn tree(&self) -> &Tree {
        &self.tree
    }
}

/// A block, and the trees after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub(crate) struct TreeState {
    pub(crate) height: u32,
    /// In internal byte order.
    pub(crate) hash: [u8; 32],
    /// 0 if the source does not say.
    pub(crate) time: u32,
    pub(crate) trees: PerPool<FinalState>,
}

impl TreeState {
    /// Reads the result of `z_gettreestate`, or a whole JSON-RPC reply that holds one.
    pub(crate) fn from_rpc(reply: &Value) -> Result<Self, String> {
        let state = reply.get("result").unwrap_or(reply);
        let height = state["height"].as_u64().filter(|&height| height < MAX_HEIGHT.into());
        if state.get("sapling").is_none() {
            return Err(
                "the tree state has no \"sapling\" field: it must be the result of z_gettreestate"
                    .into(),
            );
        }
        let time = match &state["time"] {
            Value::Null => Some(0),
            time => time.as_u64().and_then(|time| time.try_into().ok()),
        };
        Ok(Self {
            height: height.ok_or("the tree state has no valid \"height\"")? as u32,
            hash: state["hash"]
                .as_str()
                .and_then(parse_hash)
                .ok_or("the tree state has no valid \"hash\"")?,
            time: time.ok_or("the tree state has no valid \"time\"")?,
            trees: PerPool::try_from_fn(|pool| final_state(state, pool))?,
        })
    }

    /// Fails if the tree of an active pool was left out, which would misplace every note in it. A regtest
    /// chain sets its own activation heights, so there the state's word stands.
    pub(crate) fn require_active_pools(&self, network: Network) -> Result<(), String> {
        let upgrades =
            PerPool([NetworkUpgrade::Sapling, NetworkUpgrade::Nu5, NetworkUpgrade::Nu6_3]);
        let is_active = |pool| match network {
            Network::Main => MAIN_NETWORK.is_nu_active(upgrades[pool], self.height.into()),
            Network::Test => TEST_NETWORK.is_nu_active(upgrades[pool], self.height.into()),
            Network::Regtest => false,
        };
        match self.trees.iter().find(|(pool, state)| state.bytes.is_none() && is_active(*pool)) {
            Some((pool, _)) => Err(format!(
                "the tree state has no {} tree, though that pool is active at height {}: save the \
                 whole result of z_gettreestate",
                pool.as_str(),
                self.height
            )),
            None => Ok(()),
        }
    }
}

fn final_state(state: &Value, pool: Pool) -> Result<FinalState, String> {
    let name = pool.as_str();
    let tree = match &state[name]["commitments"]["finalState"] {
        Value::Null if state[name].get("skipHash").is_none() => FinalState::from_hex(pool, None),
        tree => tree.as_str().and_then(|text| FinalState::from_hex(pool, Some(text))),
    };
    tree.ok_or_else(|| format!("the tree state's {name} \"finalState\" is missing or malformed"))
}

/// A tree state in the manifest.
#[derive(Serialize, Deserialize)]
struct Stored {
    height: u32,
    #[serde(with = "hex")]
    hash: [u8; 32],
    time: u32,
    /// Each pool's `finalState`, in hex.
    trees: [String; 3],
}

impl From<TreeState> for Stored {
    fn from(TreeState { height, hash, time, trees }: TreeState) -> Self {
        Self { height, hash, time, trees: trees.0.map(|state| hex::encode(state.bytes())) }
    }
}

impl TryFrom<Stored> for TreeState {
    type Error = &'static str;

    fn try_from(Stored { height, hash, time, trees }: Stored) -> Result<Self, Self::Error> {
        let texts = PerPool(trees);
        let read = |pool| FinalState::from_hex(pool, Some(&texts[pool])).ok_or("a malformed tree");
        Ok(Self { height, hash, time, trees: PerPool::try_from_fn(read)? })
    }
}
