//! A Zebra node's JSON-RPC interface.

use std::{fmt::Display, fs, ops::RangeInclusive, path::PathBuf, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use zcash_omr::Network;
use zcash_omr_protocol::{display_hash, parse_hash};
use zcash_protocol::consensus::{MAIN_NETWORK, NetworkUpgrade, Parameters, TEST_NETWORK};
use zeroize::Zeroizing;

use super::{Source, TreeState};
use crate::error::{Error, Result};

/// Regtest nodes call their chain "test", so networks are told apart by their first block.
const MAIN_GENESIS: &str = "00040fe8ec8471911baa1db1266ea15dd06b4a8a5c453883c000b031973dce08";
const TEST_GENESIS: &str = "05a60a92d99d85997cce3b87616c089f6124d7342af37106edc76126334a2c38";
/// Zebra's limit on a reply, which this many full blocks, or transactions as large, stay under in hex.
const MAX_REPLY_BYTES: u64 = 50 << 20;
pub(crate) const ITEMS_PER_CALL: usize = 12;
/// JSON-RPC's own errors, such as an unknown method or a busy server.
const PROTOCOL_ERRORS: RangeInclusive<i32> = -32768..=-32000;

#[derive(Deserialize)]
struct Reply<T> {
    id: usize,
    result: Option<T>,
    error: Option<RpcError>,
}

/// An error that the node itself answered with.
#[derive(Deserialize, thiserror::Error, Debug)]
#[error("{message} (code {code})")]
pub(crate) struct RpcError {
    pub(crate) code: i32,
    pub(crate) message: String,
}

/// What the node made of one call.
pub(crate) type Verdict<T> = std::result::Result<T, RpcError>;

fn failure(method: &str, cause: impl Display) -> Error {
    Error::Source(format!("the node failed at {method}: {cause}"))
}

pub(crate) struct Node {
    agent: ureq::Agent,
    url: String,
    cookie_file: Option<PathBuf>,
}

impl Node {
    pub(super) fn new(url: &str, cookie_file: Option<PathBuf>, timeout: Duration) -> Result<Self> {
        if !url.starts_with("http://") && !url.starts_with("https://") {
            return Err(Error::Config("the node's URL must start with http:// or https://".into()));
        }
        let agent = ureq::Agent::config_builder()
            .timeout_global(Some(timeout))
            .max_redirects(0)
            .build()
            .into();
        Ok(Self { agent, url: url.to_owned(), cookie_file })
    }

    /// Calls `method` once for each list of parameters, in one batch.
    fn ask_each<T: DeserializeOwned>(
        &self,
        method: &str,
        parameters: &[Value],
    ) -> Result<Vec<Verdict<T>>> {
        let failed = |cause: String| failure(method, cause);
        let mut request = self.agent.post(&self.url);
        // A node writes a new cookie when it restarts, and drops connections with the old one.
        if let Some(path) = &self.cookie_file {
            let cookie = fs::read_to_string(path)
                .map_err(|cause| failed(format!("{}: {cause}", path.display())))?;
            request = request.header(
                "Authorization",
                format!("Basic {}", BASE64_STANDARD.encode(Zeroizing::new(cookie).trim())),
            );
        }
        let call = |(id, params)| json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        let calls: Vec<Value> = parameters.iter().enumerate().map(call).collect();
        let mut response = request.send_json(calls).map_err(|cause| {
            failed(format!("{cause} (is it running, and is the cookie file right?)"))
        })?;
        let body = response
            .body_mut()
            .with_config()
            .limit(MAX_REPLY_BYTES)
            .read_to_vec()
            .map_err(|cause| failed(cause.to_string()))?;
        let mut replies: Vec<Reply<T>> = serde_json::from_slice(&body)
            .map_err(|_| failed("its reply is not the JSON-RPC of Zebra".into()))?;
        replies.sort_by_key(|reply| reply.id);
        if !replies.iter().map(|reply| reply.id).eq(0..parameters.len()) {
            return Err(failed("it did not answer every call".into()));
        }
        let verdict = |reply: Reply<T>| match (reply.result, reply.error) {
            (Some(result), _) => Ok(Ok(result)),
            (None, Some(error)) => Ok(Err(error)),
            (None, None) => Err(failed("its reply is empty".into())),
        };
        replies.into_iter().map(verdict).collect()
    }

    fn ask<T: DeserializeOwned>(&self, method: &str, parameters: Value) -> Result<Verdict<T>> {
        Ok(self.ask_each(method, &[parameters])?.remove(0))
    }

    /// [`Self::ask_each`], where any error of the node's is a failure.
    fn call_each<T: DeserializeOwned>(&self, method: &str, parameters: &[Value]) -> Result<Vec<T>> {
        let verdicts = self.ask_each(method, parameters)?.into_iter();
        verdicts.map(|verdict| verdict.map_err(|cause| failure(method, cause))).collect()
    }

    fn call<T: DeserializeOwned>(&self, method: &str, parameters: Value) -> Result<T> {
        Ok(self.call_each(method, &[parameters])?.remove(0))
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
        let actual = match self.call::<String>("getblockhash", json!([0]))?.as_str() {
            MAIN_GENESIS => Network::Main,
            TEST_GENESIS => Network::Test,
            _ => Network::Regtest,
        };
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
            return Err(Error::Config(format!(
                "the start height {} is past the node's tip, {tip}",
                base + 1
            )));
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
        let parameters: Vec<Value> = heights.map(|height| json!([height.to_string(), 0])).collect();
        let mut blocks = Vec::new();
        for parameters in parameters.chunks(ITEMS_PER_CALL) {
            for block in self.call_each::<String>("getblock", parameters)? {
                blocks.push(
                    hex::decode(block).map_err(|_| {
                        Error::Source("the node gave a block that is not hex".into())
                    })?,
                );
            }
        }
        Ok(blocks)
    }
}
