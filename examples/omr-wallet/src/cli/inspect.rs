//! `omr-wallet inspect`

use anyhow::Result;
use serde::Serialize;
use zcash_omr::{Memo, Network};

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
    clue_key: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    clue_only: bool,
    amount: Option<u64>,
    memo: Option<&'a str>,
}

pub fn run(args: &Args) -> Result<()> {
    let request = args.request.parse()?;
    if let Some(network) = args.network {
        request.require_network(network)?;
    }
    let payments = request.payments().iter().map(|payment| Payment {
        address: payment.address.to_string(),
        clue_key: (payment.address.clue_key()).map(|key| hex::encode(key.to_bytes())),
        clue_only: payment.address.is_clue_only(),
        amount: payment.amount,
        memo: payment.memo.as_ref().and_then(Memo::text),
    });
    let payments = payments.collect();
    Ok(terminal::json(&Report { payments })?)
}
