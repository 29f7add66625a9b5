//! Oblivious Message Retrieval for Zcash wallets.
//!
//! An address carries a small clue key, a sender attaches a clue to the payment, and an untrusted
//! detector finds the payment without learning that it did. This crate is the wallet's and the
//! sender's side. It does no I/O, reads no clock and starts no thread.
//!
//! - **Receive**: [`Keys::add_clue_key`], [`PaymentRequest::to_uri`].
//! - **Send**: [`PaymentRequest::parse`], [`Carrier::requirements`], [`attach_clues`].
//!   Wallets on `zcash_client_backend` have the `client_backend` module, behind a feature.
//! - **Sync**: [`Wallet`] yields requests and takes responses.
//! - **Spend**: [`Wallet::balance`], [`Wallet::history`], [`Wallet::spendable_notes`].
//! - **Look up names**, and **back up** what a seed cannot restore: the `directory` and `vault` modules,
//!   each behind a feature.
//!
//! **A payment sent without a clue is found only by trial decryption.** That is why a wallet
//! reports [`Wallet::detected_through`] a height, and [`Wallet::scanned_through`] another, and never
//! that it is synced.
//!
//! ```
//! use zcash_omr::{Keys, Network, PaymentRequest};
//!
//! let keys = Keys::from_seed(&[7; 32], Network::Test, 0)?;
//! let uri = format!("zcash:{}?amount=0.5", keys.address(0)?);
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
mod keys;
mod memo;
mod network;
mod note;
mod payment;
mod protocol;
mod record;
mod request;
mod retrieval;
mod spend;
mod text;
mod tree;
#[cfg(feature = "vault")]
pub mod vault;
mod wallet;

pub use address::Address;
pub use carrier::{
    AttachOptions, Carrier, PaidOutput, Requirements, TransactionShape, attach_clues,
    op_return_script,
};
pub use clue::ClueKey;
pub use error::{Error, ErrorCode, Result};
pub use keys::Keys;
pub use memo::Memo;
pub use network::Network;
pub use payment::Payment;
pub use protocol::http::Request;
pub use record::Pool;
pub use request::{PaymentRequest, RequestedPayment};
pub use wallet::{
    Balance, Digest, Event, EventKind, Gap, HistoryEntry, Phase, Progress, SpendableNote,
    SyncOptions, Wallet,
};

/// What the detector and the tests share with wallets. It may change in any release.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::{
        carrier::{
            rows::{Row, transaction_rows},
            shielded::encode as shielded_carrier,
        },
        protocol::{
            effects::Detail,
            messages::*,
            tables::*,
            wire::{checked, with_checksum},
            *,
        },
        record::Record,
        retrieval::{Detection, Fetch},
        spend::{Site, Spend},
        text::decode_text,
        wallet::saved::{decrypt as decrypt_state, encrypt as encrypt_state},
    };

    /// The note commitment trees.
    pub mod tree {
        pub use crate::tree::*;
    }

    /// The account's clue secret.
    pub fn clue_secret(keys: &crate::Keys) -> &omr::compact::ClueSecret {
        keys.clue_secret()
    }

    /// Trial-decrypts one record.
    pub fn decrypt(keys: &crate::Keys, record: &Record) -> Option<crate::Payment> {
        crate::decrypt::Decryptor::new(keys).decrypt(record).map(crate::Payment)
    }
}
