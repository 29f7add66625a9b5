//! Makes a wallet's proposal pay for its clues, and leave room for them.
//!
//! The wallet's own change strategy is shown a transaction that already has the outputs which will carry
//! the clues, so its policies on change and dust hold as they are.
//!
//! This implements [Fees](zcash_omr_protocol::drafts::clue_carriers#fees) of the draft on clue carriers.

use std::{collections::HashMap, convert::Infallible, sync::LazyLock};

use orchard::bundle::BundleVersion;
use zcash_address::{
    ConversionError, TryFromAddress,
    unified::{self, Container, Receiver},
};
use zcash_client_backend::{
    data_api::{anchor_retention::PoolMigrationParams, wallet::TargetHeight},
    fees::{
        ChangeError, ChangeStrategy, ChangeValue, DummyOutputCounts, EphemeralBalance, MetaSource,
        TransactionBalance,
        orchard::{BundleView, OutputView as _},
        sapling,
    },
};
use zcash_primitives::transaction::fees::{
    FeeRule,
    transparent::{InputSize, InputView, OutputView},
};
use zcash_protocol::{
    PoolType,
    consensus::{BlockHeight, NetworkType, Parameters},
    value::Zatoshis,
};
use zcash_transparent::address::Script;
use zip321::TransactionRequest;

use crate::{
    Address, AttachOptions, Carrier, PaymentRequest, RequestedPayment, Result, TransactionShape,
    carrier::{attach, cost},
    error::error,
};

/// The addresses of a request's payments.
pub(super) fn recipients(request: &TransactionRequest) -> Result<Vec<Address>> {
    request
        .payments()
        .values()
        .map(|payment| payment.recipient_address().encode().parse())
        .collect()
}

/// The shielded receiver that the wallet pays, if the address has one.
fn receiver(address: &Address) -> Option<Receiver> {
    address.receiving_address().upstream().clone().convert::<Shielded>().ok()?.0
}

struct Shielded(Option<Receiver>);

impl TryFromAddress for Shielded {
    type Error = Infallible;

    fn try_from_sapling(
        _: NetworkType,
        raw: [u8; 43],
    ) -> std::result::Result<Self, ConversionError<Infallible>> {
        Ok(Self(Some(Receiver::Sapling(raw))))
    }

    fn try_from_unified(
        _: NetworkType,
        address: unified::Address,
    ) -> std::result::Result<Self, ConversionError<Infallible>> {
        // They come in order of preference.
        let mut receivers = address.items().into_iter();
        Ok(Self(receivers.find(|item| matches!(item, Receiver::Orchard(_) | Receiver::Sapling(_)))))
    }
}

/// The fee rule of a proposal that was made with a [`ClueStrategy`]. You do not make one yourself.
///
/// It is the wallet's own rule, which also charges for an OP_RETURN carrier. It takes the choice of carrier
/// from the strategy to [`create_pczt_with_clues`](super::create_pczt_with_clues).
#[derive(Clone, Debug)]
pub struct ClueFeeRule<Rule> {
    inner: Rule,
    pub(super) options: AttachOptions,
    /// The clue-only recipients. The proposal has only their receiving addresses.
    pub(super) clue_only: Vec<Address>,
    clues: usize,
    /// The size of the OP_RETURN output, which is added after the builder has run.
    output_bytes: Option<usize>,
}

impl<Rule> ClueFeeRule<Rule> {
    /// How many clues and decoys the proposal pays for.
    pub fn clues(&self) -> usize {
        self.clues
    }
}

impl<Rule: FeeRule> FeeRule for ClueFeeRule<Rule> {
    type Error = Rule::Error;

    fn fee_required<P: Parameters>(
        &self,
        params: &P,
        target_height: BlockHeight,
        transparent_input_sizes: impl IntoIterator<Item = InputSize>,
        transparent_output_sizes: impl IntoIterator<Item = usize>,
        sapling_input_count: usize,
        sapling_output_count: usize,
        orchard_action_count: usize,
        ironwood_action_count: usize,
    ) -> std::result::Result<Zatoshis, Self::Error> {
        self.inner.fee_required(
            params,
            target_height,
            transparent_input_sizes,
            transparent_output_sizes.into_iter().chain(self.output_bytes),
            sapling_input_count,
            sapling_output_count,
            orchard_action_count,
            ironwood_action_count,
        )
    }
}

/// Wraps a wallet's change strategy, so that the proposal for one request pays for its clues and leaves
/// room for them.
///
/// Build that proposal only with [`create_pczt_with_clues`](super::create_pczt_with_clues). Any other way
/// pays for the clues and leaves them out.
///
/// [`Carrier::Shielded`] needs an Ironwood bundle. A transaction that has none, such as one from Sapling to
/// Sapling, gets it and its anchor through an Ironwood change output of no value, which costs one more
/// action. The account then needs an Orchard key.
pub struct ClueStrategy<Strategy: ChangeStrategy> {
    inner: Strategy,
    fee_rule: ClueFeeRule<Strategy::FeeRule>,
}

impl<Strategy: ChangeStrategy> ClueStrategy<Strategy> {
    /// Wraps `inner`, for proposing `request`. If no payment needs a clue, the fee and the padding stay as
    /// they were.
    ///
    /// # Errors
    ///
    /// - [`InvalidAddress`](crate::ErrorCode::InvalidAddress), if an address is clue-only. librustzcash
    ///   cannot read those, so use [`Self::for_request`].
    /// - The same, if two payments have one receiver with different clue keys. One of the addresses may be
    ///   forged, so pay them in separate transactions.
    /// - [`TooLarge`](crate::ErrorCode::TooLarge), if there are more clues than the carrier holds.
    pub fn new(
        inner: Strategy,
        request: &TransactionRequest,
        options: AttachOptions,
    ) -> Result<Self> {
        let recipients = recipients(request)?;
        if recipients.iter().any(Address::is_clue_only) {
            return Err(error!(
                InvalidAddress,
                "the request has a clue-only address, which librustzcash cannot read: use ClueStrategy::for_request"
            ));
        }
        Self::for_recipients(inner, recipients, options)
    }

    /// Like [`Self::new`], for a request that may have clue-only addresses. It also returns the request to
    /// propose, in which each of those is replaced by its [receiving address](Address::receiving_address).
    ///
    /// The owner of a receiving address misses a payment to it that has no clue. So propose that request
    /// only with this strategy. The wallet's database will record the receiving addresses too: never offer
    /// one to pay again.
    pub fn for_request(
        inner: Strategy,
        request: &PaymentRequest,
        options: AttachOptions,
    ) -> Result<(Self, TransactionRequest)> {
        let payments = request.payments();
        let upstream = payments.iter().map(RequestedPayment::to_upstream).collect::<Result<_>>()?;
        let upstream = TransactionRequest::new(upstream).map_err(crate::request::uri_error)?;
        let recipients = payments.iter().map(|payment| payment.address.clone()).collect();
        Ok((Self::for_recipients(inner, recipients, options)?, upstream))
    }

    fn for_recipients(
        inner: Strategy,
        recipients: Vec<Address>,
        options: AttachOptions,
    ) -> Result<Self> {
        let (receivers, mut keys) =
            (Vec::from_iter(recipients.iter().map(receiver)), HashMap::new());
        for ((to, receiver), number) in recipients.iter().zip(&receivers).zip(1..) {
            if let Some((receiver, key)) = receiver.as_ref().zip(to.clue_key())
                && *keys.entry(receiver).or_insert(key) != key
            {
                return Err(attach::two_keys(number));
            }
        }
        // A receiver may be listed both with and without its clue key. Each output to it gets a clue.
        let clues =
            receivers.iter().flatten().filter(|to| options.decoys || keys.contains_key(to)).count();
        let script_bytes =
            options.carrier.requirements(&TransactionShape::default(), clues)?.script_bytes;
        let output_bytes = (script_bytes > 0).then(|| cost::output_bytes(script_bytes));
        let clue_only = recipients.into_iter().filter(Address::is_clue_only).collect();
        let fee_rule = ClueFeeRule {
            inner: inner.fee_rule().clone(),
            options,
            clue_only,
            clues,
            output_bytes,
        };
        Ok(Self { inner, fee_rule })
    }
}

/// One of the wallet's transparent outputs, or the carrier with its size.
#[derive(Debug)]
enum Transparent<'a, Output> {
    Wallet(&'a Output),
    Carrier(usize),
}

impl<Output: OutputView> OutputView for Transparent<'_, Output> {
    fn value(&self) -> Zatoshis {
        if let Self::Wallet(output) = self { output.value() } else { Zatoshis::ZERO }
    }

    fn script_pubkey(&self) -> &Script {
        static UNKNOWN: LazyLock<Script> = LazyLock::new(Script::default);
        if let Self::Wallet(output) = self { output.script_pubkey() } else { &UNKNOWN }
    }

    fn serialized_size(&self) -> usize {
        match self {
            Self::Wallet(output) => output.serialized_size(),
            Self::Carrier(bytes) => *bytes,
        }
    }
}

/// An Ironwood bundle with further outputs of no value.
struct Padded<'a, Bundle> {
    bundle: &'a Bundle,
    outputs: Vec<Zatoshis>,
}

impl<N, Bundle: BundleView<N>> BundleView<N> for Padded<'_, Bundle> {
    type In = Bundle::In;
    type Out = Zatoshis;

    fn bundle_version(&self) -> BundleVersion {
        self.bundle.bundle_version()
    }

    fn inputs(&self) -> &[Self::In] {
        self.bundle.inputs()
    }

    fn outputs(&self) -> &[Zatoshis] {
        &self.outputs
    }
}

impl<Strategy: ChangeStrategy> ChangeStrategy for ClueStrategy<Strategy> {
    type FeeRule = ClueFeeRule<Strategy::FeeRule>;
    type Error = Strategy::Error;
    type MetaSource = Strategy::MetaSource;
    type AccountMetaT = Strategy::AccountMetaT;

    fn fee_rule(&self) -> &Self::FeeRule {
        &self.fee_rule
    }

    fn fetch_wallet_meta(
        &self,
        meta_source: &Self::MetaSource,
        account: <Self::MetaSource as MetaSource>::AccountId,
        target_height: TargetHeight,
        exclude: &[<Self::MetaSource as MetaSource>::NoteRef],
    ) -> std::result::Result<Self::AccountMetaT, <Self::MetaSource as MetaSource>::Error> {
        self.inner.fetch_wallet_meta(meta_source, account, target_height, exclude)
    }

    fn compute_balance<P: Parameters, N: Clone>(
        &self,
        params: &P,
        target_height: TargetHeight,
        anchor_height: BlockHeight,
        zip318: &PoolMigrationParams,
        transparent_inputs: &[impl InputView],
        transparent_outputs: &[impl OutputView],
        sapling: &impl sapling::BundleView<N>,
        orchard: &impl BundleView<N>,
        ironwood: &impl BundleView<N>,
        ephemeral_balance: Option<EphemeralBalance>,
        wallet_meta: &Self::AccountMetaT,
    ) -> std::result::Result<TransactionBalance, ChangeError<Self::Error, N>> {
        let carrier = self.fee_rule.output_bytes.map(Transparent::Carrier);
        let transparent: Vec<_> =
            transparent_outputs.iter().map(Transparent::Wallet).chain(carrier).collect();
        let balance_with = |extra: usize| {
            let outputs = ironwood.outputs().iter().map(|output| output.value());
            let outputs = outputs.chain(std::iter::repeat_n(Zatoshis::ZERO, extra)).collect();
            self.inner.compute_balance(
                params,
                target_height,
                anchor_height,
                zip318,
                transparent_inputs,
                &transparent,
                sapling,
                orchard,
                &Padded { bundle: ironwood, outputs },
                ephemeral_balance,
                wallet_meta,
            )
        };
        let carriers = if self.fee_rule.options.carrier == Carrier::Shielded {
            self.fee_rule.clues
        } else {
            0
        };
        let mut balance = balance_with(carriers)?;
        if carriers == 0 {
            return Ok(balance);
        }

        // The wallet looks up an anchor only for a pool that the proposal has a note in.
        let has_anchor = !ironwood.inputs().is_empty()
            || !ironwood.outputs().is_empty()
            || balance
                .proposed_change()
                .iter()
                .any(|change| change.output_pool() == PoolType::IRONWOOD);
        let placeholder = (!has_anchor).then(|| ChangeValue::ironwood(Zatoshis::ZERO, None));
        if placeholder.is_some() {
            balance = balance_with(carriers + 1)?;
        }
        let dummies = balance
            .dummy_outputs()
            .ok_or(ChangeError::BundleError("the change strategy does not state its padding"))?;
        let change = balance.proposed_change().iter().cloned().chain(placeholder).collect();
        let balance =
            TransactionBalance::new(change, balance.fee_required()).expect("the total is the same");
        Ok(balance.with_dummy_outputs(DummyOutputCounts::new(
            dummies.sapling(),
            dummies.orchard(),
            dummies.ironwood() + carriers,
        )))
    }
}
