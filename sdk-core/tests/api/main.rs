//! The public API on its own, with no detector.

mod clue_only;
mod expiry;
mod keys;
mod public_vectors;
mod receivers;
mod requests;
mod saved_state;
mod seeds;
mod vector_files;

use zcash_address::unified::{self, Container, Encoding, Receiver, Revision, Uitem};
use zcash_omr::{Address, ErrorCode, Keys, Network, Result};

fn keys(network: Network, account: u32) -> Keys {
    Keys::from_seed(&[7; 32], network, account).unwrap()
}

fn receivers(address: &Address) -> Vec<Receiver> {
    unified::Address::decode(&address.to_string()).unwrap().2.items()
}

/// An index at which the account has both shielded receivers.
fn full_address(keys: &Keys, nth: usize) -> Address {
    (0..)
        .map(|index| keys.address(index).unwrap())
        .filter(|address| receivers(address).len() == 3)
        .nth(nth)
        .unwrap()
}

fn mainnet_address(revision: Revision, receivers: impl IntoIterator<Item = Receiver>) -> String {
    let address = unified::Address::try_from_items(
        revision,
        receivers.into_iter().map(Uitem::Data).collect(),
    );
    address.unwrap().encode(&zcash_protocol::consensus::NetworkType::Main)
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, code: ErrorCode, cause: &str) {
    let error = result.unwrap_err();
    let message = error.to_string();
    assert_eq!(error.code(), code, "{message}");
    assert!(
        message.contains(cause) && message.len() < 300 && !message.contains(char::is_control),
        "{message}"
    );
}
