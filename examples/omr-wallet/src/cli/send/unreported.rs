//! The sends that were started, and never reported as done.
//!
//! The SDK pays each proposal once, but a second run of `send` makes a new proposal. So its id is noted in
//! a file beside the state before it is sent, and struck off once the result is printed.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use zcash_omr::{Keys, Outgoing, Save, ViewingKeyKind};
use zcash_omr_net::{Amount, OpenWallet, Pay, StateFile, Storage};

const VERSION: u8 = 1;

pub type ProposalId = [u8; 16];
/// A hash of the payments that a command asked for.
pub type OrderHash = [u8; 32];

/// It is keyed, so that the file does not show whom the wallet pays.
pub fn order_hash(keys: &Keys, payments: &[Pay]) -> Result<OrderHash> {
    let mut hash = Sha256::new_with_prefix(keys.viewing_key(ViewingKeyKind::Incoming)?.as_bytes());
    for Pay { address, amount, memo } in payments {
        let amount = match amount {
            Amount::Exact(zatoshis) => zatoshis.to_string(),
            Amount::Max => "max".into(),
        };
        let memo = memo.as_ref().map(|memo| hex::encode(memo.as_bytes())).unwrap_or_default();
        hash.update(format!("\n{address} {amount} {memo}"));
    }
    Ok(hash.finalize().into())
}

pub struct Unreported {
    file: StateFile,
    sends: Vec<(OrderHash, ProposalId)>,
}

impl Unreported {
    /// Opens the list. A send that was never saved, or has expired, has paid nobody, and is left out.
    pub fn open(state_path: &Path, wallet: &OpenWallet<StateFile>) -> Result<Self> {
        let file = StateFile::open(state_path.with_added_extension("sending"))?;
        let bytes = file.load()?.unwrap_or(vec![VERSION]);
        let (records, rest) = bytes.get(1..).unwrap_or_default().as_chunks::<48>();
        ensure!(
            bytes.first() == Some(&VERSION) && rest.is_empty(),
            "{} is damaged: see from `sync` whether your last send was made, and then remove it",
            file.path().display()
        );
        let split =
            |record: &[u8; 48]| record.first_chunk().copied().zip(record.last_chunk().copied());
        let sends =
            records.iter().filter_map(split).filter(|(_, id)| wallet.sent_for(id).is_some());
        Ok(Self { sends: sends.collect(), file })
    }

    /// Each one's transaction, and what it was asked to pay.
    pub fn sends(&self, wallet: &OpenWallet<StateFile>) -> Vec<(OrderHash, Outgoing)> {
        self.sends.iter().filter_map(|(order, id)| Some((*order, wallet.sent_for(id)?))).collect()
    }

    pub fn add(&mut self, order: OrderHash, id: ProposalId) -> Result<()> {
        self.sends.push((order, id));
        self.save()
    }

    pub fn remove(&mut self, id: &ProposalId) -> Result<()> {
        self.sends.retain(|(_, other)| other != id);
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        if self.sends.is_empty() {
            return Ok(fs::remove_file(self.file.path())?);
        }
        let records = self.sends.iter().flat_map(|(order, id)| order.iter().chain(id));
        let bytes = [VERSION].iter().chain(records).copied().collect();
        Ok(self.file.write(&Save { keep: 0, bytes })?)
    }
}
