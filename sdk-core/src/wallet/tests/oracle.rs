//! What plain trial decryption by librustzcash makes of a chain. It shares no code with the wallet.

use std::collections::BTreeMap;

use orchard::note_encryption::{CompactAction, IronwoodDomain, OrchardDomain};
use sapling::note_encryption::{
    CompactOutputDescription, Zip212Enforcement, try_sapling_compact_note_decryption,
};
use zcash_note_encryption::try_compact_note_decryption;
use zcash_omr_protocol::{PerPool, Record, display_hash};
use zip32::Scope;

use super::{
    chain::{Chain, Entry},
    keys,
};
use crate::{HistoryEntry, Payment, Pool, SpendableNote, Wallet};

#[derive(Clone, Debug)]
pub struct Found {
    pub pool: Pool,
    pub record: Record,
    pub scope: Scope,
    pub value: u64,
    pub nullifier: [u8; 32],
    /// The height and the id of the transaction that spent it.
    pub spent: Option<(u32, [u8; 32])>,
}

/// All that identifies a payment: its height, pool, position, txid, index and value.
pub type Listing = (u32, Pool, u64, String, u32, u64);

pub fn listing(payment: &Payment) -> Listing {
    (
        payment.height(),
        payment.pool(),
        payment.position(),
        payment.txid(),
        payment.index(),
        payment.amount(),
    )
}

fn decrypt(entry: &Entry) -> Vec<Found> {
    if entry.details.is_empty() {
        return Vec::new();
    }
    let (orchard, sapling) = (keys().orchard_full().unwrap(), keys().sapling_full().unwrap());
    let mut found = Vec::new();
    for scope in [Scope::External, Scope::Internal] {
        let orchard_ivk = orchard.to_ivk(scope).prepare();
        let sapling_ivk = sapling::keys::PreparedIncomingViewingKey::new(&sapling.to_ivk(scope));
        for record in entry.details.iter().map(|detail| &detail.record) {
            let (ephemeral_key, enc_ciphertext) =
                (record.ephemeral_key.into(), record.compact().ciphertext);
            let note = if record.pool == Pool::Sapling {
                let cmu =
                    sapling::note::ExtractedNoteCommitment::from_bytes(&record.commitment).unwrap();
                let output = CompactOutputDescription { ephemeral_key, cmu, enc_ciphertext };
                try_sapling_compact_note_decryption(&sapling_ivk, &output, Zip212Enforcement::On)
                    .map(|(note, _)| {
                        (note.value().inner(), note.nf(&sapling.to_nk(scope), record.position).0)
                    })
            } else {
                let nullifier = orchard::note::Nullifier::from_bytes(&record.nullifier).unwrap();
                let cmx =
                    orchard::note::ExtractedNoteCommitment::from_bytes(&record.commitment).unwrap();
                let action =
                    CompactAction::from_parts(nullifier, cmx, ephemeral_key, enc_ciphertext);
                match record.pool {
                    Pool::Orchard => try_compact_note_decryption(
                        &OrchardDomain::for_compact_action(&action),
                        &orchard_ivk,
                        &action,
                    ),
                    _ => try_compact_note_decryption(
                        &IronwoodDomain::for_compact_action(&action),
                        &orchard_ivk,
                        &action,
                    ),
                }
                .map(|(note, _)| (note.value().inner(), note.nullifier(&orchard).to_bytes()))
            };
            found.extend(note.map(|(value, nullifier)| Found {
                pool: record.pool,
                record: record.clone(),
                scope,
                value,
                nullifier,
                spent: None,
            }));
        }
    }
    found
}

impl Chain {
    /// Every note of the account's.
    pub fn notes(&self) -> Vec<Found> {
        let mut notes: Vec<Found> = Vec::new();
        for entry in &self.0 {
            notes.extend_from_slice(entry.found.get_or_init(|| decrypt(entry)));
            for transaction in &entry.block.transactions {
                for (pool, nullifier) in transaction.nullifiers() {
                    let spent = notes
                        .iter_mut()
                        .filter(|note| (note.pool, &note.nullifier) == (pool, nullifier));
                    spent.for_each(|note| note.spent = Some((entry.mark.height, transaction.txid)));
                }
            }
        }
        notes
    }

    pub fn unspent(&self) -> Vec<Found> {
        self.notes().into_iter().filter(|note| note.spent.is_none() && note.value > 0).collect()
    }

    pub fn unspent_of(&self, value: u64) -> Found {
        self.unspent().into_iter().find(|note| note.value == value).unwrap()
    }

    pub fn total(&self) -> u64 {
        self.unspent().iter().map(|note| note.value).sum()
    }

    pub fn payments(&self) -> Vec<Listing> {
        let notes = self.notes().into_iter().filter(|note| note.scope == Scope::External);
        let listing = |Found { record, value, .. }| {
            (
                record.height,
                record.pool,
                record.position,
                display_hash(&record.txid),
                record.index,
                value,
            )
        };
        let mut payments: Vec<_> = notes.map(listing).collect();
        payments.sort();
        payments
    }

    pub fn history(&self) -> Vec<HistoryEntry> {
        let mut entries = BTreeMap::<_, HistoryEntry>::new();
        for Found { record, scope, value, spent, .. } in self.notes() {
            let entry = entries.entry((record.height, record.txid)).or_default();
            *if scope == Scope::External { &mut entry.received } else { &mut entry.change } +=
                value;
            if let Some(spender) = spent {
                entries.entry(spender).or_default().spent += value;
            }
        }
        let named = |((height, txid), entry)| HistoryEntry {
            height,
            time: Some(self.0[height as usize].mark.time.into()),
            confirmations: self.height() + 1 - height,
            txid: Some(display_hash(&txid)),
            ..entry
        };
        entries.into_iter().map(named).collect()
    }

    /// The same as a preview shows it, with no times.
    pub fn previewed_history(&self) -> Vec<HistoryEntry> {
        self.history().into_iter().map(|entry| HistoryEntry { time: None, ..entry }).collect()
    }

    /// Fails unless the wallet shows this chain's notes and no others, as far as it has scanned.
    #[track_caller]
    pub fn assert_shown_by(&self, wallet: &Wallet) {
        let scanned = wallet.payments().into_iter().filter(Payment::is_scanned);
        assert_eq!(scanned.map(|payment| listing(&payment)).collect::<Vec<_>>(), self.payments());
        let (history, mut expected) = (wallet.history(), self.history());
        // The blocks that a preview stands in for have no times.
        for (entry, expected) in history.iter().zip(&mut expected) {
            expected.time.take_if(|_| wallet.keys().is_clue_only() && entry.time.is_none());
        }
        assert_eq!(history, expected);
        let (balance, mut pools) = (wallet.balance().unwrap(), PerPool::default());
        self.unspent().iter().for_each(|note| pools[note.pool] += note.value);
        assert_eq!(
            ([balance.sapling, balance.orchard, balance.ironwood], balance.total),
            (pools.0, pools.total())
        );
        for payment in wallet.payments().iter().filter(|payment| payment.has_details()) {
            assert_eq!(payment.memo().text(), Some(&payment.amount().to_string()[..]));
        }
    }

    /// Fails unless the wallet has all of the chain, finally, and can spend it.
    #[track_caller]
    pub fn assert_held_by(&self, wallet: &Wallet) {
        self.assert_shown_by(wallet);
        let (balance, notes) = (wallet.balance().unwrap(), wallet.spendable_notes());
        assert_eq!(
            (balance.is_final, balance.spendable, balance.pending_notes),
            (true, balance.total, 0)
        );
        assert_eq!(
            (wallet.payments().len(), notes.len()),
            (self.payments().len(), self.unspent().len())
        );
        self.assert_can_spend(&notes);
    }

    /// Fails unless each note is unspent at the tip, and its path leads to the tip's root.
    #[track_caller]
    pub fn assert_can_spend(&self, notes: &[SpendableNote]) {
        let (roots, unspent) =
            (PerPool::from_fn(|pool| self.tip().trees.root(pool)), self.unspent());
        for note in notes {
            let (pool, position) = (note.payment().pool(), note.payment().position());
            assert!(unspent.iter().any(|own| (own.pool, own.record.position) == (pool, position)));
            assert_eq!([root(note), note.anchor()], [roots[pool]; 2]);
            assert_eq!(note.anchor_height(), self.height());
        }
    }
}

/// Where librustzcash says that a note's path leads.
pub fn root(note: &SpendableNote) -> [u8; 32] {
    match note.to_ironwood().or(note.to_orchard()) {
        Some((note, path)) => path.root(note.commitment().into()).to_bytes(),
        None => {
            let (note, path) = note.to_sapling().unwrap();
            path.root(sapling::Node::from_cmu(&note.cmu())).to_bytes()
        }
    }
}
