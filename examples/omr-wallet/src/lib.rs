//! An example wallet on `zcash-omr`.

pub mod consensus;
pub mod draft;
mod http;
pub mod node;
pub mod notes;
pub mod prove;
pub mod secrets;
