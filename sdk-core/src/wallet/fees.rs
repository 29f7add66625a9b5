//! Chooses the [ZIP 317](https://zips.z.cash/zip-0317) fee rate for a send, and recognises the
//! usual fee of a send that is restored from the chain.
//!
//! The draft's [Sending] says when a wallet may take the rate that the detector advises.
//!
//! [Sending]: zcash_omr_protocol::drafts::detector_protocol#sending

use crate::{Carrier, Network, TransactionShape};

/// The zatoshis for each action that ZIP 317 first set.
const FIRST_RATE: u64 = 5000;
/// What nodes have since lowered that to.
const LOWERED_RATE: u64 = 1000;
/// Where mainnet's nodes lower it.
const MAINNET_LOWERING: u32 = 3_590_000;

/// The rate for a transaction that is meant for the block at `height`. It is the one that the detector's
/// node `advises`, unless that is a rate which no network has: a fee is public, and an odd one would mark
/// the wallet's transactions or drain it.
pub(super) fn marginal_fee(network: Network, height: u32, advised: Option<u64>) -> u64 {
    match (advised, network) {
        (Some(rate @ (FIRST_RATE | LOWERED_RATE)), _) => rate,
        (_, Network::Test) => LOWERED_RATE,
        (_, Network::Main) if height >= MAINNET_LOWERING => LOWERED_RATE,
        _ => FIRST_RATE,
    }
}

/// Whether a wallet would pay this fee for a transaction of this shape, with an OP_RETURN of up to
/// `clues` clues.
pub(super) fn is_conventional(fee: u64, shape: &TransactionShape, clues: usize) -> bool {
    let carriers = (0..=clues).map_while(|clues| Carrier::OpReturn.requirements(shape, clues).ok());
    carriers
        .map(|carrier| carrier.logical_actions as u64)
        .any(|actions| [actions * FIRST_RATE, actions * LOWERED_RATE].contains(&fee))
}

#[cfg(test)]
mod tests {
    use super::{Network::*, *};

    #[test]
    fn the_rate_follows_the_node_within_reason() {
        for advised in [None, Some(0), Some(1001), Some(u64::MAX)] {
            let at = [(Main, 3_589_999), (Main, 3_590_000), (Test, 1), (Regtest, 4_000_000)];
            let rates = at.map(|(network, height)| marginal_fee(network, height, advised));
            assert_eq!(rates, [5000, 1000, 1000, 5000]);
        }
        assert_eq!(marginal_fee(Regtest, 1, Some(1000)), 1000);
        assert_eq!(marginal_fee(Test, 1, Some(5000)), 5000);
    }
}
