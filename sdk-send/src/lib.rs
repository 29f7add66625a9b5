//! Builds, proves and signs Zcash transactions that carry `zcash-omr` clues.
//!
//! Sending is three steps, which can run in different places:
//!
//! 1. [`notes::Funds`] takes a synced wallet's notes, and holds their anchors to a [`node::Node`]'s.
//! 2. [`plan::Plan`] picks notes and a fee, and gives an unfinalised PCZT with its clues and tagged change.
//! 3. [`prove::prove_and_sign`] makes the transaction. Only this step needs the spending key.

pub mod consensus;
pub mod draft;
mod http;
pub mod node;
pub mod notes;
pub mod plan;
pub mod prove;
pub mod secrets;
