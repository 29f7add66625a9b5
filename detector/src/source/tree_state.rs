use orchard::tree::MerkleHashOrchard;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zcash_omr::internals::parse_hash;
use zcash_primitives::merkle_tree::{HashSer, read_commitment_tree};

/// A block, and the sizes of the note commitment trees after it. Positions count on from these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TreeState {
    pub(crate) height: u32,
    /// In internal byte order.
    #[serde(with = "hex")]
    pub(crate) hash: [u8; 32],
    pub(crate) sapling_size: u64,
    pub(crate) ironwood_size: u64,
}

impl TreeState {
    /// Reads the result of `z_gettreestate`, or a whole JSON-RPC reply that holds one.
    pub(crate) fn from_rpc(reply: &Value) -> Result<Self, String> {
        let state = reply.get("result").unwrap_or(reply);
        let height = state["height"].as_u64().filter(|&height| height < 1 << 31);
        if state.get("sapling").is_none() {
            return Err(
                "the tree state has no \"sapling\" field: it must be the result of z_gettreestate"
                    .into(),
            );
        }
        Ok(Self {
            height: height.ok_or("the tree state has no valid \"height\"")? as u32,
            hash: state["hash"]
                .as_str()
                .and_then(parse_hash)
                .ok_or("the tree state has no valid \"hash\"")?,
            sapling_size: tree_size::<sapling::Node>(state, "sapling")?,
            ironwood_size: tree_size::<MerkleHashOrchard>(state, "ironwood")?,
        })
    }
}

/// A node leaves out the tree of a pool that is not active yet.
fn tree_size<Node: HashSer>(state: &Value, pool: &str) -> Result<u64, String> {
    let tree = match &state[pool]["commitments"]["finalState"] {
        Value::Null if state[pool].get("skipHash").is_none() => return Ok(0),
        tree => tree.as_str().and_then(|tree| hex::decode(tree).ok()),
    };
    let tree = tree.and_then(|bytes| read_commitment_tree::<Node, _, 32>(&bytes[..]).ok());
    tree.map(|tree| tree.size() as u64)
        .ok_or_else(|| format!("the tree state's {pool} \"finalState\" is missing or malformed"))
}
