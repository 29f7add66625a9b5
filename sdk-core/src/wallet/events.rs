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
    /// A payment was found.
    Payment(Payment),
    /// Blocks that the wallet had covered left the chain.
    Reorg {
        /// The last block that still stands.
        height: u32,
        /// The payments that went with them. One that is mined again is reported again.
        dropped: Vec<Payment>,
    },
    /// More rows matched than one batch could fetch, and the rest are pending; or more than a
    /// constant digest's capacity, and the whole range is.
    Overflow(Gap),
    /// A response for this range decrypted to garbage. Nothing was taken from it. If it was a
    /// look-up, no row is pending, and the balance counts the notes that are.
    Damage(Gap),
}

/// A range that may hold payments that the wallet has not got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// The first block.
    pub from_height: u32,
    /// The last block.
    pub to_height: u32,
    /// The matching rows that wait to be fetched, or `None` if the range must be detected again. After
    /// a reorg some of them may be gone.
    pub pending_rows: Option<usize>,
}
