//! Stock software for tests and benchmarks to hold ours to: Zebra, and a `zcash_client_sqlite` wallet.

mod light_client;
pub mod regtest;
mod wallet;

pub use light_client::LightClient;
pub use wallet::{PoolBalances, StockWallet};
