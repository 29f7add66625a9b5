//! `omr-wallet send`

pub mod pczt;
mod report;
mod route;
mod unreported;

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use clap::ValueEnum;
use serde::Serialize;
use zcash_omr::{Carrier, ErrorCode, Memo, PaymentRequest, TransactionStatus};
use zcash_omr_net::{Amount, Cancel, OpenWallet, Pay, Proposal, ProposeOptions, Sent, StateFile};
use zcash_protocol::value::MAX_MONEY;

use super::{input::RequestText, syncing::Synced, terminal};
use report::Report;
use route::Route;
use unreported::{Unreported, order_hash};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    request: RequestText,
    /// The amount, if the text is one payment without its own. `max` is all that can be spent, less the fee
    #[arg(long, value_name = "ZEC", value_parser = parse_amount)]
    amount: Option<Amount>,
    /// The memo, if the text is one payment without its own
    #[arg(long, value_name = "TEXT")]
    memo: Option<String>,
    /// Where the clues go
    #[arg(long, value_enum, default_value_t = CarrierName::Shielded)]
    carrier: CarrierName,
    /// Attach a decoy for each shielded recipient that has no clue key
    #[arg(long)]
    decoys: bool,
    /// The fee for each action. Another rate than the network's stands out [default: the network's]
    #[arg(long, value_name = "ZATOSHIS")]
    marginal_fee: Option<u64>,
    /// Tell the fee and what the payment reveals, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Send nothing, and write a PCZT for a hardware signer to this new file. A full viewing key is enough
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run", value_parser = crate::cli::input::path())]
    export_pczt: Option<PathBuf>,
    #[command(flatten)]
    route: Route,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum CarrierName {
    /// A dummy Ironwood action for each clue. Default nodes relay it
    Shielded,
    /// An OP_RETURN output. Only nodes with a raised limit relay it
    #[value(alias = "opReturn")]
    OpReturn,
    /// No clues: only a scan finds the payments, so a clue-only address is refused
    None,
}

/// A transaction is saved, and no server has said that it has it.
#[derive(Debug)]
pub struct NotBroadcast(String);

impl fmt::Display for NotBroadcast {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "the node may or may not have transaction {}; `sync`, or this same command, broadcasts it \
             again and does not pay twice",
            self.0
        )
    }
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let request = args.request.parse()?;
    let (payments, options) = (args.payments(&request)?, args.propose_options()?);
    let seed = args.route.source.seed()?;
    let (seed, cancel) = (seed.as_deref().map(Vec::as_slice), Cancel::new());
    let signing_seed = (!args.dry_run && args.export_pczt.is_none())
        .then(|| seed.context("a viewing key cannot sign: give --seed-file, or --export-pczt"))
        .transpose()?;
    // Regtest's transparent addresses are testnet's, so a shielded one says more.
    let telling = payments.iter().min_by_key(|payment| payment.address.pool().is_none());
    let network = telling.map(|payment| payment.address.network());
    let Synced { wallet, state_path, .. } =
        args.route.open(seed, network, |keys| Ok(request.require_network(keys.network())?))?;

    let mut unreported = Unreported::open(&state_path, &wallet)?;
    let order = order_hash(wallet.keys(), &payments)?;
    for (earlier_order, earlier) in unreported.sends(&wallet) {
        if earlier_order == order && signing_seed.is_some() {
            let sent = wallet.broadcast_again(&earlier, &cancel);
            Report::of_saved(&wallet.snapshot(), &sent, true)?.print(json)?;
            require_broadcast(sent)?;
            return unreported.remove(&order);
        }
        let txid = earlier.display_txid();
        terminal::note(&format!(
            "An earlier send was cut off after it had made transaction {txid}."
        ));
    }

    let proposal = (wallet.propose(&payments, &options, &cancel))
        .map_err(|error| explain_shortfall(error, &wallet))?;
    warn_if_pending(&proposal, &wallet);
    let Some(seed) = signing_seed else {
        if let Some(path) = &args.export_pczt {
            pczt::write(path, &wallet.export_pczt(&proposal, &cancel)?)?;
            terminal::note("The PCZT is written. Have it signed, and give it to `send-pczt`.");
        }
        return Report::of_proposal(&proposal, args.carrier, None).print(json);
    };

    unreported.add(order, proposal.id())?;
    let (account, spinner) = (args.route.source.account, terminal::spinner("checking"));
    let outcome =
        wallet.send(&proposal, seed, account, &cancel, |step| spinner.set_message(step.as_str()));
    drop(spinner);
    let sent = outcome.map_err(|error| explain_refusal(error, &proposal))?;
    Report::of_proposal(&proposal, args.carrier, Some(&sent)).print(json)?;
    require_broadcast(sent)?;
    unreported.remove(&order)
}

impl Args {
    fn payments(&self, request: &PaymentRequest) -> Result<Vec<Pay>> {
        let [payment] = request.payments() else {
            ensure!(
                self.amount.is_none() && self.memo.is_none(),
                "the URI has several payments, so --amount and --memo do not apply"
            );
            return Ok(Pay::from_request(request)?);
        };
        ensure!(
            self.amount.and(payment.amount).is_none(),
            "the URI has its own amount: drop --amount"
        );
        ensure!(
            self.memo.is_none() || payment.memo.is_none(),
            "the URI has its own memo: drop --memo"
        );
        let amount = self.amount.or(payment.amount.map(Amount::Exact));
        Ok(vec![Pay {
            address: payment.address.clone(),
            amount: amount.context("the payment has no amount: give --amount")?,
            memo: self.memo.as_deref().map(Memo::from_text).transpose()?.or(payment.memo.clone()),
        }])
    }

    fn propose_options(&self) -> Result<ProposeOptions> {
        let carrier = match self.carrier {
            CarrierName::Shielded => Some(Carrier::Shielded),
            CarrierName::OpReturn => Some(Carrier::OpReturn),
            CarrierName::None => None,
        };
        ensure!(carrier.is_some() || !self.decoys, "--decoys needs a carrier");
        Ok(ProposeOptions { carrier, decoys: self.decoys, marginal_fee: self.marginal_fee })
    }
}

fn require_broadcast(sent: Sent) -> Result<()> {
    match sent.broadcast_error {
        Some(cause) => Err(Error::new(cause).context(NotBroadcast(sent.txid))),
        None => Ok(()),
    }
}

/// The user has been told of that payment, and may well mean a second.
fn warn_if_pending(proposal: &Proposal, wallet: &OpenWallet<StateFile>) {
    for entry in &wallet.snapshot().history {
        if entry.status == TransactionStatus::Pending && entry.recipients == proposal.recipients() {
            let txid = entry.txid.as_deref().unwrap_or_default();
            terminal::note(&format!(
                "The same payment waits to be mined in {txid}. This is another."
            ));
        }
    }
}

/// Says which options may find the funds that the user counted on.
fn explain_shortfall(error: zcash_omr_net::Error, wallet: &OpenWallet<StateFile>) -> Error {
    let shown = wallet.snapshot();
    let hint = match shown.balance {
        _ if error.code() != Some(ErrorCode::InsufficientFunds) => return error.into(),
        Some(balance) if !balance.is_final && wallet.keys().is_clue_only() => {
            "the balance is not final, so fill any gap with --recover"
        }
        Some(balance) if !balance.is_final => {
            "only the scan finds notes with no clue or tag, so raise or drop --scan"
        }
        _ if shown.history.is_empty() => "check the seed, the account and the birthday",
        _ => return error.into(),
    };
    zcash_omr::Error::new(ErrorCode::InsufficientFunds, format!("{error}; {hint}")).into()
}

/// Zebra's own words for a long OP_RETURN do not name it.
fn explain_refusal(error: zcash_omr_net::Error, proposal: &Proposal) -> Error {
    let requirements = proposal.requirements();
    let is_refusal = error.code() == Some(ErrorCode::TransactionRefused);
    if !is_refusal || requirements.relayed_by_default || !error.to_string().contains("standard") {
        return error.into();
    }
    let bytes = requirements.script_bytes;
    Error::new(error).context(format!(
        "default nodes refuse the {bytes}-byte OP_RETURN output: use --carrier shielded, or a node with \
         [mempool] max_datacarrier_bytes of {bytes} or more"
    ))
}

/// Reads an amount of ZEC exactly. A comma could mark decimals or thousands, so it is refused.
fn parse_amount(text: &str) -> Result<Amount, &'static str> {
    let text = text.trim();
    if text.eq_ignore_ascii_case("max") {
        return Ok(Amount::Max);
    }
    let (coins, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = format!("{coins}{fraction}");
    if digits.is_empty() || !digits.bytes().all(|b| b.is_ascii_digit()) || fraction.len() > 8 {
        return Err(
            "write `max`, or ZEC in digits, with a point and at most 8 decimals, as in 0.25",
        );
    }
    (format!("{coins}{fraction:0<8}").parse().ok())
        .filter(|&zatoshis| zatoshis <= MAX_MONEY)
        .map(Amount::Exact)
        .ok_or("that is over 21 million ZEC")
}
