//! Proposes, builds, signs and proves Zcash transactions that carry `zcash-omr` clues.
//!
//! Like `zcash-omr`, this crate does no I/O and reads no clock. Each step takes bytes and gives bytes, so
//! the steps can run on different threads or devices.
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
//! Give the result to [`Wallet::add_outgoing`](zcash_omr::Wallet::add_outgoing), and save the wallet before
//! broadcasting it. `zcash-omr-net` does all of this in one call.
//!
//! Only [`sign`] needs the seed. A hardware signer takes its place, and [`combine`] takes its reply.
//!
//! # Features
//!
//! - `multicore` proves on all cores.
//! - `bundled-sapling` adds `SaplingParameters::bundled`, and 51 MB.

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
