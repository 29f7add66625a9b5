//! A Zebra node's JSON-RPC interface.

use std::{fmt::Display, ops::RangeInclusive, path::PathBuf, sync::Arc};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use zcash_omr::Network;
use zcash_omr_net::{self as net, Options};
use zcash_omr_protocol::{MAX_HEIGHT, display_hash, parse_hash};
use zcash_protocol::consensus::{MAIN_NETWORK, NetworkUpgrade, Parameters, TEST_NETWORK};
use zeroize::Zeroizing;

use super::{ChainInfo, Source, TreeState};
use crate::{
    Config,
    error::{Error, Result},
};

pub(crate) const ITEMS_PER_CALL: usize = net::Node::BATCH_CALLS;
/// JSON-RPC's own errors, such as an unknown method or a busy server.
const PROTOCOL_ERRORS: RangeInclusive<i32> = -32768..=-32000;
/// Those of them that say that the request is at fault.
const REQUEST_ERRORS: RangeInclusive<i32> = -32768..=-32600;
/// A start this far past the network's tip, a month or more, is a slip and not worth waiting for.
const MAX_BLOCKS_AHEAD: u32 = 100_000;

/// An error that the node itself answered with.
#[derive(thiserror::Error, Debug)]
#[error("{message} (code {code})")]
pub(crate) struct RpcError {
    pub(crate) code: i32,
    pub(crate) message: String,
}

/// What the node made of one call.
pub(crate) type Verdict<T> = std::result::Result<T, RpcError>;

fn describe(method: &str, cause: impl Display) -> String {
    format!("the node failed at {method}: {cause:#}")
}

fn failure(method: &str, cause: impl Display) -> Error {
    Error::Source(describe(method, cause))
}

fn no_verdict(method: &str, error: net::Error) -> Error {
    let kind = match error {
        net::Error::NodeUnreachable(_) | net::Error::NodeBusy { .. } => Error::NodeNotReady,
        _ => Error::Source,
    };
    kind(describe(method, anyhow::Error::new(error)))
}

fn verdict<T>(method: &str, outcome: net::Result<T>) -> Result<Verdict<T>> {
    match outcome {
        Ok(result) => Ok(Ok(result)),
        Err(net::Error::NodeRefused { code, message }) => Ok(Err(RpcError { code, message })),
        Err(error) => Err(no_verdict(method, error)),
    }
}

/// Clones share connections, and any pause that the node has asked for.
#[derive(Clone)]
pub(crate) struct Node(Arc<net::Node>);

impl Node {
    pub(super) fn new(url: &str, cookie_file: Option<PathBuf>, config: &Config) -> Result<Self> {
        let mut options = Options::default();
        options.timeout = config.rpc_timeout;
        options.rpc_header = config.rpc_header.clone().map(Zeroizing::new);
        let node = net::Node::with_options(url, cookie_file, &options);
        Ok(Self(Arc::new(node.map_err(|error| Error::Config(error.to_string()))?)))
    }

    /// Calls `method` once for each list of parameters.
    fn ask_each<T: DeserializeOwned>(
        &self,
        method: &str,
        parameters: &[Value],
    ) -> Result<Vec<Verdict<T>>> {
        let outcomes = self.0.call_each(method, parameters).map_err(|e| no_verdict(method, e))?;
        outcomes.into_iter().map(|outcome| verdict(method, outcome)).collect()
    }

    fn ask<T: DeserializeOwned>(&self, method: &str, parameters: Value) -> Result<Verdict<T>> {
        verdict(method, self.0.call(method, parameters))
    }

    /// [`Self::ask`], where any error of the node's is a failure.
    fn call<T: DeserializeOwned>(&self, method: &str, parameters: Value) -> Result<T> {
        self.ask(method, parameters)?.map_err(|cause| failure(method, cause))
    }

    pub(crate) fn chain_info(&self) -> Result<ChainInfo> {
        self.call("getblockchaininfo", json!([]))
    }

    /// Why a node whose last block is `tip` cannot give the state before `start`.
    fn below(&self, network: Network, start: u32, tip: u32) -> Error {
        let is_synced = || {
            network != Network::Regtest
                && self.chain_info().is_ok_and(|info| info.is_at_networks_tip())
        };
        if start > MAX_HEIGHT || (start - tip > MAX_BLOCKS_AHEAD && is_synced()) {
            Error::Config(format!(
                "the start height {start} is far past the network's tip, {tip}: give a block's height"
            ))
        } else {
            Error::NodeNotReady(format!("the start height {start} is past the node's tip, {tip}"))
        }
    }

    /// The ids of the transactions in the mempool.
    pub(crate) fn mempool(&self) -> Result<Vec<[u8; 32]>> {
        let ids: Vec<String> = self.call("getrawmempool", json!([]))?;
        let ids = ids.iter().map(|id| parse_hash(id)).collect::<Option<_>>();
        ids.ok_or_else(|| failure("getrawmempool", "it gave a malformed id"))
    }

    /// Up to [`ITEMS_PER_CALL`] transactions, each `None` if the node no longer has it.
    pub(crate) fn transactions(&self, ids: &[[u8; 32]]) -> Result<Vec<Option<Vec<u8>>>> {
        const METHOD: &str = "getrawtransaction";
        let parameters: Vec<Value> = ids.iter().map(|id| json!([display_hash(id), 0])).collect();
        let read = |verdict: Verdict<String>| match verdict {
            Ok(text) => hex::decode(text).map(Some).map_err(|cause| failure(METHOD, cause)),
            Err(error) if PROTOCOL_ERRORS.contains(&error.code) => Err(failure(METHOD, error)),
            Err(_) => Ok(None),
        };
        self.ask_each(METHOD, &parameters)?.into_iter().map(read).collect()
    }

    /// Hands a transaction to the mempool. The verdict is its id, as nodes show it, or why it is refused.
    pub(crate) fn send(&self, transaction: &[u8]) -> Result<Verdict<String>> {
        const METHOD: &str = "sendrawtransaction";
        match self.ask(METHOD, json!([hex::encode(transaction)]))? {
            // These say nothing of the transaction, and a wallet would take 0 for acceptance. The
            // node's words stay out of the log, since they can quote the transaction.
            Err(RpcError { code, .. }) if code == 0 || PROTOCOL_ERRORS.contains(&code) => {
                Err(failure(METHOD, format!("code {code}")))
            }
            verdict => Ok(verdict),
        }
    }
}

impl Source for Node {
    fn check_network(&mut self, network: Network) -> Result<()> {
        const METHOD: &str = "getblockhash";
        let actual = verdict(METHOD, self.0.network())?.map_err(|cause| {
            // A node that has just started refuses until it has the genesis block.
            let is_our_fault = REQUEST_ERRORS.contains(&cause.code);
            let kind = if is_our_fault { Error::Source } else { Error::NodeNotReady };
            kind(describe(METHOD, cause))
        })?;
        if actual == network {
            Ok(())
        } else {
            Err(Error::Config(format!("wrong network: the node is on {actual}, not {network}")))
        }
    }

    fn base(&mut self, network: Network, start_height: Option<u32>) -> Result<TreeState> {
        let ironwood = match network {
            Network::Main => MAIN_NETWORK.activation_height(NetworkUpgrade::Nu6_3),
            Network::Test => TEST_NETWORK.activation_height(NetworkUpgrade::Nu6_3),
            Network::Regtest => None,
        };
        let base = start_height.or(ironwood.map(u32::from)).unwrap_or(1).saturating_sub(1);
        let tip = self.tip_height()?;
        if base > tip {
            return Err(self.below(network, base + 1, tip));
        }
        TreeState::from_rpc(&self.call("z_gettreestate", json!([base.to_string()]))?)
            .map_err(Error::Source)
    }

    fn tip_height(&mut self) -> Result<u32> {
        self.call("getblockcount", json!([]))
    }

    fn marginal_fee(&mut self) -> Result<Option<u64>> {
        #[derive(Deserialize)]
        struct Fee {
            standard_fee: u64,
        }
        Ok(self.ask::<Fee>("getstandardfee", json!([]))?.ok().map(|fee| fee.standard_fee))
    }

    fn hash(&mut self, height: u32) -> Result<[u8; 32]> {
        parse_hash(&self.call::<String>("getblockhash", json!([height]))?)
            .ok_or_else(|| Error::Source("the node gave a malformed block hash".into()))
    }

    fn blocks(&mut self, heights: RangeInclusive<u32>) -> Result<Vec<Vec<u8>>> {
        const METHOD: &str = "getblock";
        let parameters: Vec<Value> = heights.map(|height| json!([height.to_string(), 0])).collect();
        let mut blocks = Vec::new();
        // A batch at a time, so that only one is ever held in hex.
        for parameters in parameters.chunks(ITEMS_PER_CALL) {
            for block in self.ask_each::<String>(METHOD, parameters)? {
                let block = hex::decode(block.map_err(|cause| failure(METHOD, cause))?);
                blocks.push(block.map_err(|_| failure(METHOD, "it gave a block that is not hex"))?);
            }
        }
        Ok(blocks)
    }
}
