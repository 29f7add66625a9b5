use std::fmt;

use zcash_omr_protocol::display_hash;
use zcash_protocol::memo::MemoBytes;

use crate::{Memo, Pool, note::Note};

/// A payment to the account. `Debug` shows only where it is.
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

    /// The amount in zatoshis.
    pub fn amount(&self) -> u64 {
        self.note.value.into()
    }

    /// The memo. Without [`Self::has_details`] it is unknown, and this gives the empty one.
    pub fn memo(&self) -> Memo {
        match &self.note.memo {
            Some(memo) => Memo::from_bytes(memo).expect("a decrypted memo has at most 512 bytes"),
            None => Memo(MemoBytes::empty()),
        }
    }

    /// The diversifier index of the address that was paid.
    pub fn address_index(&self) -> u128 {
        self.note.address_index.into()
    }

    /// Whether the memo is known. If not, the payment lies in one of the wallet's
    /// [`gaps`](crate::Wallet::gaps), or a sync was stopped before it asked for memos.
    pub fn has_details(&self) -> bool {
        self.note.memo.is_some()
    }

    /// Whether the scan has found it. Until then the note is known to be in the tree, but its height and
    /// txid are the detector's word, and a dishonest one chooses which payments show: give nothing for it yet.
    ///
    /// A clue-only account's preview stands in for the scan, so there this is true while those limits hold.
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
