//! The SDK beside a stock `zcash_client_sqlite` wallet.
//!
//! [`store::Store`] is the stock wallet. It owns the balance, and scans a node's blocks as it would a
//! light-wallet server's. Adopting the SDK adds two things: [`send`] attaches clues and tags change, and
//! [`merge`] shows what a detector found ahead of its scan.

mod blocks;
pub mod merge;
pub mod send;
pub mod store;
