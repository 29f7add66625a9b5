//! Proposes, builds, signs and proves Zcash transactions that carry `zcash-omr` clues.
//!
//! Most apps should call `OpenWallet::send` in `zcash-omr-net`, which runs all of these steps and then
//! saves and broadcasts. Use this crate to run them yourself. Like [`zcash_omr`], it does no I/O and reads
//! no clock.
//!
//! # The steps
//!
//! 1. [`Proposal::new`] selects notes, and works out the fee and what the transaction will show to
//!    everyone. The user agrees to those terms.
//! 2. [`Proposal::to_pczt`] builds the transaction with its clues, as a PCZT (partially created Zcash
//!    transaction). That is the standard form of one that still lacks signatures or proofs.
//! 3. [`sign()`] adds the signatures. Only this step needs the seed.
//! 4. [`prove()`] adds the proofs. Only this step is slow.
//! 5. [`extract()`] verifies both, and gives the finished transaction.
//!
//! The PCZT passes between the steps as bytes, so they can run on different threads or devices.
//!
//! ```no_run
//! use zcash_omr::{Address, Outgoing, Result, Wallet};
//! use zcash_omr_send::{Pay, Proposal, ProposeOptions, SaplingParameters, extract, prove, sign};
//!
//! fn pay(wallet: &Wallet, seed: &[u8], to: Address, now: u64) -> Result<Outgoing> {
//!     let (funds, rng) = (wallet.funds()?, &mut rand::rng());
//!     let pays = [Pay::new(to, 50_000)];
//!     let proposal = Proposal::new(&funds, &pays, &ProposeOptions::default(), now, rng)?;
//!     println!("The fee is {}. Everyone will see {:?}", proposal.fee(), proposal.reveals());
//!
//!     let pczt = proposal.to_pczt(&funds, now, rng)?;
//!     let pczt = sign(&pczt, seed, funds.keys.network(), 0, rng)?;
//!     let pczt = prove(&pczt, &SaplingParameters::none(), rng)?;
//!     extract(&pczt, &funds.keys, rng)
//! }
//! ```
//!
//! Give the result to [`Wallet::add_outgoing`](zcash_omr::Wallet::add_outgoing), and **save the wallet
//! before you broadcast**. Otherwise a crash could make it pay twice.
//!
//! # Hardware signers
//!
//! A device can take the place of [`sign()`]. If its reply lacks fields, [`combine`] puts them back from
//! the copy that you exported, which [`pczt_txid`] helps to find. Then [`check_signed`] tells whether the
//! reply is sound, before any time goes into proving it.
//!
//! # Features
//!
//! With neither of these, the crate builds for `wasm32-unknown-unknown`.
//!
//! - `multicore` proves on all cores.
//! - `bundled-sapling` adds [`SaplingParameters::bundled`], and makes a program 51 MB larger.

/// A [`zcash_omr::Error`] with the named code and a formatted message.
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        zcash_omr::Error::new(zcash_omr::ErrorCode::$code, format!($($message)+))
    };
}

mod build;
mod consensus;
mod extract;
mod order;
mod parameters;
mod pay;
mod pczt_bytes;
mod plan;
mod proposal;
mod prove;
mod receiver;
mod record;
mod reveal;
mod select;
mod sign;

pub use consensus::Consensus;
pub use extract::{check_signed, extract};
pub use parameters::{SaplingNeeds, SaplingParameters};
pub use pay::{Amount, Pay, ProposeOptions};
pub use pczt_bytes::{combine, pczt_txid};
pub use proposal::Proposal;
pub use prove::{prepare_prover, prove, sapling_needs};
pub use reveal::Reveal;
pub use sign::sign;
