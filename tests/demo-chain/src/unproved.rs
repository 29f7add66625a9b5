//! Payments with real notes and ciphertexts but no proofs, which take milliseconds to make.
//!
//! [`DemoChain::mine`](crate::DemoChain::mine) takes them, and no node would. These functions are
//! for tests, so they panic on bad arguments.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use orchard::builder::{Builder, BundleType};
use orchard::bundle::{Authorization, BundleVersion};
use orchard::{Anchor, Bundle, Proof, value::NoteValue};
use pczt::Pczt;
use zcash_primitives::transaction::{Authorized, Transaction, TransactionData, TxVersion};
use zcash_protocol::consensus::BranchId;
use zcash_protocol::memo::{Memo, MemoBytes};
use zcash_protocol::value::{ZatBalance, Zatoshis};
use zcash_transparent::bundle as transparent;

use crate::draft::{Account, Draft, Output, Receiver};

const CHANGE: u64 = 100_000;

/// The account that the made-up notes are from, and that takes their change.
static PAYER: LazyLock<Account> =
    LazyLock::new(|| Account::new(b"zcash-omr demo chain payer seed."));

/// An unfinalised regtest PCZT that spends a made-up Ironwood note, and has tagged change.
///
/// A payment is an address, zatoshis, and a memo's text (empty for none). It goes to the address's
/// Orchard receiver in Ironwood, else to its Sapling receiver, else to its transparent one. The
/// Ironwood bundle is padded to at least `ironwood_actions`. No clue is attached, not even for a clue-only
/// address. It never expires.
pub fn payment_pczt(payments: &[(&str, u64, &str)], ironwood_actions: usize, fee: u64) -> Vec<u8> {
    let outputs: Vec<Output> = (payments.iter())
        .map(|&(address, zatoshis, memo)| Output {
            receiver: Receiver::of(&address.parse().expect("an address"), None)
                .expect("a regtest address"),
            amount: Zatoshis::from_u64(zatoshis).expect("at most all ZEC"),
            memo: match memo {
                "" => MemoBytes::empty(),
                text => text.parse::<Memo>().expect("at most 512 bytes").encode(),
            },
        })
        .collect();
    pczt(&outputs, ironwood_actions, fee, CHANGE).expect("at most all ZEC")
}

/// A PCZT that pays `outputs`, a fee and change out of a made-up note.
pub(crate) fn pczt(
    outputs: &[Output],
    ironwood_actions: usize,
    fee: u64,
    change: u64,
) -> Result<Vec<u8>> {
    let paid: u64 = outputs.iter().map(|output| output.amount.into_u64()).sum();
    let mut draft = Draft::new(&PAYER, PAYER.made_up_note(paid + fee + change), outputs, fee);
    draft.ironwood_actions = ironwood_actions;
    draft.to_pczt()
}

/// A transaction that gives `address` an Ironwood note out of nothing, with no clue.
pub(crate) fn gift(address: orchard::Address, zatoshis: u64) -> Transaction {
    let output = Output {
        receiver: Receiver::Ironwood(address),
        amount: Zatoshis::from_u64(zatoshis).expect("at most all ZEC"),
        memo: MemoBytes::empty(),
    };
    transaction(&pczt(&[output], 2, 0, 0).expect("the note covers the gift"))
}

/// A transaction from before Ironwood, which gives `address` a note in the Orchard pool out of nothing.
pub fn orchard_gift(address: orchard::Address, zatoshis: u64) -> Transaction {
    orchard_payment(address, zatoshis, MemoBytes::empty()).expect("at most all ZEC")
}

/// [`orchard_gift`], with a memo.
pub(crate) fn orchard_payment(
    address: orchard::Address,
    zatoshis: u64,
    memo: MemoBytes,
) -> Result<Transaction> {
    let version = BundleVersion::orchard_v2();
    let (flags, anchor) = (version.default_flags(), Anchor::empty_tree());
    let mut builder = Builder::new(BundleType::DEFAULT, version, flags, anchor)?;
    builder.add_output(None, address, NoteValue::from_raw(zatoshis), memo.into_bytes())?;
    let (bundle, _) = builder.build(rand::rng())?.context("it has an output")?;
    let data = TransactionData::<Authorized>::from_parts(
        TxVersion::V5,
        BranchId::Nu6_2,
        0,
        0.into(),
        None,
        None,
        None,
        Some(with_zeros(bundle)),
    );
    Ok(data.freeze()?)
}

/// The bundle, with zeros for its proof and signatures.
fn with_zeros(
    bundle: Bundle<impl Authorization, ZatBalance>,
) -> Bundle<orchard::bundle::Authorized, ZatBalance> {
    let proof = Proof::new(vec![0; Proof::expected_proof_size(bundle.actions().len())]);
    bundle.map_authorization(
        &mut (),
        |_, _, _| [0; 64].into(),
        |_, _| orchard::bundle::Authorized::from_parts(proof, [0; 64].into()),
    )
}

/// The transaction that a PCZT describes, with zeros for its proofs and signatures.
pub fn transaction(pczt: &[u8]) -> Transaction {
    try_transaction(pczt).expect("a PCZT with all its effects and no transparent inputs")
}

/// [`transaction`], for bytes from a caller.
pub(crate) fn try_transaction(pczt: &[u8]) -> Result<Transaction> {
    let effects = Pczt::parse(pczt)
        .map_err(|cause| anyhow!("the bytes are not a readable PCZT ({cause:?})"))?
        .into_effects()
        .map_err(|cause| anyhow!("the PCZT does not describe a whole transaction ({cause:?})"))?;
    ensure!(
        effects.transparent_bundle().is_none_or(|bundle| bundle.vin.is_empty()),
        "the demo chain does not take transparent inputs"
    );
    effects
        .map_bundles::<Authorized>(
            |bundle| {
                Some(transparent::Bundle {
                    vin: Vec::new(),
                    vout: bundle?.vout,
                    authorization: transparent::Authorized,
                })
            },
            |bundle| {
                Some(bundle?.map_authorization(
                    (),
                    |_, _| [0; 192],
                    |_, _| [0; 192],
                    |_, _| [0; 64].into(),
                    |_, _| sapling::bundle::Authorized { binding_sig: [0; 64].into() },
                ))
            },
            |bundle| bundle.map(with_zeros),
        )
        .freeze()
        .context("the PCZT's transaction is malformed")
}
