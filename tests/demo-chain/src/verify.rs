//! The checks that a transaction passes to enter the mempool.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use orchard::bundle::BundleVersion;
use sapling::circuit::{OutputVerifyingKey, SpendVerifyingKey};
use zcash_primitives::transaction::Transaction;
use zcash_primitives::transaction::fees::zip317::{GRACE_ACTIONS, P2PKH_STANDARD_OUTPUT_SIZE};
use zcash_proofs::prover::LocalTxProver;
use zcash_protocol::value::BalanceError;
use zcash_transparent::bundle::TxOut;

use crate::block::BRANCH;
use crate::ledger::{Ledger, expires_before, nullifiers};

/// The longest OP_RETURN script that a default node relays: 80 bytes of data and three of opcodes.
pub const DEFAULT_MAX_DATACARRIER_BYTES: usize = 83;
/// NU7's limit on shielded actions in a block.
pub(crate) const MAX_BLOCK_ACTIONS: usize = 330;
/// The ZIP 317 marginal fee that Zebra 7 asks for.
const MARGINAL_FEE: u64 = 1_000;
const OP_RETURN: u8 = 0x6A;

static IRONWOOD_KEY: LazyLock<orchard::circuit::VerifyingKey> = LazyLock::new(|| {
    orchard::circuit::VerifyingKey::build(BundleVersion::ironwood_v3().circuit_version())
});
static SAPLING_KEYS: LazyLock<(SpendVerifyingKey, OutputVerifyingKey)> =
    LazyLock::new(|| LocalTxProver::bundled().verifying_keys());

/// Why the chain refused a transaction.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It uses something that this chain does not have.
    #[error("the demo chain does not take {0}")]
    Unsupported(&'static str),
    /// It breaks the relay rules for OP_RETURN. The words are Zebra's.
    #[error("transaction is non-standard")]
    NonStandard,
    /// Its expiry height has passed.
    #[error("transaction has expired")]
    Expired,
    /// Its fee is below ZIP 317's.
    #[error("transaction pays less than the fee of {0} zatoshis")]
    Fee(u64),
    /// It spends from a tree that no block has.
    #[error("transaction has an unknown anchor")]
    UnknownAnchor,
    /// It spends a note again.
    #[error("transaction reveals a nullifier that is already in the chain or the mempool")]
    DoubleSpend,
    /// A proof or a signature is wrong.
    #[error("transaction has an invalid proof or signature")]
    Unauthorized,
}

/// The checks that need the chain, and the cheap ones that do not.
pub(crate) fn in_context(
    tx: &Transaction,
    ledger: &mut Ledger,
    max_datacarrier_bytes: usize,
) -> Result<(), Refusal> {
    form(tx)?;
    let mut scripts = (outputs(tx).iter())
        .map(|output| &output.script_pubkey().0.0)
        .filter(|script| script.first() == Some(&OP_RETURN));
    let too_long = (scripts.next()).is_some_and(|s| s.len() > max_datacarrier_bytes);
    if too_long || scripts.next().is_some() {
        return Err(Refusal::NonStandard);
    }
    if expires_before(tx, ledger.height() + 1) {
        return Err(Refusal::Expired);
    }
    fee(tx)?;

    let mut seen = BTreeSet::new();
    if nullifiers(tx).any(|nullifier| ledger.is_spent(&nullifier) || !seen.insert(nullifier)) {
        return Err(Refusal::DoubleSpend);
    }
    let mut spends = (tx.sapling_bundle().into_iter()).flat_map(|bundle| bundle.shielded_spends());
    let anchored = spends.all(|spend| {
        ledger.any_trees(|trees| trees.sapling.root().to_bytes() == spend.anchor().to_bytes())
    }) && tx.ironwood_bundle().is_none_or(|bundle| {
        ledger.any_trees(|trees| trees.ironwood.root().to_bytes() == bundle.anchor().to_bytes())
    });
    anchored.then_some(()).ok_or(Refusal::UnknownAnchor)
}

/// Verifies every proof and signature of a transaction that has passed [`in_context`].
pub(crate) fn authorization(tx: &Transaction) -> Result<(), Refusal> {
    // ZIP 244: with no transparent inputs, what is signed is the transaction's id.
    let sighash = *tx.txid().as_ref();
    let valid = tx.ironwood_bundle().is_none_or(|bundle| {
        let mut validator = orchard::bundle::BatchValidator::new(&IRONWOOD_KEY);
        validator.add_bundle(bundle, sighash).is_ok() && validator.validate(rand::rng())
    }) && tx.sapling_bundle().is_none_or(|bundle| {
        let (spend_key, output_key) = &*SAPLING_KEYS;
        let mut validator = sapling::BatchValidator::new();
        validator.check_bundle(bundle.clone(), sighash)
            && validator.validate(spend_key, output_key, rand::rng())
    });
    valid.then_some(()).ok_or(Refusal::Unauthorized)
}

/// The shielded actions that a transaction counts for.
pub(crate) fn shielded_actions(tx: &Transaction) -> usize {
    let sapling = tx
        .sapling_bundle()
        .map_or(0, |bundle| (bundle.shielded_spends().len()).max(bundle.shielded_outputs().len()));
    sapling + tx.ironwood_bundle().map_or(0, |b| b.actions().len())
}

/// Whether this chain takes transactions of this kind.
pub(crate) fn form(tx: &Transaction) -> Result<(), Refusal> {
    let unsupported = if tx.consensus_branch_id() != BRANCH || !tx.version().has_ironwood() {
        "anything but version 6 transactions for NU7"
    } else if tx.transparent_bundle().is_some_and(|b| !b.vin.is_empty()) {
        "transparent inputs"
    } else if tx.orchard_bundle().is_some() {
        "Orchard actions"
    } else if shielded_actions(tx) > MAX_BLOCK_ACTIONS {
        "more actions than fit in a block"
    } else {
        return Ok(());
    };
    Err(Refusal::Unsupported(unsupported))
}

fn fee(tx: &Transaction) -> Result<(), Refusal> {
    let output_bytes: usize = (outputs(tx).iter())
        .map(|output| size_of::<u64>() + output.script_pubkey().serialized_size())
        .sum();
    let actions = output_bytes.div_ceil(P2PKH_STANDARD_OUTPUT_SIZE) + shielded_actions(tx);
    let required = MARGINAL_FEE * actions.max(GRACE_ACTIONS) as u64;
    match tx.fee_paid::<BalanceError, _>(|_| Ok(None)) {
        Ok(Some(paid)) if paid.into_u64() >= required => Ok(()),
        _ => Err(Refusal::Fee(required)),
    }
}

fn outputs(tx: &Transaction) -> &[TxOut] {
    tx.transparent_bundle().map_or(&[], |bundle| &bundle.vout)
}
