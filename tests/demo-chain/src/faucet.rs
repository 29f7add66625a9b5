//! The faucet: real notes out of nothing, in transactions with zeros for proofs and signatures.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize, Serializer};
use zcash_omr::{
    Address, AttachOptions, Carrier, PaymentRequest, Pool, TransactionShape, attach_clues,
};
use zcash_primitives::transaction::{Transaction, TxId};
use zcash_protocol::memo::{Memo, MemoBytes};
use zcash_protocol::value::{COIN, MAX_MONEY};
use zcash_transparent::address::Script;

use crate::draft::{Account, Draft, Output, Receiver, zatoshis};
use crate::{DemoChain, settings::STANDARD_FEE, unproved, verify};

/// The account that drafts are paid from. Its seed is no secret.
static FAUCET: LazyLock<Account> =
    LazyLock::new(|| Account::new(b"zcash-omr demo chain faucet seed"));
/// What a draft's note holds beyond the payments. It covers any fee, and leaves change.
const HEADROOM: u64 = COIN;

/// How a payment's clue travels.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, ValueEnum)]
#[serde(rename_all = "camelCase")]
pub enum CarrierName {
    /// In a dummy Ironwood action.
    #[default]
    Shielded,
    /// In an OP_RETURN output.
    OpReturn,
    /// It has none.
    None,
}

impl CarrierName {
    fn carrier(self) -> Option<Carrier> {
        match self {
            Self::Shielded => Some(Carrier::Shielded),
            Self::OpReturn => Some(Carrier::OpReturn),
            Self::None => None,
        }
    }
}

/// A payment from the faucet.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Payment {
    /// A regtest address of any kind.
    pub address: String,
    /// In zatoshis.
    pub amount: u64,
    /// The memo's text.
    pub memo: Option<String>,
    /// That of the clue, if the address has a clue key. An Orchard note can have no clue.
    #[serde(default)]
    pub carrier: CarrierName,
    /// `ironwood`, `orchard` or `sapling`. The default is what a wallet would choose.
    pub pool: Option<String>,
}

/// Where a transaction went.
#[derive(Debug, Serialize)]
pub struct Paid {
    /// Its id.
    #[serde(serialize_with = "displayed")]
    pub txid: TxId,
    /// Its block's height, or `None` while it is in the mempool.
    pub height: Option<u32>,
}

fn displayed<S: Serializer>(txid: &TxId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(txid)
}

impl Payment {
    /// A payment with no memo, and with a shielded clue if the address has a clue key.
    pub fn new(address: impl ToString, zatoshis: u64) -> Self {
        let (address, carrier) = (address.to_string(), CarrierName::default());
        Self { address, amount: zatoshis, memo: None, carrier, pool: None }
    }

    pub(crate) fn to_transaction(&self) -> Result<Transaction> {
        let named = |name: &str| {
            let mut pools = [Pool::Ironwood, Pool::Orchard, Pool::Sapling].into_iter();
            pools.find(|pool| pool.as_str() == name).context("no pool has that name")
        };
        let pool = self.pool.as_deref().map(named).transpose()?;
        let address: Address = self.address.parse()?;
        let memo = self.memo.as_deref().map(str::parse::<Memo>).transpose();
        let memo = memo.ok().context("a memo holds at most 512 bytes")?.map(|memo| memo.encode());
        let output = output(&address, pool, self.amount, memo)?;
        if let (Some(Pool::Orchard), Receiver::Ironwood(to)) = (pool, output.receiver) {
            return unproved::orchard_payment(to, self.amount, output.memo);
        }

        let carrier = self.carrier.carrier().filter(|_| has_clue(&address, &output));
        let outputs = [output];
        let (actions, fee) = cost(&outputs, carrier, carrier.iter().count())?;
        let mut pczt = unproved::pczt(&outputs, actions, fee, 0)?;
        if let Some(carrier) = carrier {
            pczt = attach_clues(&pczt, &[address], &AttachOptions::new(carrier))?;
        }
        unproved::try_transaction(&pczt)
    }
}

/// Mines a block that pays an address with no clue.
pub(crate) fn fund(chain: &DemoChain, address: &str, zatoshis: u64) -> Result<u32> {
    let output = output(&address.parse()?, None, zatoshis, None)?;
    Ok(chain.mine(vec![unproved::try_transaction(&unproved::pczt(&[output], 2, 0, 0)?)?]))
}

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

/// An unfinalised PCZT without clues, and its fee in zatoshis.
#[derive(Serialize)]
pub(crate) struct Drafted {
    #[serde(with = "hex")]
    pczt: Vec<u8>,
    fee: u64,
}

/// Drafts a payment with the padding and the fee for its carrier, for a caller that attaches the clues.
///
/// Each draft spends a note of its own, mined here, so drafts can be sent in any order or dropped.
pub(crate) fn draft(chain: &DemoChain, request: &DraftRequest) -> Result<Drafted> {
    let carrier = request.carrier.carrier();
    ensure!(carrier.is_some() || !request.decoys, "decoys need a carrier");
    let (mut outputs, mut clues, mut value) = (Vec::new(), 0, HEADROOM);
    for payment in PaymentRequest::parse(&request.uri)?.payments() {
        let (address, amount) = (&payment.address, payment.amount.context("it has no amount")?);
        ensure!(
            carrier.is_some() || !address.is_clue_only(),
            "a clue-only address needs a carrier"
        );
        let memo = payment.memo.as_ref().map(|memo| MemoBytes::from_bytes(memo.as_bytes()));
        let output = output(address, None, amount, memo.and_then(Result::ok))?;
        let has_decoy = request.decoys && !matches!(output.receiver, Receiver::Transparent(_));
        clues += usize::from(has_decoy || has_clue(address, &output));
        value = value.saturating_add(amount);
        outputs.push(output);
    }
    ensure!(value <= MAX_MONEY, "the faucet pays at most 20,999,999 ZEC at a time");
    let (actions, fee) = cost(&outputs, carrier, clues)?;

    let (note, path) = FAUCET.fund(chain, value);
    let mut draft = Draft::new(&FAUCET, note, &outputs, fee);
    (draft.path, draft.ironwood_actions) = (path, actions);
    Ok(Drafted { pczt: draft.to_pczt()?, fee })
}

/// Mines a PCZT's effects, with zeros for proofs and signatures. Its anchor and fee are unchecked.
pub(crate) fn send_unproved(chain: &DemoChain, pczt: &[u8]) -> Result<Paid> {
    let transaction = unproved::try_transaction(pczt)?;
    verify::form(&transaction)?;
    let mut ledger = chain.ledger();
    verify::is_unspent(&transaction, &ledger)?;
    Ok(Paid { txid: transaction.txid(), height: Some(ledger.append(&[transaction], false)) })
}

fn output(
    address: &Address,
    pool: Option<Pool>,
    amount: u64,
    memo: Option<MemoBytes>,
) -> Result<Output> {
    let receiver = Receiver::of(address, pool)?;
    ensure!(
        memo.is_none() || !matches!(receiver, Receiver::Transparent(_)),
        "a transparent address cannot take a memo"
    );
    Ok(Output { receiver, amount: zatoshis(amount)?, memo: memo.unwrap_or_else(MemoBytes::empty) })
}

fn has_clue(address: &Address, output: &Output) -> bool {
    address.clue_key().is_some() && !matches!(output.receiver, Receiver::Transparent(_))
}

/// The Ironwood actions and the fee of a transaction with one Ironwood spend, change, and these outputs.
fn cost(outputs: &[Output], carrier: Option<Carrier>, clues: usize) -> Result<(usize, u64)> {
    let mut shape = TransactionShape::default();
    (shape.ironwood_spends, shape.ironwood_outputs) = (1, 1);
    for output in outputs {
        match output.receiver {
            Receiver::Ironwood(_) => shape.ironwood_outputs += 1,
            Receiver::Sapling(_) => shape.sapling_outputs += 1,
            Receiver::Transparent(address) => {
                let script = Script::from(address.script());
                shape.transparent_output_bytes += size_of::<u64>() + script.serialized_size();
            }
        }
    }
    shape.sapling_outputs = (sapling::builder::BundleType::DEFAULT)
        .num_outputs(0, shape.sapling_outputs)
        .map_err(anyhow::Error::msg)?;
    let needs = match carrier {
        Some(carrier) => carrier.requirements(&shape, clues)?,
        None => Carrier::Shielded.requirements(&shape, 0)?,
    };
    Ok((needs.ironwood_actions, STANDARD_FEE * needs.logical_actions as u64))
}
