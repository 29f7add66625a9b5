//! The light-wallet protocol's messages, with only the fields that [Light-wallet calls] in the
//! detector protocol draft uses.
//!
//! `zcash_client_backend::proto` has them all, but comes with the proof systems and a thread pool,
//! which a wallet in a page or on a phone should not have to build. `tests/upstream.rs` checks that
//! the two encode alike.
//!
//! [Light-wallet calls]: crate::drafts::detector_protocol#light-wallet-calls

#![expect(missing_docs, reason = "the fields are documented in the light-wallet protocol")]

/// No arguments. `ChainSpec` has the same bytes.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Empty {}

/// A block, by its height or its hash.
#[derive(Clone, PartialEq, prost::Message)]
pub struct BlockId {
    #[prost(uint64, tag = "1")]
    pub height: u64,
    #[prost(bytes = "vec", tag = "2")]
    pub hash: Vec<u8>,
}

/// The blocks from one to another, both included.
#[derive(Clone, PartialEq, prost::Message)]
pub struct BlockRange {
    #[prost(message, optional, tag = "1")]
    pub start: Option<BlockId>,
    #[prost(message, optional, tag = "2")]
    pub end: Option<BlockId>,
}

/// What a server is, and which chain it follows.
#[derive(Clone, PartialEq, prost::Message)]
pub struct LightdInfo {
    #[prost(string, tag = "1")]
    pub version: String,
    #[prost(string, tag = "2")]
    pub vendor: String,
    #[prost(string, tag = "4")]
    pub chain_name: String,
    #[prost(uint64, tag = "5")]
    pub sapling_activation_height: u64,
    #[prost(uint64, tag = "7")]
    pub block_height: u64,
}

/// The trees after a block. The hash is in hex as nodes show it, and the trees are in hex.
#[derive(Clone, PartialEq, prost::Message)]
pub struct TreeState {
    #[prost(string, tag = "1")]
    pub network: String,
    #[prost(uint64, tag = "2")]
    pub height: u64,
    #[prost(string, tag = "3")]
    pub hash: String,
    #[prost(uint32, tag = "4")]
    pub time: u32,
    #[prost(string, tag = "5")]
    pub sapling_tree: String,
    #[prost(string, tag = "6")]
    pub orchard_tree: String,
    #[prost(string, tag = "7")]
    pub ironwood_tree: String,
}

/// A block. Hashes are in internal byte order.
#[derive(Clone, PartialEq, prost::Message)]
pub struct CompactBlock {
    #[prost(uint64, tag = "2")]
    pub height: u64,
    #[prost(bytes = "vec", tag = "3")]
    pub hash: Vec<u8>,
    #[prost(bytes = "vec", tag = "4")]
    pub prev_hash: Vec<u8>,
    #[prost(uint32, tag = "5")]
    pub time: u32,
    #[prost(message, repeated, tag = "7")]
    pub vtx: Vec<CompactTx>,
    #[prost(message, optional, tag = "8")]
    pub chain_metadata: Option<ChainMetadata>,
}

/// The trees' sizes after a block.
#[derive(Clone, PartialEq, prost::Message)]
pub struct ChainMetadata {
    #[prost(uint32, tag = "1")]
    pub sapling_commitment_tree_size: u32,
    #[prost(uint32, tag = "2")]
    pub orchard_commitment_tree_size: u32,
    #[prost(uint32, tag = "3")]
    pub ironwood_commitment_tree_size: u32,
}

/// A transaction's shielded parts.
#[derive(Clone, PartialEq, prost::Message)]
pub struct CompactTx {
    #[prost(uint64, tag = "1")]
    pub index: u64,
    #[prost(bytes = "vec", tag = "2")]
    pub txid: Vec<u8>,
    #[prost(message, repeated, tag = "4")]
    pub spends: Vec<CompactSaplingSpend>,
    #[prost(message, repeated, tag = "5")]
    pub outputs: Vec<CompactSaplingOutput>,
    #[prost(message, repeated, tag = "6")]
    pub actions: Vec<CompactOrchardAction>,
    #[prost(message, repeated, tag = "9")]
    pub ironwood_actions: Vec<CompactOrchardAction>,
}

/// A Sapling spend.
#[derive(Clone, PartialEq, prost::Message)]
pub struct CompactSaplingSpend {
    #[prost(bytes = "vec", tag = "1")]
    pub nf: Vec<u8>,
}

/// A Sapling output.
#[derive(Clone, PartialEq, prost::Message)]
pub struct CompactSaplingOutput {
    #[prost(bytes = "vec", tag = "1")]
    pub cmu: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    pub ephemeral_key: Vec<u8>,
    #[prost(bytes = "vec", tag = "3")]
    pub ciphertext: Vec<u8>,
}

/// An Orchard or Ironwood action.
#[derive(Clone, PartialEq, prost::Message)]
pub struct CompactOrchardAction {
    #[prost(bytes = "vec", tag = "1")]
    pub nullifier: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    pub cmx: Vec<u8>,
    #[prost(bytes = "vec", tag = "3")]
    pub ephemeral_key: Vec<u8>,
    #[prost(bytes = "vec", tag = "4")]
    pub ciphertext: Vec<u8>,
}

/// Asks for the mempool, but for the transactions whose ids, in internal byte order, end as these do.
#[derive(Clone, PartialEq, prost::Message)]
pub struct MempoolRequest {
    #[prost(bytes = "vec", repeated, tag = "1")]
    pub exclude_txid_suffixes: Vec<Vec<u8>>,
}

/// A whole transaction.
#[derive(Clone, PartialEq, prost::Message)]
pub struct RawTransaction {
    #[prost(bytes = "vec", tag = "1")]
    pub data: Vec<u8>,
    #[prost(uint64, tag = "2")]
    pub height: u64,
}

/// A node's verdict on a transaction. A code of 0 means that it was accepted.
#[derive(Clone, PartialEq, prost::Message)]
pub struct SendResponse {
    #[prost(int32, tag = "1")]
    pub error_code: i32,
    #[prost(string, tag = "2")]
    pub error_message: String,
}
