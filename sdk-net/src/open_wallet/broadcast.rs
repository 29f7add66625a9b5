//! Hands a saved transaction to a server, or to a node.

use zcash_omr::Outgoing;
use zcash_omr_protocol::lightwalletd::{SendResponse, grpc};

use super::OpenWallet;
use crate::retry::Backoff;
use crate::{Cancel, Error, Result};

const HTTP_OK: u16 = 200;

impl<S> OpenWallet<S> {
    /// One try. A server that has the transaction already has taken it.
    pub(super) fn try_broadcast(&self, outgoing: &Outgoing, cancel: &Cancel) -> Result<()> {
        let (operators, thread) = (self.servers.operators, &self.servers.network_thread);
        let Some(node) = &self.node else {
            let request = outgoing.request(operators);
            let endpoint = self.servers.endpoint(request.server);
            let exchange = async move { endpoint.exchange(&request).await };
            let response = thread.wait_or_cancel(cancel, exchange)??;
            return Ok(outgoing.check_response(operators, response.status, &response.body)?);
        };
        let outcome = thread.wait_or_cancel(cancel, node.broadcasting(&outgoing.raw))?;
        let Err(Error::NodeRefused { code, message }) = outcome else { return outcome };
        // A light-wallet server passes on a node's words in this form, and the wallet knows what they mean.
        let answer = grpc::frame(&SendResponse { error_code: code, error_message: message });
        let body = [answer, grpc::trailers(grpc::code::OK, "")].concat();
        Ok(outgoing.check_response(operators, HTTP_OK, &body)?)
    }

    /// Goes on from a first try's `outcome`, for as long as the failure is transient and tries are left.
    pub(super) fn keep_trying(
        &self,
        outgoing: &Outgoing,
        mut outcome: Result<()>,
        cancel: &Cancel,
    ) -> Result<()> {
        let mut backoff = Backoff::new(self.servers.retries);
        while let Err(error) = &outcome
            && error.is_transient()
            && let Some(pause) = backoff.next_pause(error.retry_after())
        {
            let sleep = async move { tokio::time::sleep(pause).await };
            self.servers.network_thread.wait_or_cancel(cancel, sleep)?;
            outcome = self.try_broadcast(outgoing, cancel);
        }
        outcome
    }
}
