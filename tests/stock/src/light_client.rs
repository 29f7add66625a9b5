//! A gRPC client of a light-wallet server on loopback, with librustzcash's messages.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use tokio::runtime::{self, Runtime};
use zcash_client_backend::data_api::chain::ChainState;
use zcash_client_backend::proto::compact_formats::{CompactBlock, CompactTx};
use zcash_client_backend::proto::service::{
    BlockId, BlockRange, ChainSpec, GetMempoolTxRequest, RawTransaction, SendResponse, TreeState,
};
use zcash_omr_protocol::lightwalletd::{Message, SERVICE, grpc};

/// A connection to one server.
pub struct LightClient {
    url: String,
    client: Client<HttpConnector, Full<Bytes>>,
    runtime: Runtime,
}

fn at(height: u32) -> BlockId {
    BlockId { height: height.into(), hash: Vec::new() }
}

impl LightClient {
    /// Makes no request.
    pub fn new(url: &str) -> Result<Self> {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        Ok(Self {
            url: url.to_owned(),
            client: Client::builder(TokioExecutor::new()).http2_only(true).build(connector),
            runtime: runtime::Builder::new_current_thread().enable_all().build()?,
        })
    }

    pub(crate) fn tip_height(&self) -> Result<u32> {
        Ok(self.unary::<BlockId>("GetLatestBlock", &ChainSpec {})?.height.try_into()?)
    }

    pub(crate) fn chain_state(&self, height: u32) -> Result<ChainState> {
        Ok(self.unary::<TreeState>("GetTreeState", &at(height))?.to_chain_state()?)
    }

    /// The compact blocks from `first` to `last`, in one call.
    pub fn blocks(&self, first: u32, last: u32) -> Result<Vec<CompactBlock>> {
        let range =
            BlockRange { start: Some(at(first)), end: Some(at(last)), ..Default::default() };
        self.call("GetBlockRange", &range)
    }

    /// All of its mempool.
    pub fn mempool(&self) -> Result<Vec<CompactTx>> {
        self.call("GetMempoolTx", &GetMempoolTxRequest::default())
    }

    /// Its node's verdict on a transaction.
    pub fn send(&self, transaction: &[u8]) -> Result<SendResponse> {
        self.unary("SendTransaction", &RawTransaction { data: transaction.to_vec(), height: 0 })
    }

    fn unary<M: Message + Default>(&self, method: &str, argument: &impl Message) -> Result<M> {
        self.call(method, argument)?.pop().with_context(|| format!("{method} gave no message"))
    }

    fn call<M: Message + Default>(&self, method: &str, argument: &impl Message) -> Result<Vec<M>> {
        let request = hyper::Request::post(format!("{}{SERVICE}{method}", self.url))
            .header("content-type", grpc::CONTENT_TYPE)
            .header("te", "trailers")
            .body(Full::from(grpc::frame(argument)))?;
        let (head, body) = self.runtime.block_on(async {
            let (head, body) = self.client.request(request).await?.into_parts();
            anyhow::Ok((head, body.collect().await?))
        })?;
        // A call that fails at once has its status in the headers.
        let outcome = body.trailers().unwrap_or(&head.headers);
        let succeeded = outcome.get("grpc-status").is_some_and(|code| code == "0");
        ensure!(succeeded, "{method} failed: {outcome:?}");
        let body = body.to_bytes();
        let (messages, _) = grpc::split(&body)?;
        messages.into_iter().map(|message| Ok(M::decode(message)?)).collect()
    }
}
