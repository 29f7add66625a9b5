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
/// A send that a node refused can still be mined, so the last few stay listed whatever became of them.
const RECENT_SENDS: usize = 100;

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
    /// Opens the list, and forgets the oldest of the sends that have paid nobody.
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
        let mut sends: Vec<(OrderHash, ProposalId)> = records.iter().filter_map(split).collect();
        let old = ..sends.len().saturating_sub(RECENT_SENDS);
        sends.extract_if(old, |(_, id)| wallet.sent_for(id).is_none()).for_each(drop);
        Ok(Self { file, sends })
    }

    /// Those that are mined or pending: what each was asked to pay, and its transaction.
    pub fn sends(&self, wallet: &OpenWallet<StateFile>) -> Vec<(OrderHash, Outgoing)> {
        self.sends.iter().filter_map(|(order, id)| Some((*order, wallet.sent_for(id)?))).collect()
    }

    pub fn add(&mut self, order: OrderHash, id: ProposalId) -> Result<()> {
        self.sends.push((order, id));
        self.save()
    }

    /// Strikes off every try at an order.
    pub fn remove(&mut self, order: &OrderHash) -> Result<()> {
        self.sends.retain(|(other, _)| other != order);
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
