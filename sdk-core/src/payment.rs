use std::fmt;

use zip32::DiversifierIndex;

use crate::{Memo, Pool, note::Note};

/// A payment to the account. `Debug` shows only where it is.
#[derive(Clone, PartialEq, Eq)]
pub struct Payment(pub(crate) Note);

impl Payment {
    /// The pool that holds the note.
    pub fn pool(&self) -> Pool {
        self.0.pool()
    }

    /// The height of its block.
    pub fn height(&self) -> u32 {
        self.0.height
    }

    /// The transaction id in hex, as explorers and nodes show it. With [`Self::pool`] and
    /// [`Self::index`] it identifies the payment. Asking a server for it undoes the privacy.
    pub fn txid(&self) -> String {
        crate::protocol::display_hash(&self.0.txid)
    }

    /// The output's place among its transaction's outputs in that pool.
    pub fn index(&self) -> u32 {
        self.0.index
    }

    /// The note's place in the pool's commitment tree.
    pub fn position(&self) -> u64 {
        self.0.position
    }

    /// The amount in zatoshis.
    pub fn amount(&self) -> u64 {
        self.0.value
    }

    /// The memo.
    pub fn memo(&self) -> Memo {
        Memo::from_bytes(&self.0.memo).expect("a decrypted memo has at most 512 bytes")
    }

    /// The diversifier index of the address that was paid.
    pub fn address_index(&self) -> u128 {
        DiversifierIndex::from(self.0.diversifier_index).into()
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
