//! The wallet's part in a send, which needs no prover. An `outgoing` is a [`zcash_omr::Outgoing`] as bytes.

use serde::Serialize;
use zcash_omr::Outgoing;
use zeroize::Zeroizing;

use super::Wallet;
use crate::{Failure, Result, http::RequestHead, json};

/// How to broadcast a transaction.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Broadcast {
    txid: String,
    /// `takeBytes` gives its body.
    request: RequestHead,
}

impl Wallet {
    /// The [`zcash_omr::Funds`] as bytes, which hold the viewing keys.
    pub fn funds(&self) -> Result<Zeroizing<Vec<u8>>> {
        Ok(self.core.funds()?.to_bytes())
    }

    /// The outgoing transaction of the proposal with this id, unless it expired or was withdrawn.
    pub fn sent_for(&self, proposal_id: &str) -> Result<Option<Vec<u8>>> {
        let mut id = [0; 16];
        hex::decode_to_slice(proposal_id, &mut id)
            .map_err(|_| Failure::argument("proposal must be the object that propose gave"))?;
        Ok(self.core.sent_for(&id).map(|outgoing| outgoing.to_bytes().to_vec()))
    }

    /// Locks its notes, and gives the `SaveHead` to write before it is broadcast.
    pub fn add_outgoing(&mut self, outgoing: &[u8], now: u32) -> Result<String> {
        let save = self.core.add_outgoing(&Outgoing::from_bytes(outgoing)?, now.into())?;
        Ok(json::write(&self.hold(save)))
    }

    /// Frees its notes, and gives the `SaveHead` to write.
    pub fn withdraw(&mut self, outgoing: &[u8]) -> Result<String> {
        let save = self.core.withdraw(&Outgoing::from_bytes(outgoing)?.txid);
        Ok(json::write(&self.hold(save)))
    }

    /// Its `Broadcast`.
    pub fn broadcast(&mut self, outgoing: &[u8]) -> Result<String> {
        let outgoing = Outgoing::from_bytes(outgoing)?;
        let request = outgoing.request(self.operators);
        let broadcast = Broadcast { txid: outgoing.display_txid(), request: (&request).into() };
        self.bytes = request.body;
        Ok(json::write(&broadcast))
    }

    /// Fails unless this response to its broadcast says that the node has it.
    pub fn check_broadcast(&self, outgoing: &[u8], status: u16, body: &[u8]) -> Result<()> {
        Ok(Outgoing::from_bytes(outgoing)?.check_response(self.operators, status, body)?)
    }
}
