//! What a wallet reports to the app: payments, reorgs, and ranges of blocks in which something is
//! missing.
//!
//! Those ranges are the draft's [Gaps]. `model::apply` decides when each event is raised.
//!
//! [Gaps]: zcash_omr_protocol::drafts::detector_protocol#gaps

use crate::Payment;

/// Something that the app should know. It stays in [`Wallet::events`](crate::Wallet::events), and
/// in the saved state, until the app [acknowledges](crate::Wallet::acknowledge) it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Counts up from 1. Once the state that holds an event is saved, the event has this id for
    /// good. Before then, a crash could give the id to another. Ids start again from 1 if the
    /// saved state is lost, so they do not identify payments.
    pub id: u64,
    /// What happened.
    pub kind: EventKind,
}

/// The kinds of [`Event`]. Change raises none, and nor does a payment in the mempool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A payment is scanned, and its memo is known. One saved state raises this once for each
    /// note, and again only if [`Self::Reorg`] has dropped the payment. A wallet that is restored
    /// from its seed raises it anew, so credit a payment once for its txid, pool and index.
    ///
    /// For a clue-only account, or with a [`scan`](crate::SyncOptions::scan) of 0, it comes when a
    /// preview ends.
    Payment(Payment),
    /// A payment is scanned and in the balance, but its memo is unknown, because it did not fit the
    /// private fetch, was garbled or is from before the detector's first block. Its range is among
    /// the wallet's [gaps](Gap). [`Self::Payment`] follows if the memo ever comes.
    Note(Payment),
    /// A payment has as many confirmations as
    /// [`Confirmations::others`](crate::Confirmations::others) asks. Only a wallet on which the app
    /// has called [`set_confirmations`](crate::Wallet::set_confirmations) raises this.
    ///
    /// It comes after the payment's [`Self::Payment`]. It comes once, and again only if
    /// [`Self::Reorg`] has dropped the payment.
    Confirmed(Payment),
    /// Blocks that the wallet had covered have left the chain. This also comes when a scan reaches
    /// the tip without finding payments that had been reported, as it can after
    /// [`rescan`](crate::Wallet::rescan).
    Reorg {
        /// The last block up to which nothing has changed.
        height: u32,
        /// The payments that had been reported and no longer count. One that is mined again is
        /// reported again.
        dropped: Vec<Payment>,
    },
    /// The wallet has a new gap, because the range held more memos, matching clues or tagged change
    /// than one private fetch or constant digest has room for. A gap that the same sync's scan is
    /// due to pass raises no event.
    ///
    /// A clue-only account also gets this, with no [`pending_rows`](Gap::pending_rows), if the
    /// range has a spend with no tagged change, such as one by another wallet on the same seed.
    Overflow(Gap),
    /// The wallet has a new gap, because an answer for the range decrypted to garbage, or gave a
    /// Merkle path that does not lead to the tree.
    Damage(Gap),
}

/// A range of blocks in which the wallet knows that something may be missing. There are two kinds.
///
/// - A **gap of memos** has payments whose memos are unknown, or sends whose recipients are. The
///   money is in the balance all the same, and the balance can be final.
/// - A **gap of notes** is a range whose preview was incomplete, and which is not scanned yet. It
///   may hold notes that are not listed. An ordinary account's scan closes it. A clue-only account
///   keeps it, and its balance is not final meanwhile.
///
/// [`SyncOptions::recover`](crate::SyncOptions::recover) fills either kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// The height of the first block.
    pub from_height: u32,
    /// The height of the last block.
    pub to_height: u32,
    /// How much is missing, or `None` if that is unknown. In a gap of memos, it counts the payments
    /// and sends that lack their details. In a gap of notes, it counts the matching clues and the
    /// tagged change that the preview did not fetch.
    pub pending_rows: Option<usize>,
}
