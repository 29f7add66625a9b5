//! `omr-wallet inspect`

use anyhow::Result;
use serde::Serialize;
use zcash_omr::{Memo, Network, Pool};

use super::{input::RequestText, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    request: RequestText,
    /// Fail unless every address is for this network: main, test or regtest
    #[arg(long)]
    network: Option<Network>,
}

#[derive(Serialize)]
struct Report<'a> {
    payments: Vec<Payment<'a>>,
}

#[derive(Serialize)]
struct Payment<'a> {
    address: String,
    kind: &'static str,
    /// Where it would be paid. Absent if it has no shielded receiver.
    pool: Option<&'static str>,
    receiving_address: String,
    clue_key: Option<String>,
    clue_only: bool,
    amount: Option<u64>,
    memo: Option<&'a str>,
    memo_bytes: Option<String>,
    label: Option<&'a str>,
    message: Option<&'a str>,
    other_parameters: &'a [(String, String)],
}

pub fn run(args: &Args) -> Result<()> {
    let request = args.request.parse()?;
    if let Some(network) = args.network {
        request.require_network(network)?;
    }
    let payments = request.payments().iter().map(|payment| Payment {
        address: payment.address.to_string(),
        kind: payment.address.kind().as_str(),
        pool: payment.address.pool().map(Pool::as_str),
        receiving_address: payment.address.receiving_address().to_string(),
        clue_key: (payment.address.clue_key()).map(|key| hex::encode(key.to_bytes())),
        clue_only: payment.address.is_clue_only(),
        amount: payment.amount,
        memo: payment.memo.as_ref().and_then(Memo::text),
        memo_bytes: payment.memo.as_ref().map(|memo| hex::encode(memo.as_bytes())),
        label: payment.label.as_deref(),
        message: payment.message.as_deref(),
        other_parameters: &payment.other_parameters,
    });
    let payments = payments.collect();
    Ok(terminal::json(&Report { payments })?)
}
