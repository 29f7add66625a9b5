//! Encodes [`Funds`] and [`Outgoing`] transactions, so that they can cross between the wallet's
//! WebAssembly module and the prover's. The bytes are never stored, may change with each release,
//! and are in no draft.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use zcash_omr_protocol::{
    PerPool,
    tree::{Node, Tree},
};
use zcash_protocol::TxId;
use zeroize::{ZeroizeOnDrop, Zeroizing};

use super::{
    convert::{self, Stored},
    format2 as stored,
    journal::encode,
    sends,
};
use crate::{
    Balance, Funds, Keys, Origin, Outgoing, Payment, SpendableNote, ViewingKeyKind,
    wallet::model::{Anchor, Witness, peak_level},
};

#[derive(Serialize, Deserialize, ZeroizeOnDrop)]
struct KeysForm {
    viewing_key: String,
    is_clue_only: bool,
    /// The seed's fingerprint, and the account.
    origin: Option<([u8; 32], u32)>,
}

#[derive(Serialize, Deserialize)]
struct NoteForm {
    payment: stored::Payment,
    nullifier: [u8; 32],
    siblings: Vec<Node>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Balance")]
struct BalanceForm {
    total: u64,
    spendable: u64,
    confirming: u64,
    pending_change: u64,
    sapling: u64,
    orchard: u64,
    ironwood: u64,
    unconfirmed: u64,
    maybe_spent: u64,
    pending_notes: usize,
    is_final: bool,
}

#[derive(Serialize, Deserialize)]
struct FundsForm {
    keys: KeysForm,
    target_height: u32,
    anchor_height: u32,
    marginal_fee: u64,
    trees: [stored::Tree; 3],
    notes: Vec<NoteForm>,
    #[serde(with = "BalanceForm")]
    balance: Balance,
}

pub(in crate::wallet) fn encode_outgoing(outgoing: &Outgoing) -> Zeroizing<Vec<u8>> {
    encode(&(outgoing.txid.as_ref(), sends::store_outgoing(outgoing)), 0)
}

pub(in crate::wallet) fn decode_outgoing(bytes: &[u8]) -> Option<Outgoing> {
    let (txid, form) = postcard::from_bytes(bytes).ok()?;
    sends::load_outgoing(TxId::from_bytes(txid), &form)
}

pub(in crate::wallet) fn encode_funds(funds: &Funds) -> Zeroizing<Vec<u8>> {
    let mut viewing_key = funds.keys.viewing_key(ViewingKeyKind::Full).unwrap_or_default();
    let note = |SpendableNote { payment, nullifier, witness }: &SpendableNote| NoteForm {
        payment: payment.store(),
        nullifier: *nullifier,
        siblings: witness.siblings.clone(),
    };
    let form = FundsForm {
        keys: KeysForm {
            viewing_key: std::mem::take(&mut viewing_key),
            is_clue_only: funds.keys.is_clue_only(),
            origin: funds.keys.origin().map(|origin| (origin.seed_fingerprint, origin.account)),
        },
        target_height: funds.target_height,
        anchor_height: funds.anchor_height,
        marginal_fee: funds.marginal_fee,
        trees: PerPool::from_fn(|pool| funds.anchors[pool].tree.clone()).store(),
        notes: funds.notes.iter().map(note).collect(),
        balance: funds.balance,
    };
    encode(&form, 0)
}

fn load_keys(form: &KeysForm) -> Option<Keys> {
    let origin =
        form.origin.map(|(seed_fingerprint, account)| Origin { seed_fingerprint, account });
    let keys = Keys::from_viewing_key(&form.viewing_key).ok()?.with_origin(origin);
    if form.is_clue_only { keys.clue_only().ok() } else { Some(keys) }
}

pub(in crate::wallet) fn decode_funds(bytes: &[u8]) -> Option<Funds> {
    let form: FundsForm = postcard::from_bytes(bytes).ok()?;
    let (trees, height) =
        (PerPool::<Tree>::load(&form.trees)?, convert::height(form.anchor_height)?);
    let anchors = PerPool::from_fn(|pool| Arc::new(Anchor::new(pool, trees[pool].clone(), height)));
    let note = |NoteForm { payment, nullifier, siblings }: &NoteForm| {
        let payment = Payment::load(payment)?;
        let anchor = anchors[payment.pool()].clone();
        (usize::from(peak_level(payment.position(), &anchor.tree)?) == siblings.len()).then(|| {
            SpendableNote {
                payment,
                nullifier: *nullifier,
                witness: Witness::new(anchor, siblings.clone()),
            }
        })
    };
    Some(Funds {
        keys: load_keys(&form.keys)?,
        target_height: convert::height(form.target_height)?.into(),
        anchor_height: form.anchor_height,
        marginal_fee: form.marginal_fee,
        notes: form.notes.iter().map(note).collect::<Option<_>>()?,
        balance: form.balance,
        anchors,
    })
}
