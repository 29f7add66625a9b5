//! Oblivious Message Retrieval for Zcash wallets.
//!
//! An address carries a small clue key, a sender attaches a clue to the payment, and an untrusted
//! detector finds the payment without learning that it did. This crate is the wallet's and the
//! sender's side. It does no I/O, reads no clock and starts no thread.
//!
//! - **Receive**: [`Keys::default_address`], [`Keys::add_clue_key`], [`PaymentRequest::to_uri`].
//! - **Send**: [`PaymentRequest::parse`], [`Carrier::requirements`], [`attach_clues`], [`tag_change`].
//!   Wallets on `zcash_client_backend` have the `client_backend` module, behind a feature.
//! - **Sync**: [`Wallet`] yields requests and takes responses. The `zcash-omr-net` crate carries them.
//! - **Spend**: [`Wallet::balance`], [`Wallet::history`], [`Wallet::funds`]. The `zcash-omr-send` crate
//!   builds, signs and proves.
//! - **Look up names**, and **back up** what a seed cannot restore: the `directory` and `vault` modules,
//!   each behind a feature.
//!
//! A **preview** makes payments with clues, and tagged change, spendable within seconds. Every payment,
//! with a clue or without, is found by the scan that follows, which makes the balance final. An account that
//! can be paid only with clues needs no long scan: see [`Keys::clue_only`].
//!
//! ```
//! use zcash_omr::{Keys, Network, PaymentRequest};
//!
//! let keys = Keys::from_seed(&[7; 32], Network::Test, 0)?;
//! let uri = format!("zcash:{}?amount=0.5", keys.default_address()?);
//!
//! let request = PaymentRequest::parse(&uri)?;
//! assert!(request.payments()[0].address.clue_key().is_some());
//! # Ok::<(), zcash_omr::Error>(())
//! ```

mod address;
mod carrier;
#[cfg(feature = "client-backend")]
pub mod client_backend;
mod clue;
mod decrypt;
#[cfg(feature = "directory")]
pub mod directory;
mod error;
mod expiry;
mod http;
mod keys;
mod memo;
mod network;
mod note;
mod payment;
#[cfg(feature = "phrase")]
mod phrase;
mod receivers;
#[cfg(test)]
mod reference_tests;
mod request;
mod seed;
mod tag;
mod text;
#[cfg(feature = "vault")]
pub mod vault;
mod wallet;

pub use address::{Address, AddressKind};
pub use carrier::{
    AttachOptions, Carrier, PaidOutput, Requirements, TransactionShape, attach_clues,
    op_return_script, tag_change,
};
pub use clue::ClueKey;
pub use error::{Error, ErrorCode, Result};
pub use expiry::Expiry;
pub use http::{Request, Server};
pub use keys::{Keys, Origin, ViewingKeyKind};
pub use memo::Memo;
pub use network::Network;
pub use payment::Payment;
#[cfg(feature = "phrase")]
pub use phrase::{new_phrase, seed_from_phrase};
pub use request::{PaymentRequest, RequestedPayment};
pub use seed::check_seed;
pub use wallet::{
    Balance, Birthday, Confirmations, Digest, Event, EventKind, Funds, Gap, HistoryEntry, Job,
    Operators, Outgoing, Part, Phase, Progress, Recipient, Save, SpendableNote, Step, SyncOptions,
    TransactionStatus, Wallet,
};
pub use zcash_omr_protocol::Pool;
pub use zcash_protocol::TxId;
