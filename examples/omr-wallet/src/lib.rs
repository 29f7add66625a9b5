//! An example wallet on `zcash-omr`: what an app adds to the SDK to send and to receive.
//!
//! **Sending** is three steps, which can run in different places:
//!
//! 1. [`notes::Funds`] takes a synced wallet's notes, and holds their anchors to a [`node::Node`]'s.
//! 2. [`plan::Plan`] picks notes and a fee, and gives an unfinalised PCZT with its clues.
//! 3. [`prove::prove_and_sign`] makes the transaction. Only this step needs the spending key.
//!
//! **Receiving** is [`detector::Detector::sync`], which carries the SDK's requests over HTTP and
//! keeps its state in a [`state_file::StateFile`].

pub mod consensus;
pub mod detector;
pub mod draft;
mod http;
pub mod node;
pub mod notes;
pub mod plan;
pub mod prove;
pub mod secrets;
pub mod state_file;
