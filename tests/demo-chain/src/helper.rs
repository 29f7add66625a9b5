//! The native helper: builds, proves and signs the faucet's payments for a caller that makes clues.

use anyhow::{Context, Result, ensure};
use incrementalmerkletree::witness::IncrementalWitness;
use orchard::keys::{FullViewingKey, Scope};
use orchard::tree::MerkleHashOrchard;
use serde::{Deserialize, Serialize};
use zcash_omr::{AttachOptions, Carrier, Keys, Network, PaymentRequest};
use zcash_omr_send::consensus::Consensus;
use zcash_omr_send::node::IronwoodTree;
use zcash_omr_send::notes::{Funds, Input};
use zcash_omr_send::plan::{Order, Plan};
use zcash_omr_send::{prove::prove_and_sign, secrets::SpendingKeys};
use zcash_primitives::transaction::Transaction;
use zcash_protocol::value::{COIN, MAX_MONEY};

use crate::verify::{self, Refusal};
use crate::{DemoChain, ledger, unproved};

/// No secret: the faucet's notes come out of nothing.
const FAUCET_SEED: &[u8; 32] = b"zcash-omr demo chain faucet seed";
/// What a faucet note holds beyond the payments. It covers any fee, and leaves change.
const HEADROOM: u64 = COIN;
/// The helper mines like a node whose OP_RETURN limit is the size of a block.
const RAISED_DATACARRIER_BYTES: usize = 2_000_000;

/// What to draft.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DraftRequest {
    /// A ZIP 321 URI with amounts.
    uri: String,
    carrier: CarrierName,
    #[serde(default)]
    decoys: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum CarrierName {
    Shielded,
    OpReturn,
    None,
}

/// An unfinalised PCZT without clues, and its fee in zatoshis.
#[derive(Serialize)]
pub(crate) struct Drafted {
    #[serde(with = "hex")]
    pczt: Vec<u8>,
    fee: u64,
}

/// Where a transaction went.
#[derive(Serialize)]
pub(crate) struct Mined {
    txid: String,
    height: u32,
}

impl DraftRequest {
    fn attach_options(&self) -> Result<Option<AttachOptions>> {
        let mut options = match self.carrier {
            CarrierName::Shielded => AttachOptions::new(Carrier::Shielded),
            CarrierName::OpReturn => AttachOptions::new(Carrier::OpReturn),
            CarrierName::None => {
                ensure!(!self.decoys, "decoys need a carrier");
                return Ok(None);
            }
        };
        options.decoys = self.decoys;
        Ok(Some(options))
    }
}

/// Drafts a payment with the padding and the fee for its carrier, and leaves the clues out.
///
/// Each draft spends a note of its own, mined here, so drafts can be sent in any order or dropped.
pub(crate) fn draft(chain: &DemoChain, request: &DraftRequest) -> Result<Drafted> {
    let uri = PaymentRequest::parse(&request.uri)?;
    let faucet = Keys::from_seed(FAUCET_SEED, Network::Regtest, 0)?;
    let order = Order::new(&faucet, uri.payments(), Consensus::REGTEST, request.attach_options()?)?;
    let value = order.total().saturating_add(HEADROOM);
    ensure!(value <= MAX_MONEY, "the faucet pays at most 20,999,999 ZEC at a time");

    let fvk = FullViewingKey::from(&faucet_keys()?.orchard);
    let plan = Plan::new(&order, mine_note(chain, &fvk, value)?)?;
    Ok(Drafted { pczt: plan.to_pczt_before_clues(&fvk)?, fee: plan.fee })
}

/// Finalises, proves and signs a draft, verifies the transaction, and mines it.
pub(crate) fn send(chain: &DemoChain, pczt: &[u8]) -> Result<Mined> {
    // The checks that need no proof come first, since proving takes seconds.
    let effects = unproved::try_transaction(pczt)?;
    verify::in_context(&effects, &mut chain.ledger(), RAISED_DATACARRIER_BYTES)?;

    let transaction = prove_and_sign(pczt, &faucet_keys()?)?;
    verify::authorization(&transaction)?;
    let mut ledger = chain.ledger();
    verify::in_context(&transaction, &mut ledger, RAISED_DATACARRIER_BYTES)?;
    Ok(mine(&mut ledger, transaction))
}

/// Mines a PCZT's effects, with zeros for proofs and signatures. Its anchor and fee are unchecked.
pub(crate) fn send_unproved(chain: &DemoChain, pczt: &[u8]) -> Result<Mined> {
    let transaction = unproved::try_transaction(pczt)?;
    verify::form(&transaction)?;
    let mut ledger = chain.ledger();
    if ledger::nullifiers(&transaction).any(|nullifier| ledger.is_spent(&nullifier)) {
        return Err(Refusal::DoubleSpend.into());
    }
    Ok(mine(&mut ledger, transaction))
}

fn mine(ledger: &mut ledger::Ledger, transaction: Transaction) -> Mined {
    Mined { txid: transaction.txid().to_string(), height: ledger.append(&[transaction], false) }
}

fn faucet_keys() -> Result<SpendingKeys> {
    SpendingKeys::new(FAUCET_SEED, Consensus::REGTEST, 0)
}

/// Mines a block that gives `fvk` a note, and witnesses the note to that block's tree.
fn mine_note(chain: &DemoChain, fvk: &FullViewingKey, value: u64) -> Result<Funds> {
    let gift = unproved::gift(fvk.address_at(0u32, Scope::External), value);
    let bundle = gift.ironwood_bundle().context("the faucet's gift has no Ironwood bundle")?;
    let (index, _, note, ..) = (bundle.decrypt_outputs_with_keys(&[fvk.to_ivk(Scope::External)]))
        .pop()
        .context("the faucet cannot read its own note")?;
    let leaves: Vec<_> =
        bundle.actions().iter().map(|action| MerkleHashOrchard::from_cmx(action.cmx())).collect();

    let mut ledger = chain.ledger();
    let parent = ledger.height();
    let mut frontier = ledger.trees(parent).ironwood.clone();
    const FULL: &str = "the Ironwood tree is full";
    ensure!(frontier.append_batch(&leaves[..=index]), FULL);
    let mut witness =
        IncrementalWitness::from_tree(IronwoodTree::from_frontier(&frontier)).context(FULL)?;
    ensure!(leaves[index + 1..].iter().all(|leaf| witness.append(*leaf).is_ok()), FULL);
    Ok(Funds {
        consensus: Consensus::REGTEST,
        ironwood_anchor: witness.root().into(),
        notes: vec![Input::Ironwood { note, path: witness.path().context(FULL)?.into() }],
        height: ledger.append(&[gift], false),
    })
}
