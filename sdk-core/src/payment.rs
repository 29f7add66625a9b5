//! A received note, as an app sees it.
//!
//! [Previewing] and [Memos] in the detector protocol draft say why a payment can be known before it
//! is scanned, or without its memo.
//!
//! [Previewing]: zcash_omr_protocol::drafts::detector_protocol#previewing
//! [Memos]: zcash_omr_protocol::drafts::detector_protocol#memos

use std::fmt;

use zcash_omr_protocol::display_hash;
use zcash_protocol::memo::MemoBytes;

use crate::{Memo, Pool, note::Note};

/// A payment to the account: one note that it received, other than change.
///
/// [`Wallet::payments`](crate::Wallet::payments) lists them. Check [`Self::is_scanned`] before you
/// give anything for one, and [`Self::has_details`] before you rely on its memo. `Debug` shows only
/// its pool and height.
#[derive(Clone, PartialEq, Eq)]
pub struct Payment {
    pub(crate) note: Note,
    pub(crate) is_scanned: bool,
}

impl Payment {
    /// The pool that holds the note.
    pub fn pool(&self) -> Pool {
        self.note.place.pool
    }

    /// The height of its block.
    pub fn height(&self) -> u32 {
        self.note.place.height.into()
    }

    /// The transaction id in hex, as explorers and nodes show it. With [`Self::pool`] and
    /// [`Self::index`] it identifies the payment. Asking a server for it undoes the privacy.
    pub fn txid(&self) -> String {
        display_hash(self.note.place.txid.as_ref())
    }

    /// The output's place among its transaction's outputs in that pool.
    pub fn index(&self) -> u32 {
        self.note.place.index
    }

    /// The note's place in the pool's commitment tree.
    pub fn position(&self) -> u64 {
        self.note.place.position
    }

    /// The amount in zatoshis, of which a ZEC has 100 million.
    pub fn amount(&self) -> u64 {
        self.note.value.into()
    }

    /// The memo. While [`Self::has_details`] is false it is unknown, and this gives the empty memo.
    pub fn memo(&self) -> Memo {
        match &self.note.memo {
            Some(memo) => Memo::from_bytes(memo).expect("a decrypted memo has at most 512 bytes"),
            None => Memo(MemoBytes::empty()),
        }
    }

    /// Which of the account's addresses was paid, as the index that
    /// [`Keys::address`](crate::Keys::address) takes.
    pub fn address_index(&self) -> u128 {
        self.note.address_index.into()
    }

    /// Whether the memo is known. If not, the payment lies in one of the wallet's
    /// [`gaps`](crate::Wallet::gaps), or a sync was stopped before it asked for memos.
    pub fn has_details(&self) -> bool {
        self.note.memo.is_some()
    }

    /// Whether the scan has found it, and not only the preview. **Give nothing for it until then.**
    /// A previewed note is known to be in the tree, but its height and txid are the detector's
    /// word, and a dishonest detector chooses which payments show.
    ///
    /// A clue-only account's preview stands in for the scan. There this is true of a previewed
    /// payment too, though the same limits apply.
    pub fn is_scanned(&self) -> bool {
        self.is_scanned
    }
}

impl fmt::Debug for Payment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Payment")
            .field("pool", &self.pool())
            .field("height", &self.height())
            .finish_non_exhaustive()
    }
}
