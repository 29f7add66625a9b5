//! What a wallet reports to the app.

use crate::Payment;

/// Something that the app should know.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Counts up from 1. An event keeps its id once the state that holds it is saved.
    pub id: u64,
    /// What happened.
    pub kind: EventKind,
}

/// The kinds of [`Event`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A payment is scanned, and its memo is known. This comes once for each note, so a program can credit
    /// by it. With a [`scan`](crate::SyncOptions::scan) of 0 it comes when a preview ends.
    Payment(Payment),
    /// A payment is scanned and in the balance, but its memo is unknown. [`Self::Payment`] follows if the
    /// memo ever comes.
    Note(Payment),
    /// A payment that was reported has the confirmations that the app
    /// [has set](crate::Wallet::set_confirmations). Without that call there are none of these.
    Confirmed(Payment),
    /// Blocks that the wallet had covered left the chain, or a finished scan did not find payments that
    /// had been reported.
    Reorg {
        /// The last block up to which nothing has changed.
        height: u32,
        /// The payments that went with them. One that is mined again is reported again.
        dropped: Vec<Payment>,
    },
    /// More was wanted of a range than one private fetch, or a constant digest, holds. Or a clue-only
    /// account was spent from there with no tagged change, as by another wallet on the same seed.
    Overflow(Gap),
    /// A response for this range decrypted to garbage, or gave a witness that does not hold.
    Damage(Gap),
}

/// A range with payments whose memos are unknown, or sends whose recipients are. Or one that is not scanned yet, and whose preview was
/// incomplete, so that it may hold notes that are not listed. A clue-only account's balance is not final
/// while it has one of those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// The first block.
    pub from_height: u32,
    /// The last block.
    pub to_height: u32,
    /// The payments and sends without those details, or the matches and tagged change that the preview did not fetch. It is
    /// `None` if their number is unknown.
    pub pending_rows: Option<usize>,
}
