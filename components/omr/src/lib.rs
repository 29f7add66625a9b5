//! Oblivious Message Retrieval, after *PerfOMR: Oblivious Message Retrieval with Reduced
//! Communication and Computation*.
//!
//! A recipient publishes a clue key, a sender attaches a clue to each message, and a detector
//! that holds a detection key returns a digest from which only the recipient can tell which rows
//! are theirs.

pub mod compact;
pub mod constant;
pub mod linear;
mod sample;
#[cfg(feature = "server")]
pub mod screen;
pub mod wide;
