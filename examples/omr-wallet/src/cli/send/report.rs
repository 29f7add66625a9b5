//! What `send` reports: its JSON, and the same for people.

use anyhow::{Context, Result};
use serde::Serialize;
use zcash_omr_net::{Proposal, Reveal, Sent, Snapshot};

use super::CarrierName;
use crate::cli::{recipient::RecipientReport, terminal};

#[derive(Serialize)]
pub struct Report {
    /// Absent if nothing was sent.
    txid: Option<String>,
    is_broadcast: bool,
    /// Whether an earlier run made the transaction, so that this one paid nothing more.
    is_repeat: bool,
    amount: u64,
    fee: u64,
    total: u64,
    recipients: Vec<RecipientReport>,
    /// Absent if the proposal was an earlier run's.
    #[serde(flatten)]
    terms: Option<Terms>,
}

#[derive(Serialize)]
struct Terms {
    id: String,
    carrier: CarrierName,
    clues: usize,
    decoys: usize,
    logical_actions: usize,
    extra_actions: usize,
    script_bytes: usize,
    relayed_by_default: bool,
    needs_sapling_parameters: bool,
    reveals: Vec<RevealReport>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum RevealReport {
    TransparentPayment { address: String, amount: u64 },
    PoolCrossing { from: &'static str, to: &'static str, amount: u64 },
    OpReturn { clues: usize },
    ActionCount { actions: usize },
}

impl Report {
    pub fn of_proposal(proposal: &Proposal, carrier: CarrierName, sent: Option<&Sent>) -> Self {
        let requirements = proposal.requirements();
        let terms = Terms {
            id: hex::encode(proposal.id()),
            carrier,
            clues: proposal.clues(),
            decoys: proposal.decoys(),
            logical_actions: requirements.logical_actions,
            extra_actions: requirements.extra_actions,
            script_bytes: requirements.script_bytes,
            relayed_by_default: requirements.relayed_by_default,
            needs_sapling_parameters: proposal.needs_sapling(),
            reveals: proposal.reveals().into_iter().map(Into::into).collect(),
        };
        Self {
            txid: sent.map(|sent| sent.txid.clone()),
            is_broadcast: sent.is_some_and(|sent| sent.is_broadcast),
            is_repeat: false,
            amount: proposal.amount(),
            fee: proposal.fee(),
            total: proposal.total(),
            recipients: proposal.recipients().iter().map(Into::into).collect(),
            terms: Some(terms),
        }
    }

    /// What the wallet's history knows of a transaction.
    pub fn of_saved(wallet: &Snapshot, sent: &Sent, is_repeat: bool) -> Result<Self> {
        let txid = Some(sent.txid.clone());
        let entry =
            (wallet.history.iter().find(|entry| entry.txid == txid)).with_context(|| {
                format!("transaction {} is saved, and not in the history", sent.txid)
            })?;
        let amount = entry.recipients.iter().map(|recipient| recipient.amount).sum();
        let fee = entry.fee.unwrap_or_default();
        Ok(Self {
            txid,
            is_broadcast: sent.is_broadcast,
            is_repeat,
            amount,
            fee,
            total: amount + fee,
            recipients: entry.recipients.iter().map(Into::into).collect(),
            terms: None,
        })
    }

    pub fn print(&self, json: bool) -> Result<()> {
        if json {
            return Ok(terminal::json(self)?);
        }
        let amount = terminal::zec(self.amount);
        let mut lines = vec![match &self.txid {
            None => format!("A dry run: {amount} would be sent."),
            Some(txid) if self.is_repeat => {
                format!(
                    "An earlier run made this payment of {amount}, in transaction {txid}. It is not paid again."
                )
            }
            Some(txid) if self.is_broadcast => format!("Sent {amount} in transaction {txid}."),
            Some(txid) => format!("Saved a payment of {amount} in transaction {txid}."),
        }];
        lines.extend(self.recipients.iter().map(|recipient| format!("  {}", recipient.line())));
        let fee = terminal::zec(self.fee);
        match &self.terms {
            Some(terms) => lines.extend(terms.lines(&fee, self.recipients.len())),
            None => lines.push(format!("Fee: {fee}.")),
        }
        Ok(lines.into_iter().try_for_each(terminal::line)?)
    }
}

impl Terms {
    fn lines(&self, fee: &str, payments: usize) -> Vec<String> {
        let Self { logical_actions, extra_actions, script_bytes, .. } = self;
        let fee = format!(
            "Fee: {fee} for {logical_actions} actions, of which the carrier adds {extra_actions}."
        );
        let mut clues = format!("Payments with a clue: {} of {payments}.", self.clues);
        if self.decoys > 0 {
            clues += &format!(" With a decoy: {}.", self.decoys);
        }
        if self.clues < payments {
            clues += " Only a scan finds a payment without a clue.";
        }
        let relay = match self.relayed_by_default {
            true => "Default nodes relay it.".to_owned(),
            false => format!(
                "Default nodes do not relay it: it needs max_datacarrier_bytes of {script_bytes} or more."
            ),
        };
        [fee, clues, relay].into_iter().chain(self.reveals.iter().map(RevealReport::line)).collect()
    }
}

impl From<Reveal> for RevealReport {
    fn from(reveal: Reveal) -> Self {
        match reveal {
            Reveal::TransparentPayment { address, amount } => {
                Self::TransparentPayment { address, amount }
            }
            Reveal::PoolCrossing { from, to, amount } => {
                Self::PoolCrossing { from: from.as_str(), to: to.as_str(), amount }
            }
            Reveal::OpReturn { clues } => Self::OpReturn { clues },
            Reveal::ActionCount { actions } => Self::ActionCount { actions },
        }
    }
}

impl RevealReport {
    fn line(&self) -> String {
        let seen = match self {
            Self::TransparentPayment { address, amount } => {
                format!("{} is paid to {}", terminal::zec(*amount), terminal::escape(address))
            }
            Self::PoolCrossing { from, to, amount } => {
                format!("{} moves from the {from} pool to the {to} pool", terminal::zec(*amount))
            }
            Self::OpReturn { clues } => format!("it has an OP_RETURN output of clues ({clues})"),
            Self::ActionCount { actions } => format!("it has {actions} actions"),
        };
        format!("Anyone can see that {seen}.")
    }
}
