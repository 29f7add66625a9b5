//! A client for a Zebra node's JSON-RPC.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use zcash_omr::Network;

use crate::endpoint::{Endpoint, basic_credentials};
use crate::network_thread::NetworkThread;
use crate::{Error, Options, Result, secrets};

/// A 2 MB block in hex, with room to spare.
const MAX_REPLY_BYTES: usize = 16 << 20;

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    result: Value,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    code: i32,
    message: String,
}

#[derive(Deserialize)]
struct Hex(#[serde(with = "hex")] Vec<u8>);

/// A Zebra node. No call is tried twice.
pub struct Node {
    endpoint: Arc<Endpoint>,
    cookie_file: Option<PathBuf>,
    network_thread: NetworkThread,
}

impl Node {
    /// A client for the node at `url`. `cookie_file` is the node's `.cookie`, if it asks for one.
    pub fn new(url: &str, cookie_file: Option<PathBuf>) -> Result<Self> {
        Self::with_options(url, cookie_file, &Options::default())
    }

    /// Like [`Self::new`], with the timeout, proxy and certificates of `options`.
    pub fn with_options(
        url: &str,
        cookie_file: Option<PathBuf>,
        options: &Options,
    ) -> Result<Self> {
        let endpoint = Arc::new(Endpoint::of_node(url, options)?);
        Ok(Self { endpoint, cookie_file, network_thread: NetworkThread::start()? })
    }

    /// Calls any method. The node's own error comes back as [`Error::NodeRefused`].
    pub fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        parse(method, self.network_thread.wait_for(self.calling(method, params))?)
    }

    fn calling(&self, method: &str, params: Value) -> impl Future<Output = Result<Value>> + use<> {
        // Read for each call, since the node writes a new cookie whenever it starts.
        let cookie = (self.cookie_file.as_ref())
            .map(|path| basic_credentials(secrets::read_text("cookie file", path)?.trim()));
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let endpoint = self.endpoint.clone();
        async move {
            let posting =
                endpoint.post_json(call.to_string(), cookie.transpose()?, MAX_REPLY_BYTES);
            let response = posting.await.map_err(Error::NodeUnreachable)?;
            let reply: Reply = serde_json::from_slice(&response.body).map_err(|_| {
                bad_answer(format!("the node's answer (HTTP {}) is not JSON-RPC", response.status))
            })?;
            match reply.error {
                Some(Refusal { code, message }) => Err(Error::NodeRefused { code, message }),
                None => Ok(reply.result),
            }
        }
    }

    /// The node's network, by its first block. Its own name for it does not do: on regtest that is `test`.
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

    /// The tree of the pool with this name after the block at `height`, for librustzcash's
    /// `read_commitment_tree`. There is none before the pool activates.
    pub fn raw_tree(&self, pool: &str, height: u32) -> Result<Option<Vec<u8>>> {
        const METHOD: &str = "z_gettreestate";
        let state: Value = self.call(METHOD, json!([height.to_string()]))?;
        let tree: Option<Hex> = parse(METHOD, state[pool]["commitments"]["finalState"].clone())?;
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
        let calling = self.calling(METHOD, json!([hex::encode(transaction)]));
        async { parse::<String>(METHOD, calling.await?).map(drop) }
    }
}

fn parse<T: DeserializeOwned>(method: &str, result: Value) -> Result<T> {
    serde_json::from_value(result)
        .map_err(|_| bad_answer(format!("the node's answer to {method} has an unknown form")))
}

fn bad_answer(message: String) -> Error {
    zcash_omr::Error::new(zcash_omr::ErrorCode::BadResponse, message).into()
}
