//! The light-wallet calls that go through to the node: reading its mempool, and sending a transaction.
//!
//! Nothing here sees a client's address, and nothing of a transaction is logged or kept.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{Request, State},
    http::StatusCode,
};
use futures_util::stream;
use tokio::{
    sync::Mutex,
    time::{Instant, sleep_until},
};
use zcash_omr_protocol::lightwalletd::{
    MempoolRequest, RawTransaction, SendResponse, grpc::MAX_MESSAGE_BYTES,
};

use super::{
    App, Shared,
    caller::Caller,
    grpc::{Form, message},
    lightwalletd::Reply,
    pool::Pool,
    problem::Refusal,
    upload,
    work::blocking,
};
use crate::{
    Error,
    mempool::{Listing, Mempool},
    source::{Node, RpcError},
    usage::Client,
};

/// The node's rest between two reads of its mempool, unless blocks are polled for more often.
const MAX_REST: Duration = Duration::from_millis(250);
/// Room to exclude 1,900 transactions by their whole ids.
const MAX_EXCLUSION_BYTES: usize = 64 << 10;
/// Transactions that the node verifies for us at once.
const SENDING: usize = 16;

pub(super) struct Relay {
    node: Arc<Node>,
    rest: Duration,
    reader: Arc<Mutex<Reader>>,
    sending: Pool,
}

#[derive(Default)]
struct Reader {
    mempool: Mempool,
    last: Option<Reading>,
}

struct Reading {
    began: Instant,
    ended: Instant,
    outcome: Result<Listing, Refusal>,
}

impl Relay {
    pub(super) fn new(node: Node, poll_interval: Duration) -> Self {
        Self {
            node: Arc::new(node),
            rest: poll_interval.min(MAX_REST),
            reader: Arc::default(),
            sending: Pool::new(SENDING),
        }
    }

    fn of(app: &App) -> Result<&Self, Refusal> {
        app.relay.as_ref().ok_or_else(|| {
            let cause = "this detector reads blocks from a folder, and has no node";
            Refusal::new(StatusCode::NOT_IMPLEMENTED, "unimplemented", cause)
        })
    }

    /// The mempool, from a read that began after this call did. So it has whatever the node had accepted by
    /// then, through any server. All the calls that wait share one read.
    async fn listing(&self) -> Result<Listing, Refusal> {
        let asked = Instant::now();
        let mut reader = self.reader.clone().lock_owned().await;
        match &reader.last {
            Some(last) if last.began > asked => return last.outcome.clone(),
            Some(last) => sleep_until(last.ended + self.rest).await,
            None => {}
        }
        let node = self.node.clone();
        // The lock goes with the work, so a client that leaves wastes no read.
        blocking(move || {
            let began = Instant::now();
            let outcome = reader.mempool.refresh(&node).map_err(node_failed);
            reader.last = Some(Reading { began, ended: Instant::now(), outcome: outcome.clone() });
            Ok(outcome)
        })
        .await?
    }

    async fn send(&self, client: Client, transaction: Vec<u8>) -> Result<SendResponse, Refusal> {
        let turn = self.sending.take_for_good(client).ok_or_else(Refusal::busy)?;
        let node = self.node.clone();
        let verdict = blocking(move || {
            let _turn = turn;
            Ok(node.send(&transaction))
        });
        Ok(match verdict.await?.map_err(node_failed)? {
            Ok(txid) => SendResponse { error_code: 0, error_message: txid },
            Err(RpcError { code, message }) => {
                SendResponse { error_code: code, error_message: message }
            }
        })
    }
}

/// Logs the cause, which can name the operator's files and so is not for clients.
fn node_failed(error: Error) -> Refusal {
    tracing::warn!(%error, "cannot relay a call to the node");
    let cause = "the detector's node did not answer: try again later";
    Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "node_unavailable", cause)
}

pub(super) async fn get_mempool_tx(State(app): Shared, request: Request) -> Reply {
    let form = Form::of(&request);
    let _room = app.queue.reserve(&Caller::of(&request), MAX_EXCLUSION_BYTES)?;
    let body = upload::read(request, MAX_EXCLUSION_BYTES).await?;
    let listing = Relay::of(&app)?.listing().await?;
    // Only now, since many short suffixes take far more room once decoded.
    let MempoolRequest { exclude_txid_suffixes } = message(&body)?;
    Ok(form.streaming(stream::iter(listing.without(&exclude_txid_suffixes).map(Ok))))
}

/// The node's refusal is no failure of the call: as from Zebra's own server, it comes in the response.
pub(super) async fn send_transaction(State(app): Shared, request: Request) -> Reply {
    let form = Form::of(&request);
    let upload = app.queue.receive(request).await?;
    if upload.bytes.len() > MAX_MESSAGE_BYTES {
        let cause = format!("transaction too large: a call takes {MAX_MESSAGE_BYTES} bytes");
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", cause));
    }
    let RawTransaction { data, .. } = message(&upload.bytes)?;
    let client = upload.caller.client;
    // A node that hangs must not fill the queue that digests need.
    drop(upload);
    Ok(form.unary(&Relay::of(&app)?.send(client, data).await?))
}
