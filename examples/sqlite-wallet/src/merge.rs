//! One list of payments from the detector and from the wallet's own scan.

use std::collections::BTreeMap;

use anyhow::Result;
use zcash_omr::{Memo, Wallet};

use crate::store::{OutputId, Store};

/// Who vouches for a payment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Only the detector, so far. It is not in the balance, and nothing should be shipped for it.
    Detected,
    /// The wallet's own scan, which has put it in the balance.
    Scanned,
}

/// A payment to the account.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    /// Its txid, pool and index.
    pub id: OutputId,
    /// Its block.
    pub height: u32,
    /// Its amount in zatoshis.
    pub amount: u64,
    /// Its memo, if the detector brought it. `None` is unknown, and differs from an empty memo: compact
    /// blocks have no memos, and asking a server for the transaction would give the payment away.
    pub memo: Option<Memo>,
    /// Who vouches for it.
    pub standing: Standing,
}

/// Every payment once, oldest first. In the blocks that it has covered, the scan has the last word:
/// a payment that it did not find there was invented, or has left the chain.
pub fn merge(detected: &Wallet, store: &Store) -> Result<Vec<Listed>> {
    let mut listed = BTreeMap::new();
    for payment in detected.payments() {
        let id = (payment.txid(), payment.pool().as_str(), payment.index());
        let (height, amount) = (payment.height(), payment.amount());
        let memo = payment.has_details().then(|| payment.memo().clone());
        listed
            .insert(id.clone(), Listed { id, height, amount, memo, standing: Standing::Detected });
    }
    for (id, height, amount) in store.payments()? {
        let memo =
            listed.remove(&id).filter(|early| early.amount == amount).and_then(|early| early.memo);
        listed.insert(id.clone(), Listed { id, height, amount, memo, standing: Standing::Scanned });
    }
    let scanned = store.scanned_through()?;
    let stands =
        |payment: &Listed| payment.standing == Standing::Scanned || payment.height > scanned;
    let mut listed: Vec<Listed> = listed.into_values().filter(stands).collect();
    listed.sort_by_key(|payment| payment.height);
    Ok(listed)
}
