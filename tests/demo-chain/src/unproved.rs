//! Payments with real notes and ciphertexts but no proofs, which take milliseconds to make.
//!
//! [`DemoChain::mine`](crate::DemoChain::mine) takes them, and no node would. These functions are
//! for tests, so they panic on bad arguments.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use orchard::builder::{Builder, BundleType};
use orchard::bundle::{Authorization, BundleVersion};
use orchard::keys::{FullViewingKey, Scope};
use orchard::note::{NoteVersion, RandomSeed, Rho};
use orchard::tree::{MerkleHashOrchard, MerklePath};
use orchard::{Anchor, Bundle, Note, Proof, value::NoteValue};
use pczt::Pczt;
use zcash_omr::{Address, Keys, Network};
use zcash_omr_send::consensus::Consensus;
use zcash_omr_send::draft::{Draft, Output, Receiver};
use zcash_omr_send::{notes::Input, secrets::SpendingKeys};
use zcash_primitives::transaction::{Authorized, Transaction, TransactionData, TxVersion};
use zcash_protocol::consensus::BranchId;
use zcash_protocol::memo::{Memo, MemoBytes};
use zcash_protocol::value::{ZatBalance, Zatoshis};
use zcash_transparent::bundle as transparent;

const CHANGE: u64 = 100_000;

/// The account that the made-up notes are from, and that takes their change.
static PAYER: LazyLock<(Keys, FullViewingKey)> = LazyLock::new(|| {
    let seed = b"zcash-omr demo chain payer seed.";
    let spending = SpendingKeys::new(seed, Consensus::REGTEST, 0).expect("the seed is valid");
    let keys = Keys::from_seed(seed, Network::Regtest, 0).expect("the seed is valid");
    (keys, FullViewingKey::from(&spending.orchard))
});

/// An unfinalised regtest PCZT that spends a made-up Ironwood note, and has tagged change.
///
/// A payment is an address, zatoshis, and a memo's text (empty for none). It goes to the address's
/// Orchard receiver in Ironwood, else to its Sapling receiver, else to its transparent one. The
/// Ironwood bundle is padded to at least `ironwood_actions`. No clue is attached, not even for a clue-only
/// address.
pub fn payment_pczt(payments: &[(&str, u64, &str)], ironwood_actions: usize, fee: u64) -> Vec<u8> {
    let outputs: Vec<Output> = (payments.iter())
        .map(|&(address, zatoshis, memo)| Output {
            receiver: receiver(address).expect("a regtest address"),
            amount: Zatoshis::from_u64(zatoshis).expect("at most all ZEC"),
            memo: match memo {
                "" => MemoBytes::empty(),
                text => text.parse::<Memo>().expect("at most 512 bytes").encode(),
            },
        })
        .collect();
    pczt(&outputs, ironwood_actions, fee, CHANGE)
}

fn receiver(address: &str) -> Result<Receiver> {
    Receiver::of(&address.parse::<Address>()?.receiving_address().to_string(), Consensus::REGTEST)
}

/// A transaction that gives `address` an Ironwood note out of nothing, with no clue.
pub(crate) fn gift(address: orchard::Address, zatoshis: u64) -> Transaction {
    let output = Output {
        receiver: Receiver::Ironwood(address),
        amount: Zatoshis::from_u64(zatoshis).expect("at most all ZEC"),
        memo: MemoBytes::empty(),
    };
    transaction(&pczt(&[output], 2, 0, 0))
}

/// A transaction from before Ironwood, which gives `address` a note in the Orchard pool out of nothing.
pub fn orchard_gift(address: orchard::Address, zatoshis: u64) -> Transaction {
    let version = BundleVersion::orchard_v2();
    let build = || -> Result<_> {
        let (flags, anchor) = (version.default_flags(), Anchor::empty_tree());
        let mut builder = Builder::new(BundleType::DEFAULT, version, flags, anchor)?;
        let memo = MemoBytes::empty().into_bytes();
        builder.add_output(None, address, NoteValue::from_raw(zatoshis), memo)?;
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
    };
    build().expect("at most all ZEC")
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

fn pczt(outputs: &[Output], ironwood_actions: usize, fee: u64, change: u64) -> Vec<u8> {
    let (keys, fvk) = &*PAYER;
    let paid: u64 = outputs.iter().map(|output| output.amount.into_u64()).sum();
    let value = NoteValue::from_raw(paid + fee + change);
    let owner = fvk.address_at(0u32, Scope::External);
    let rho = sample(|bytes| Rho::from_bytes(&bytes).into_option());
    let note = sample(|bytes| {
        let rseed = RandomSeed::from_bytes(bytes, &rho).into_option()?;
        Note::from_parts(owner, value, rho, rseed, NoteVersion::V3).into_option()
    });
    let sibling = sample(|bytes| MerkleHashOrchard::from_bytes(&bytes).into_option());
    let path = MerklePath::from_parts(0, [sibling; 32]);
    Draft {
        consensus: Consensus::REGTEST,
        target_height: 1,
        fvk,
        keys: Some(keys),
        ironwood_anchor: path.root(note.commitment().into()),
        notes: &[Input::Ironwood { note, path }],
        outputs,
        ironwood_actions,
        fee: Zatoshis::from_u64(fee).expect("at most all ZEC"),
    }
    .to_pczt()
    .expect("the note covers the payments")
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

/// Draws random bytes until `parse` takes them.
fn sample<T>(parse: impl Fn([u8; 32]) -> Option<T>) -> T {
    loop {
        if let Some(value) = parse(rand::random()) {
            return value;
        }
    }
}
