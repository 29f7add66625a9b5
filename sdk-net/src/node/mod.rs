//! A client for a Zebra node's JSON-RPC.

mod access;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use access::Access;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};
use zcash_omr::Network;

use crate::endpoint::Response;
use crate::network_thread::NetworkThread;
use crate::{Error, Options, Result};

/// A 2 MB block in hex, with room to spare.
const MAX_REPLY_BYTES: usize = 16 << 20;
/// Zebra's own limit.
const MAX_BATCH_REPLY_BYTES: usize = 50 << 20;

#[derive(Deserialize)]
struct Reply<'a> {
    id: Option<usize>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    code: i32,
    message: String,
}

#[derive(Deserialize)]
struct Hex(#[serde(with = "hex")] Vec<u8>);

/// A client for the JSON-RPC of a Zebra node. Any number of threads may call it at once.
///
/// A wallet needs none to sync or to send. Use it to broadcast through a node of your own, or to read the
/// chain directly. For a hosted node, [`Options::rpc_header`] carries the API key.
///
/// A call that fails is not tried again. If the node answers with `Retry-After`, calls fail with
/// [`Error::NodeBusy`] and send nothing until that time has passed.
pub struct Node {
    access: Arc<Access>,
    network_thread: NetworkThread,
}

impl Node {
    /// The most calls that [`Self::call_each`] puts in one batch. That many full blocks stay under Zebra's
    /// limit on a reply.
    pub const BATCH_CALLS: usize = 12;

    /// A client for the node at `url`. `cookie_file` is the node's `.cookie`, if it asks for one.
    ///
    /// The URL may have a path, a query, and a user and a password in percent-encoding.
    pub fn new(url: &str, cookie_file: Option<PathBuf>) -> Result<Self> {
        Self::with_options(url, cookie_file, &Options::default())
    }

    /// Like [`Self::new`], with the timeout, proxy, certificates and header of `options`.
    pub fn with_options(
        url: &str,
        cookie_file: Option<PathBuf>,
        options: &Options,
    ) -> Result<Self> {
        let access = Arc::new(Access::new(url, cookie_file, options)?);
        Ok(Self { access, network_thread: NetworkThread::start()? })
    }

    /// Calls any method, with `params` as a JSON array. The node's own error comes back as
    /// [`Error::NodeRefused`].
    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        let response = self.post(request(0, method, &params), MAX_REPLY_BYTES)?;
        read_one(&self.access, method, &response)
    }

    /// Calls `method` once for each of `params`, in batches. An inner error is the node's
    /// [`Error::NodeRefused`] of that call.
    ///
    /// A node that turns a batch down gets its calls again one by one, so `method` must only read.
    pub fn call_each<T: DeserializeOwned>(
        &self,
        method: &str,
        params: &[Value],
    ) -> Result<Vec<Result<T>>> {
        let mut outcomes = Vec::with_capacity(params.len());
        for batch in params.chunks(Self::BATCH_CALLS) {
            let answers = match (batch.len() > 1).then(|| self.call_batch(method, batch)) {
                Some(Ok(answers)) => answers,
                Some(Err(error)) if error.is_transient() => return Err(error),
                _ => (batch.iter())
                    .map(|params| refusal_or_result(self.call(method, params.clone())))
                    .collect::<Result<_>>()?,
            };
            outcomes.extend(answers);
        }
        Ok(outcomes)
    }

    fn call_batch<T: DeserializeOwned>(
        &self,
        method: &str,
        params: &[Value],
    ) -> Result<Vec<Result<T>>> {
        let calls = params.iter().enumerate().map(|(id, params)| request(id, method, params));
        let response = self.post(calls.collect(), MAX_BATCH_REPLY_BYTES)?;
        let mut replies: Vec<Reply> =
            serde_json::from_slice(&response.body).map_err(|_| not_json_rpc(&response))?;
        replies.sort_by_key(|reply| reply.id);
        if !replies.iter().map(|reply| reply.id).eq((0..params.len()).map(Some)) {
            return Err(bad_answer("the node did not answer every call of a batch".into()));
        }
        let outcome = |reply: Reply| refusal_or_result(reply.outcome(&self.access, method));
        replies.into_iter().map(outcome).collect()
    }

    fn post(&self, json: Value, max_bytes: usize) -> Result<Response> {
        let (access, json) = (self.access.clone(), json.to_string());
        self.network_thread.wait_for(async move { access.post(json, max_bytes).await })
    }

    /// The node's network, going by the hash of its first block. The name that a node gives is not enough,
    /// since regtest calls itself `test`.
    pub fn network(&self) -> Result<Network> {
        match self.call::<String>("getblockhash", json!([0]))?.as_str() {
            "00040fe8ec8471911baa1db1266ea15dd06b4a8a5c453883c000b031973dce08" => Ok(Network::Main),
            "05a60a92d99d85997cce3b87616c089f6124d7342af37106edc76126334a2c38" => Ok(Network::Test),
            "029f11d80ef9765602235e1bc9727e3eb6ba20839319f761fee920d63401e327" => {
                Ok(Network::Regtest)
            }
            _ => Err(bad_answer("the node is on none of mainnet, testnet and regtest".into())),
        }
    }

    /// The height of the node's best block.
    pub fn tip_height(&self) -> Result<u32> {
        self.call("getblockcount", json!([]))
    }

    /// The block at `height`, in its consensus encoding.
    pub fn raw_block(&self, height: u32) -> Result<Vec<u8>> {
        Ok(self.call::<Hex>("getblock", json!([height.to_string(), 0]))?.0)
    }

    /// A pool's note commitment tree after the block at `height`, in the form that librustzcash's
    /// `read_commitment_tree` takes. `pool` is `sapling`, `orchard` or `ironwood`. There is no tree before
    /// the pool activates.
    pub fn raw_tree(&self, pool: &str, height: u32) -> Result<Option<Vec<u8>>> {
        const METHOD: &str = "z_gettreestate";
        let state: Value = self.call(METHOD, json!([height.to_string()]))?;
        let tree: Option<Hex> =
            parse(METHOD, &state[pool]["commitments"]["finalState"].to_string())?;
        Ok(tree.map(|tree| tree.0))
    }

    /// Hands a transaction, in its consensus encoding, to the node's mempool.
    pub fn broadcast(&self, transaction: &[u8]) -> Result<()> {
        self.network_thread.wait_for(self.broadcasting(transaction))
    }

    pub(crate) fn broadcasting(
        &self,
        transaction: &[u8],
    ) -> impl Future<Output = Result<()>> + use<> {
        const METHOD: &str = "sendrawtransaction";
        let json = request(0, METHOD, &json!([hex::encode(transaction)])).to_string();
        let access = self.access.clone();
        async move {
            let response = access.post(json, MAX_REPLY_BYTES).await?;
            read_one::<String>(&access, METHOD, &response).map(drop)
        }
    }
}

impl Reply<'_> {
    fn outcome<T: DeserializeOwned>(self, access: &Access, method: &str) -> Result<T> {
        match self.error {
            Some(Refusal { code, message }) => {
                Err(Error::NodeRefused { code, message: access.without_secrets(message) })
            }
            None => parse(method, self.result.map_or("null", RawValue::get)),
        }
    }
}

fn request(id: usize, method: &str, params: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

fn read_one<T: DeserializeOwned>(access: &Access, method: &str, response: &Response) -> Result<T> {
    match serde_json::from_slice::<Reply>(&response.body) {
        Ok(reply) if reply.id == Some(0) => reply.outcome(access, method),
        // An error without the call's id is a gateway's, and no verdict on the call.
        Ok(Reply { error: Some(Refusal { code, message }), .. }) => Err(bad_answer(format!(
            "the node did not take the request: {} (code {code})",
            access.without_secrets(message)
        ))),
        _ => Err(not_json_rpc(response)),
    }
}

/// Fails unless `outcome` is the node's own answer to a call.
fn refusal_or_result<T>(outcome: Result<T>) -> Result<Result<T>> {
    match outcome {
        Ok(_) | Err(Error::NodeRefused { .. }) => Ok(outcome),
        Err(failure) => Err(failure),
    }
}

fn not_json_rpc(response: &Response) -> Error {
    match response.status {
        200 => bad_answer("the node's answer (HTTP 200) is not JSON-RPC: check its URL".into()),
        status => Error::NodeBusy { status, retry_after: Duration::ZERO },
    }
}

fn parse<T: DeserializeOwned>(method: &str, json: &str) -> Result<T> {
    serde_json::from_str(json)
        .map_err(|_| bad_answer(format!("the node's answer to {method} has an unknown form")))
}

fn bad_answer(message: String) -> Error {
    zcash_omr::Error::new(zcash_omr::ErrorCode::BadResponse, message).into()
}
