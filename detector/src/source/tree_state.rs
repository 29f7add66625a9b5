use orchard::tree::MerkleHashOrchard;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zcash_omr::{
    Pool,
    internals::{
        MAX_HEIGHT, parse_hash,
        tree::{self, Node, POOLS},
    },
};
use zcash_primitives::merkle_tree::{HashSer, read_commitment_tree};

/// A note commitment tree, by its size and its peaks, lowest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Edge {
    pub(crate) size: u64,
    #[serde(with = "hex")]
    pub(crate) peaks: Vec<u8>,
}

/// A block, and the trees after it, from which ours grow on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TreeState {
    pub(crate) height: u32,
    /// In internal byte order.
    #[serde(with = "hex")]
    pub(crate) hash: [u8; 32],
    /// Sapling's and Ironwood's.
    pub(crate) trees: [Edge; 2],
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
        Ok(Self {
            height: height.ok_or("the tree state has no valid \"height\"")? as u32,
            hash: state["hash"]
                .as_str()
                .and_then(parse_hash)
                .ok_or("the tree state has no valid \"hash\"")?,
            trees: [
                edge(state, Pool::Sapling, sapling::Node::to_bytes)?,
                edge(state, Pool::Ironwood, MerkleHashOrchard::to_bytes)?,
            ],
        })
    }

    /// Whether a stored state could have come from a node.
    pub(crate) fn is_sound(&self) -> bool {
        let is_sound = |(pool, Edge { size, peaks }): (&Pool, &Edge)| {
            *size < 1 << tree::DEPTH
                && peaks.len() == 32 * size.count_ones() as usize
                && peaks.as_chunks().0.iter().all(|peak| tree::is_node(*pool, peak))
        };
        self.height < MAX_HEIGHT && POOLS.iter().zip(&self.trees).all(is_sound)
    }
}

/// A node leaves out the tree of a pool that is not active yet.
fn edge<H: HashSer>(state: &Value, pool: Pool, bytes: fn(&H) -> Node) -> Result<Edge, String> {
    let name = pool.as_str();
    let tree = match &state[name]["commitments"]["finalState"] {
        Value::Null if state[name].get("skipHash").is_none() => return Ok(Edge::default()),
        tree => tree.as_str().and_then(|tree| hex::decode(tree).ok()),
    };
    let read = || {
        let tree = read_commitment_tree::<H, _, 32>(&tree?[..]).ok()?;
        let leaves = [tree.left(), tree.right()].map(|leaf| leaf.as_ref().map(bytes));
        // This form leaves the last pair of leaves unhashed, so their parent may carry upwards.
        let (mut peaks, mut carry) = match leaves {
            [Some(left), Some(right)] => (vec![None], Some(tree::combine(pool, 0, &left, &right)?)),
            [left, None] => (vec![left], None),
            [None, Some(_)] => return None,
        };
        for (level, parent) in (1..).zip(tree.parents()) {
            match (parent.as_ref().map(bytes), carry) {
                (Some(left), Some(right)) if level < tree::DEPTH => {
                    carry = Some(tree::combine(pool, level, &left, &right)?);
                    peaks.push(None);
                }
                (parent, _) => peaks.push(parent.or(carry.take())),
            }
        }
        peaks.push(carry);
        let mut held = peaks.iter().enumerate().filter_map(|(level, peak)| Some((level, (*peak)?)));
        held.try_fold(Edge::default(), |mut edge, (level, peak)| {
            edge.size += (level < tree::DEPTH.into()).then(|| 1 << level)?;
            edge.peaks.extend(peak);
            Some(edge)
        })
    };
    read().ok_or_else(|| format!("the tree state's {name} \"finalState\" is missing or malformed"))
}
