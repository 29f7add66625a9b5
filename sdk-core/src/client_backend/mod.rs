//! Adds clues and change tags to the transactions of a wallet that is built on librustzcash's
//! `zcash_client_backend`. It needs the `client-backend` feature.
//!
//! 1. Wrap the wallet's change strategy in a [`ClueStrategy`], so that the fee and the padding allow for
//!    the clues. Propose as usual.
//! 2. Call [`create_pczt_with_clues`] in place of `create_pczt_from_proposal`.
//! 3. Prove, sign, and call `extract_and_store_transaction_from_pczt` as usual.
//!
//! The proposal cannot go through librustzcash's protobuf, which knows only the standard fee rules. An app
//! that passes proposals across an FFI must keep this one on the Rust side.
//!
//! This implements [Sending](zcash_omr_protocol::drafts::clue_carriers#sending) and [Change
//! tags](zcash_omr_protocol::drafts::clue_carriers#change-tags) of the draft on clue carriers.

mod dummies;
mod fees;

use std::convert::Infallible;

use dummies::{Dummies, Recorder};
pub use fees::{ClueFeeRule, ClueStrategy};
use pczt::Pczt;
use rand_core::CryptoRng;
use zcash_client_backend::{
    data_api::{
        Account, WalletCommitmentTrees, WalletRead, WalletWrite,
        error::Error as WalletError,
        wallet::{CreateErrT, create_pczt_from_proposal},
    },
    proposal::Proposal,
    util::Clock,
    wallet::OvkPolicy,
};
use zcash_primitives::transaction::{builder::BundlePadding, fees::FeeRule};
use zcash_protocol::consensus::{BlockHeight, Parameters};
use zeroize::Zeroizing;

use crate::{Error, attach_clues, carrier::change, error::error};

/// Why [`create_pczt_with_clues`] failed. The wallet's keys have signed nothing, and it has stored no
/// transaction.
#[derive(Debug, thiserror::Error)]
pub enum CreateError<E> {
    /// librustzcash could not read the account or build the PCZT.
    #[error("{0}")]
    Wallet(E),
    /// The clues could not be attached, or the change tagged.
    #[error(transparent)]
    Clues(#[from] Error),
}

/// The [`CreateError`] for a wallet database `Db`, a fee rule `Rule`, and the type `N` by which the
/// database refers to notes.
pub type CreateErrorOf<Db, Rule, N> =
    CreateError<CreateErrT<Db, Infallible, ClueFeeRule<Rule>, Infallible, N>>;

/// Builds a proposal's PCZT as `create_pczt_from_proposal` does, with a clue for each payment to an address
/// that has a clue key, and with its Ironwood change [tagged](crate::tag_change).
///
/// The proposal must have been made with a [`ClueStrategy`]. The arguments are those of
/// `create_pczt_from_proposal`, less the Orchard padding, which is the default.
///
/// Change is tagged whether or not there are clues, with the account's full viewing key from the database.
/// In two cases it has no tag, and only a scan finds it:
///
/// - It is not in Ironwood. librustzcash keeps the change of a send from the Orchard pool in that pool.
/// - `ovk_policy` is `OvkPolicy::Custom` with an `internal_ovk`. A tag would keep that key from reading the
///   change.
///
/// # Errors
///
/// Beside librustzcash's errors and those of [`attach_clues`], there are two:
///
/// - [`UnsupportedProposal`](crate::ErrorCode::UnsupportedProposal), if the proposal has several steps, as
///   one for a TEX address does. Send that payment by itself.
/// - [`UnsupportedBackend`](crate::ErrorCode::UnsupportedBackend), if librustzcash makes its dummy spends
///   in another way than the pinned versions do.
#[expect(clippy::too_many_arguments, reason = "they are upstream's")]
pub fn create_pczt_with_clues<Db, Rule, N>(
    wallet_db: &mut Db,
    params: &impl Parameters,
    clock: &impl Clock,
    rng: &mut impl CryptoRng,
    account_id: <Db as WalletRead>::AccountId,
    ovk_policy: OvkPolicy,
    proposal: &Proposal<ClueFeeRule<Rule>, N>,
    expiry_height: Option<BlockHeight>,
) -> Result<Pczt, CreateErrorOf<Db, Rule, N>>
where
    Db: WalletWrite + WalletCommitmentTrees,
    <Db as WalletRead>::AccountId: serde::Serialize,
    Rule: FeeRule,
{
    if proposal.steps().len() > 1 {
        return Err(CreateError::Clues(error!(
            UnsupportedProposal,
            "the proposal has several steps, as for a TEX address, and a PCZT holds one: send that payment apart"
        )));
    }
    let account = wallet_db.get_account(account_id);
    let account = account.map_err(|cause| CreateError::Wallet(WalletError::DataSource(cause)))?;
    let has_internal_ovk = matches!(ovk_policy, OvkPolicy::Custom { internal_ovk: Some(_), .. });
    let key = account.as_ref().and_then(|account| account.ufvk()?.orchard());
    let key = key.filter(|_| !has_internal_ovk);

    let mut recorder = Recorder::new(rng);
    let pczt = create_pczt_from_proposal(
        wallet_db,
        params,
        clock,
        &mut recorder,
        account_id,
        ovk_policy,
        proposal,
        expiry_height,
        BundlePadding::DEFAULT,
    );
    let (pczt, rule) = (pczt.map_err(CreateError::Wallet)?, proposal.fee_rule());
    let change = key.map(|key| change::change_actions(&pczt, key)).unwrap_or_default();
    if rule.clues() == 0 && change.is_empty() {
        return Ok(pczt);
    }
    let dummies = Dummies::find(&pczt, &recorder.into_draws())?;
    let mut open = dummies::reopen(pczt);
    if let Some(key) = key {
        open = change::tag_actions(open, &change, key)?;
    }
    let open = Zeroizing::new(open.serialize().map_err(dummies::unsupported)?);
    let mut recipients = fees::recipients(proposal.steps().first().transaction_request())?;
    recipients.extend_from_slice(&rule.clue_only);
    let attached = Zeroizing::new(attach_clues(&open, &recipients, &rule.options)?);
    Ok(dummies.finalise(Pczt::parse(&attached).map_err(dummies::unsupported)?, rng)?)
}
