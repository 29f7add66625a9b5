//! A finished transaction of the wallet's, the request that broadcasts it, and what a node's answer
//! to that request means.
//!
//! The draft's [Sending] has the rules, and [Light-wallet calls] has `SendTransaction`.
//!
//! [Sending]: zcash_omr_protocol::drafts::detector_protocol#sending
//! [Light-wallet calls]: zcash_omr_protocol::drafts::detector_protocol#light-wallet-calls

use std::fmt;

use zcash_omr_protocol::{
    display_hash,
    lightwalletd::{RawTransaction, SEND_TRANSACTION, SendResponse, grpc},
};
use zcash_protocol::TxId;
use zeroize::Zeroizing;

use super::{Operators, saved};
use crate::{Memo, Pool, Request, Result, error::error, http::post, text};

/// A node's words for a transaction that it has already, in Zebra and in zcashd.
const KNOWN: [&str; 6] = [
    "already exists in mempool",
    "committed to the best chain",
    "already in state",
    "txn-already-in-mempool",
    "txn-already-known",
    "already in block chain",
];
/// Zebra's words for one that it will not take. Its codes do not tell those from a busy node's, which
/// keeps the transaction and tries it again.
const REFUSED: [&str; 7] = [
    "did not pass consensus validation",
    "did not pass standard validation",
    "non-standard",
    "already spent some of its inputs",
    "nullifiers were revealed",
    "reached transaction expiry height",
    "evicted from the mempool",
];
/// JSON-RPC's codes for a transaction that cannot be read, and one that breaks a rule.
const REFUSED_CODES: [i32; 2] = [-22, -26];

/// One payment of a transaction that the account sent. `Debug` shows nothing of it.
#[derive(Clone, PartialEq, Eq)]
pub struct Recipient {
    /// The address as the user gave it. If the wallet recovered the payment from the chain, the
    /// address has only the receiver that was paid, and no clue key.
    pub address: String,
    /// The amount in zatoshis.
    pub amount: u64,
    /// The memo, if the payment has one.
    pub memo: Option<Memo>,
}

impl fmt::Debug for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Recipient(..)")
    }
}

/// A finished transaction, with what the wallet keeps of it. `zcash-omr-send` makes these. `Debug` shows
/// only its id.
#[derive(Clone, PartialEq, Eq)]
pub struct Outgoing {
    /// The id of the proposal that it carries out.
    pub proposal: [u8; 16],
    /// The transaction's id.
    pub txid: TxId,
    /// Its bytes, as a node takes them.
    pub raw: Vec<u8>,
    /// The height of the last block that can hold it.
    pub expiry_height: u32,
    /// The pool and nullifier of each of the account's notes that it spends.
    pub nullifiers: Vec<(Pool, [u8; 32])>,
    /// Its fee in zatoshis.
    pub fee: u64,
    /// The pool and value, in zatoshis, of each note that it gives to the account's internal
    /// address.
    pub change: Vec<(Pool, u64)>,
    /// Whom it pays.
    pub recipients: Vec<Recipient>,
}

impl Outgoing {
    /// Its id in hex, as explorers and nodes show it.
    pub fn display_txid(&self) -> String {
        display_hash(self.txid.as_ref())
    }

    /// Encodes it for another thread or WebAssembly module of the same release. The bytes are not
    /// encrypted, and their format may change, so do not store them.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        saved::transfer::encode_outgoing(self)
    }

    /// Reads what [`Self::to_bytes`] gave.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorCode::InvalidArgument) if the bytes cannot be read.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        saved::transfer::decode_outgoing(bytes)
            .ok_or_else(|| error!(InvalidArgument, "these are not the bytes of a sent transaction"))
    }

    /// The request that broadcasts it. Save the transaction with
    /// [`Wallet::add_outgoing`](super::Wallet::add_outgoing) first, and give the response to
    /// [`Self::check_response`].
    ///
    /// The request goes to the light-wallet server if there is one, so that the detector does not
    /// learn who sent the transaction.
    pub fn request(&self, operators: Operators) -> Request {
        let body = grpc::frame(&RawTransaction { data: self.raw.clone(), height: 0 });
        Request { server: operators.block_server(), ..post(SEND_TRANSACTION.into(), body, 0) }
    }

    /// Succeeds if the response to [`Self::request`] says that the node has the transaction,
    /// whether from this request or from before.
    ///
    /// # Errors
    ///
    /// Only [`TransactionRefused`](crate::ErrorCode::TransactionRefused) says that the node will
    /// not take it. Any other error is [transient](crate::Error::is_transient): the transaction may
    /// still be mined, so do not withdraw it.
    pub fn check_response(&self, operators: Operators, status: u16, body: &[u8]) -> Result<()> {
        let server = operators.block_server();
        let read = || -> Result<SendResponse> {
            self.request(operators).check(status, body)?;
            match grpc::split(body)?.0[..] {
                [message] => Ok(grpc::decode(message)?),
                _ => Err(error!(BadResponse, "it gave no verdict")),
            }
        };
        let SendResponse { error_code, error_message } = read().map_err(|cause| {
            if cause.is_transient() { cause } else { server.unavailable(&format!("({cause})")) }
        })?;
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| error_message.contains(phrase));
        let words = text::excerpt(&error_message, 300);
        if error_code == 0 || says(&KNOWN) {
            Ok(())
        } else if says(&REFUSED) || REFUSED_CODES.contains(&error_code) {
            Err(error!(TransactionRefused, "the node refused the transaction: {words}"))
        } else {
            Err(server.unavailable(&format!("(its node has not taken the transaction: {words})")))
        }
    }
}

impl fmt::Debug for Outgoing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Outgoing").field(&self.txid).finish_non_exhaustive()
    }
}
