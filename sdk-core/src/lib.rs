//! A Zcash wallet that finds its payments through Oblivious Message Retrieval.
//!
//! Shielded payments are encrypted, so a light wallet has to try its keys on every output of the
//! chain before it can spend. Here an address carries a small **clue key**, and the sender uses it
//! to attach a **clue** to the payment. An untrusted server, the **detector**, tests every clue
//! under homomorphic encryption. The wallet learns which payments are its own, and the detector
//! does not.
//!
//! After a long absence, a sync starts with this **preview**, which makes payments with clues and
//! the wallet's own change spendable within seconds. Other wallets attach no clues, so the usual
//! **scan** of every block follows, finds every payment, and makes the balance final. An account
//! that can be paid only with clues needs no long scan: see [`Keys::clue_only`].
//!
//! **The format is experimental, and nothing has been audited.** The [ZIP
//! drafts](zcash_omr_protocol::drafts) specify it, and the [abstract of the detector
//! protocol](zcash_omr_protocol::drafts::detector_protocol#abstract) is a short account of a sync.
//!
//! # Which crate to use
//!
//! | Crate | Use it for |
//! |---|---|
//! | `zcash-omr`, this one | Keys, addresses, clues, and the [`Wallet`]. It does no I/O, reads no clock and starts no thread, so it also runs in WebAssembly |
//! | `zcash-omr-net` | Running a wallet against real servers, with its state in a file. **Most apps use it with this crate**, and start at its `OpenWallet`. Its `send` feature adds paying |
//! | `zcash-omr-send` | Proposing, building, signing and proving transactions, if you do your own I/O |
//! | [`zcash-omr-protocol`](zcash_omr_protocol) | The bytes that wallets and detectors exchange. An app does not need it |
//!
//! # Example
//!
//! A shop asks for half a ZEC, and the payer's wallet finds the clue key in the request.
//!
//! ```
//! use zcash_omr::{Keys, Network, PaymentRequest, RequestedPayment};
//!
//! // A real seed is secret, and comes from `seed_from_phrase`.
//! let keys = Keys::from_seed(&[7; 32], Network::Test, 0)?;
//! let mut payment = RequestedPayment::new(keys.default_address()?);
//! payment.amount = Some(50_000_000); // In zatoshis: a ZEC is 100 million.
//! let uri = PaymentRequest::new(&[payment])?.to_uri();
//!
//! // The payer scans the URI from a QR code.
//! let request = PaymentRequest::parse(&uri)?;
//! request.require_network(Network::Test)?;
//! assert!(request.payments()[0].address.clue_key().is_some());
//! # Ok::<(), zcash_omr::Error>(())
//! ```
//!
//! [`Wallet`] has an example of a sync.
//!
//! # Finding your way
//!
//! | To | See |
//! |---|---|
//! | Derive an account's keys | [`Keys::from_seed`], or [`Keys::from_viewing_key`] to watch it |
//! | Give out an address | [`Keys::default_address`], [`Keys::find_address`] |
//! | Add a clue key to an address that you already have | [`Keys::add_clue_key`] |
//! | Ask for a payment | [`PaymentRequest::new`], [`PaymentRequest::to_uri`] |
//! | Read an address or a URI that was pasted or scanned | [`PaymentRequest::parse`], [`Address`] |
//! | Open a wallet | [`Wallet::open`], [`Birthday`] |
//! | Sync and save it with your own I/O | [`Wallet::start_sync`], [`Wallet::poll`], [`Request`], [`Save`] |
//! | Show its funds | [`Wallet::balance`], [`Wallet::history`] |
//! | Act on each payment | [`Wallet::events`], [`Wallet::acknowledge`], [`Payment`] |
//! | Spend | [`Wallet::funds`] for `zcash-omr-send`, or [`Wallet::spendable_notes`] for your own builder |
//! | Add clues to transactions that you build yourself | [`Carrier::requirements`], [`attach_clues`], [`tag_change`] |
//! | Handle a failure | [`Error::code`], [`Error::is_transient`] |
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `phrase` | `new_phrase` and `seed_from_phrase`, for BIP 39 recovery phrases |
//! | `client-backend` | The `client_backend` module: clues for a wallet that sends through `zcash_client_backend`. It links C code, so it is not for WebAssembly |
//! | `directory` | The `directory` module: looking up an address by name, without showing the name |
//! | `vault` | The `vault` module: a private backup of what a seed cannot restore, such as contacts |
//! | `insecure` | Toy parameters that give their secrets away. For tests only |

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
#[cfg(test)]
mod sweep;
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
