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

use crate::ledger::{Ledger, expires_before, nullifiers};
use crate::{Refusal, consensus::BRANCH};

/// NU7's limit on shielded actions in a block.
pub(crate) const MAX_BLOCK_ACTIONS: usize = 330;
/// The least ZIP 317 marginal fee at which Zebra 7 relays.
const MARGINAL_FEE: u64 = 1_000;
const OP_RETURN: u8 = 0x6A;

/// Orchard and Ironwood share a circuit.
static ACTION_KEY: LazyLock<orchard::circuit::VerifyingKey> = LazyLock::new(|| {
    orchard::circuit::VerifyingKey::build(BundleVersion::ironwood_v3().circuit_version())
});
static SAPLING_KEYS: LazyLock<(SpendVerifyingKey, OutputVerifyingKey)> =
    LazyLock::new(|| LocalTxProver::bundled().verifying_keys());

/// The checks that need the chain, and the cheap ones that do not.
pub(crate) fn in_context(tx: &Transaction, ledger: &mut Ledger) -> Result<(), Refusal> {
    form(tx)?;
    is_new(tx, ledger)?;
    let mut scripts = (outputs(tx).iter())
        .map(|output| &output.script_pubkey().0.0)
        .filter(|script| script.first() == Some(&OP_RETURN));
    let limit = ledger.settings.max_datacarrier_bytes;
    if scripts.next().is_some_and(|script| script.len() > limit) || scripts.next().is_some() {
        return Err(Refusal::NonStandard);
    }
    if expires_before(tx, ledger.height() + 1) {
        return Err(Refusal::Expired);
    }
    fee(tx)?;
    is_unspent(tx, ledger)?;
    ledger.has_anchors(tx).then_some(()).ok_or(Refusal::UnknownAnchor)
}

fn is_new(tx: &Transaction, ledger: &Ledger) -> Result<(), Refusal> {
    if ledger.mempool.iter().any(|waiting| waiting.txid() == tx.txid()) {
        return Err(Refusal::InMempool);
    }
    ledger.mined_at(&tx.txid()).map_or(Ok(()), |_| Err(Refusal::Mined))
}

/// Checks that no block and nothing in the mempool reveals one of a transaction's nullifiers.
pub(crate) fn is_unspent(tx: &Transaction, ledger: &Ledger) -> Result<(), Refusal> {
    let mut seen = BTreeSet::new();
    if nullifiers(tx).any(|nullifier| ledger.is_spent(&nullifier) || !seen.insert(nullifier)) {
        return Err(Refusal::DoubleSpend);
    }
    if ledger.mempool.iter().flat_map(nullifiers).any(|waiting| seen.contains(&waiting)) {
        return Err(Refusal::Conflict);
    }
    Ok(())
}

/// Verifies every proof and signature of a transaction that has passed [`in_context`].
pub(crate) fn authorization(tx: &Transaction) -> Result<(), Refusal> {
    // ZIP 244: with no transparent inputs, what is signed is the transaction's id.
    let sighash = *tx.txid().as_ref();
    let valid = [tx.orchard_bundle(), tx.ironwood_bundle()].into_iter().flatten().all(|bundle| {
        let mut validator = orchard::bundle::BatchValidator::new(&ACTION_KEY);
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
    let bundles = [tx.orchard_bundle(), tx.ironwood_bundle()].into_iter().flatten();
    sapling + bundles.map(|bundle| bundle.actions().len()).sum::<usize>()
}

/// Whether this chain takes transactions of this kind.
pub(crate) fn form(tx: &Transaction) -> Result<(), Refusal> {
    let unsupported = if tx.consensus_branch_id() != BRANCH || !tx.version().has_ironwood() {
        "anything but version 6 transactions for NU7"
    } else if tx.transparent_bundle().is_some_and(|b| !b.vin.is_empty()) {
        "transparent inputs"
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
        _ => Err(Refusal::Fee),
    }
}

fn outputs(tx: &Transaction) -> &[TxOut] {
    tx.transparent_bundle().map_or(&[], |bundle| &bundle.vout)
}
