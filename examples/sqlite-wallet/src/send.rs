//! Sending through `zcash_client_backend`, with clues and without.

use std::convert::Infallible;

use anyhow::{Context, Result, anyhow, ensure};
use pczt::Pczt;
use zcash_client_backend::data_api::WalletRead;
use zcash_client_backend::data_api::wallet::input_selection::{GreedyInputSelector, SpendPolicy};
use zcash_client_backend::data_api::wallet::{
    ConfirmationsPolicy, extract_and_store_transaction_from_pczt, propose_transfer,
};
use zcash_client_backend::fees::{
    ChangeStrategy, DustOutputPolicy, StandardFeeRule, standard::SingleOutputChangeStrategy,
};
use zcash_client_backend::{proposal::Proposal, util::SystemClock, wallet::OvkPolicy};
use zcash_client_sqlite::ReceivedNoteId;
use zcash_omr::client_backend::{ClueStrategy, CreateError, create_pczt_with_clues};
use zcash_omr::{AttachOptions, Carrier, PaymentRequest, RequestedPayment};
use zcash_omr_send::{SaplingParameters, prove, sign};
use zcash_primitives::transaction::Transaction;
use zcash_primitives::transaction::fees::{FeeRule, zip317::FeeError};
use zcash_proofs::prover::LocalTxProver;
use zcash_protocol::{PoolType, ShieldedPool};
use zip321::TransactionRequest;

use crate::store::{Db, Store};

/// The wallet's own choice of change and fees.
pub fn stock_strategy() -> SingleOutputChangeStrategy<Db> {
    SingleOutputChangeStrategy::new(
        StandardFeeRule::Zip317,
        None,
        ShieldedPool::Ironwood,
        DustOutputPolicy::default(),
    )
}

impl Store {
    /// Picks the notes, the change and the fee.
    pub fn propose<Strategy>(
        &mut self,
        strategy: &Strategy,
        request: TransactionRequest,
    ) -> Result<Proposal<Strategy::FeeRule, ReceivedNoteId>>
    where
        Strategy:
            ChangeStrategy<MetaSource = Db, Error = FeeError, FeeRule: FeeRule<Error = FeeError>>,
    {
        let proposal = propose_transfer::<_, _, _, _, Infallible>(
            &mut self.db,
            &self.consensus,
            self.account,
            &GreedyInputSelector::new(),
            strategy,
            request,
            // A wallet for real money waits for more.
            ConfirmationsPolicy::MIN,
            &SpendPolicy::default(),
            None,
            None,
        );
        proposal.map_err(|cause| anyhow!("{cause}"))
    }

    /// A PCZT whose payments only a scan finds. Its change is still tagged.
    pub fn pczt_without_clues(&mut self, request: &PaymentRequest) -> Result<Pczt> {
        let mut payments = request.payments().to_vec();
        for RequestedPayment { address, .. } in &mut payments {
            ensure!(
                !address.is_clue_only(),
                "a recipient's account is clue-only, and would miss a payment with no clue: choose a carrier"
            );
            *address = address.without_clue_key();
        }
        // With no clue key left, the carrier adds nothing.
        self.pczt_with_clues(
            &PaymentRequest::new(&payments)?,
            AttachOptions::new(Carrier::Shielded),
        )
    }

    /// A PCZT with clues and tagged change. To adopt the SDK, the wallet wrapped its strategy and replaced
    /// `create_pczt_from_proposal`.
    pub fn pczt_with_clues(
        &mut self,
        request: &PaymentRequest,
        options: AttachOptions,
    ) -> Result<Pczt> {
        let (strategy, request) = ClueStrategy::for_request(stock_strategy(), request, options)?;
        let proposal = self.propose(&strategy, request)?;
        let pczt = create_pczt_with_clues(
            &mut self.db,
            &self.consensus,
            &SystemClock,
            &mut rand::rng(),
            self.account,
            OvkPolicy::Sender,
            &proposal,
            None,
        );
        pczt.map_err(|error| match error {
            CreateError::Wallet(cause) => anyhow!("{cause}"),
            CreateError::Clues(error) => error.into(),
        })
    }

    /// Proves and signs either kind, and stores the transaction, which is then ready to broadcast.
    pub fn complete(&mut self, pczt: Pczt, seed: &[u8]) -> Result<Transaction> {
        let rng = &mut rand::rng();
        let pczt = pczt.serialize().map_err(|cause| anyhow!("cannot write the PCZT: {cause:?}"))?;
        let pczt = sign(&pczt, seed, self.consensus.network(), 0, rng)?;
        let pczt = prove(&pczt, &SaplingParameters::bundled(), rng)?;
        let pczt =
            Pczt::parse(&pczt).map_err(|cause| anyhow!("cannot read the PCZT: {cause:?}"))?;
        let sapling = pczt
            .has_data_in_pool(PoolType::SAPLING)
            .then(|| LocalTxProver::bundled().verifying_keys());
        let txid = extract_and_store_transaction_from_pczt::<_, ReceivedNoteId>(
            &mut self.db,
            &SystemClock,
            rng,
            pczt,
            sapling.as_ref().map(|(spend, output)| (spend, output)),
            None,
        );
        let txid = txid.map_err(|cause| anyhow!("cannot store the transaction: {cause}"))?;
        self.db.get_transaction(txid)?.context("the wallet did not store the transaction")
    }
}
