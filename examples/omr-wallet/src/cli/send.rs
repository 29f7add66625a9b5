//! `omr-wallet send`

use std::path::PathBuf;

use anyhow::{Error, Result, anyhow, ensure};
use clap::ValueEnum;
use orchard::keys::FullViewingKey;
use serde::Serialize;
use zcash_omr::{AttachOptions, Balance, Carrier, Keys, Memo, RequestedPayment};
use zcash_omr_send::node::{Node, RpcError};
use zcash_omr_send::plan::{Order, Plan, Shortfall};
use zcash_omr_send::secrets::{self, SpendingKeys};
use zcash_omr_send::{notes::Funds, prove::prove_and_sign};
use zcash_protocol::value::MAX_MONEY;

use super::input::{AccountKind, RequestText};
use super::{syncing::Syncing, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    request: RequestText,
    /// The amount, if the text is one payment without its own
    #[arg(long, value_name = "ZEC", value_parser = parse_zec)]
    amount: Option<u64>,
    /// The memo, if the text is one payment without its own
    #[arg(long, value_name = "TEXT")]
    memo: Option<String>,
    /// Where the clues go
    #[arg(long, value_enum, default_value_t = CarrierName::Shielded)]
    carrier: CarrierName,
    /// Attach a decoy for each shielded recipient that has no clue key
    #[arg(long)]
    decoys: bool,
    /// A file that holds the seed in hex
    #[arg(long, value_name = "FILE")]
    seed_file: PathBuf,
    /// The seed's ZIP 32 account
    #[arg(long, default_value_t = 0)]
    account: u32,
    #[command(flatten)]
    kind: AccountKind,
    /// The node's JSON-RPC URL. The node's network is the payment's
    #[arg(long, value_name = "URL")]
    rpc_url: String,
    /// The node's `.cookie` file, if it asks for one
    #[arg(long, value_name = "FILE")]
    rpc_cookie_file: Option<PathBuf>,
    /// Tell the fee, and send nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten, next_help_heading = "The sync that comes first")]
    syncing: Syncing,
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

#[derive(Serialize)]
struct Report {
    /// Absent in a dry run.
    txid: Option<String>,
    amount: u64,
    fee: u64,
    carrier: CarrierName,
    clues: usize,
    decoys: usize,
    logical_actions: usize,
    extra_actions: usize,
    script_bytes: usize,
    relayed_by_default: bool,
}

pub fn run(args: &Args, json: bool) -> Result<()> {
    let (payments, attach) = (args.payments()?, args.attach_options()?);
    let seed = secrets::read_seed(&args.seed_file)?;
    let node = Node::new(&args.rpc_url, args.rpc_cookie_file.clone())?;
    let consensus = node.consensus()?;
    let account = args.kind.apply(Keys::from_seed(&seed, consensus.network(), args.account)?)?;
    let order = Order::new(&account, &payments, consensus, attach)?;
    let keys = SpendingKeys::new(&seed, consensus, args.account)?;
    let fvk = FullViewingKey::from(&keys.orchard);

    let is_clue_only = account.is_clue_only();
    let synced = args.syncing.run(account)?;
    let wallet = &synced.wallet;
    let funds = Funds::of(wallet, &keys.sapling.to_diversifiable_full_viewing_key(), &node)?;
    let plan = Plan::new(&order, funds).map_err(|error| {
        match (error.downcast_ref::<Shortfall>(), wallet.balance()) {
            (Some(shortfall), Some(balance)) => {
                explain_shortfall(shortfall, &balance, is_clue_only)
            }
            _ => error,
        }
    })?;
    let pczt = plan.to_pczt(&fvk)?;

    let mut txid = None;
    if !args.dry_run {
        let _spinner = terminal::spinner("proving and sending");
        let transaction = prove_and_sign(&pczt, &keys)?;
        let id = transaction.txid().to_string();
        (node.broadcast(&transaction)).map_err(|error| explain(error, &plan, &id))?;
        txid = Some(id);
    }
    let report = Report {
        txid,
        amount: order.total(),
        fee: plan.fee,
        carrier: args.carrier,
        clues: order.clues(),
        decoys: order.decoys(),
        logical_actions: plan.requirements.logical_actions,
        extra_actions: plan.requirements.extra_actions,
        script_bytes: plan.requirements.script_bytes,
        relayed_by_default: plan.requirements.relayed_by_default,
    };
    if json {
        return Ok(terminal::json(&report)?);
    }
    report.print(payments.len())
}

impl Args {
    fn payments(&self) -> Result<Vec<RequestedPayment>> {
        let mut payments = self.request.parse()?.payments().to_vec();
        let [payment] = &mut payments[..] else {
            ensure!(
                self.amount.is_none() && self.memo.is_none(),
                "the URI has several payments, so --amount and --memo do not apply"
            );
            return Ok(payments);
        };
        if let Some(amount) = self.amount {
            ensure!(payment.amount.is_none(), "the URI has its own amount: drop --amount");
            payment.amount = Some(amount);
        }
        if let Some(text) = &self.memo {
            ensure!(payment.memo.is_none(), "the URI has its own memo: drop --memo");
            payment.memo = Some(Memo::from_text(text)?);
        }
        ensure!(payment.amount.is_some(), "the payment has no amount: give --amount");
        Ok(payments)
    }

    fn attach_options(&self) -> Result<Option<AttachOptions>> {
        let mut options = match self.carrier {
            CarrierName::Shielded => AttachOptions::new(Carrier::Shielded),
            CarrierName::OpReturn => AttachOptions::new(Carrier::OpReturn),
            CarrierName::None => {
                ensure!(!self.decoys, "--decoys needs a carrier");
                return Ok(None);
            }
        };
        options.decoys = self.decoys;
        Ok(Some(options))
    }
}

impl Report {
    fn print(&self, payments: usize) -> Result<()> {
        let amount = terminal::zec(self.amount);
        terminal::line(match &self.txid {
            Some(txid) => format!("Sent {amount} in transaction {txid}."),
            None => format!("A dry run: {amount} would be sent."),
        })?;
        terminal::line(format_args!(
            "Fee: {} for {} actions, of which the carrier adds {}.",
            terminal::zec(self.fee),
            self.logical_actions,
            self.extra_actions
        ))?;
        let mut clues = format!("Payments with a clue: {} of {payments}.", self.clues);
        if self.decoys > 0 {
            clues += &format!(" With a decoy: {}.", self.decoys);
        }
        if self.clues < payments {
            clues += " Only a scan finds a payment without a clue.";
        }
        terminal::line(clues)?;
        terminal::line(match self.relayed_by_default {
            true => "Default nodes relay it.".to_owned(),
            false => format!(
                "Default nodes do not relay it: it needs max_datacarrier_bytes of {} or more.",
                self.script_bytes
            ),
        })?;
        Ok(())
    }
}

/// Says where the funds that the user counted on may be.
fn explain_shortfall(shortfall: &Shortfall, balance: &Balance, is_clue_only: bool) -> Error {
    let mut reasons = Vec::new();
    if balance.orchard > 0 {
        let orchard = terminal::zec(balance.orchard);
        reasons.push(format!("{orchard} is in the Orchard pool, which `send` cannot spend"));
    }
    if balance.pending_notes > 0 {
        reasons.push(format!("{} notes cannot be spent yet", balance.pending_notes));
    }
    if balance.maybe_spent > 0 {
        let unchecked = terminal::zec(balance.maybe_spent);
        reasons.push(format!("{unchecked} may be spent, and waits for the scan"));
    }
    if !balance.is_final {
        let reason = match is_clue_only {
            true => "the balance is not final, so fill any gap with --recover",
            false => {
                "the scan has not reached the tip, and only it finds notes with no clue or tag, so raise or drop --scan"
            }
        };
        reasons.push(reason.into());
    }
    if reasons.is_empty() && matches!(shortfall, Shortfall::NoNotes) {
        reasons.push("check the seed, the account and the birthday".into());
    }
    if reasons.is_empty() {
        return anyhow!("{shortfall}");
    }
    anyhow!("{shortfall}: {}", reasons.join("; "))
}

/// Says what a failed broadcast means. Zebra's own words for a long OP_RETURN do not name it.
fn explain(error: Error, plan: &Plan, txid: &str) -> Error {
    let Some(refusal) = error.downcast_ref::<RpcError>() else {
        return error.context(format!(
            "the node may or may not have transaction {txid}: look for it before sending again"
        ));
    };
    if refusal.message.contains("standard") && !plan.requirements.relayed_by_default {
        let bytes = plan.requirements.script_bytes;
        return anyhow!(
            "the node refused the {bytes}-byte OP_RETURN output, as default nodes do above 80 bytes \
             of data: use --carrier shielded, or a node with [mempool] max_datacarrier_bytes of \
             {bytes} or more (it said: {refusal})"
        );
    }
    if refusal.message.contains("mempool") {
        return error
            .context("the node refused the transaction (is an earlier one still unmined?)");
    }
    error.context("the node refused the transaction")
}

/// Reads an amount of ZEC exactly. A comma could mark decimals or thousands, so it is refused.
fn parse_zec(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let (coins, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = format!("{coins}{fraction}");
    if digits.is_empty() || !digits.bytes().all(|b| b.is_ascii_digit()) || fraction.len() > 8 {
        return Err("write ZEC in digits, with a point and at most 8 decimals, as in 0.25");
    }
    (format!("{coins}{fraction:0<8}").parse().ok())
        .filter(|&zatoshis| zatoshis <= MAX_MONEY)
        .ok_or("that is over 21 million ZEC")
}
