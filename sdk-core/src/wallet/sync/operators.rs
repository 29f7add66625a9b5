//! Which servers a wallet takes the chain from, and the rule that on mainnet one remote server is
//! not enough.
//!
//! This implements the draft's [Operators].
//!
//! [Operators]: zcash_omr_protocol::drafts::detector_protocol#operators

use std::net::IpAddr;

use crate::{Network, Result, Server, error::error};

/// The servers that a wallet syncs with.
///
/// One server alone can invent a payment, or hide a spend. With two, blocks come from the
/// light-wallet server, and the detector gives a hash of the same data. While either is honest,
/// nothing can then be invented, left out or hidden in the scanned blocks that both have.
///
/// A wallet's saved state does not depend on its servers, so the app can change them between syncs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operators {
    /// The detector alone, which then serves the blocks too. A sync on mainnet refuses this.
    Detector,
    /// The detector alone, on any network, because the app trusts it. It may be the app's own.
    TrustedDetector,
    /// The detector, and another operator's light-wallet server, such as lightwalletd or Zebra's
    /// own. That server gives the blocks and the mempool, and takes the wallet's transactions.
    ///
    /// The birthday may then be before the detector's first block. The earlier blocks are on the
    /// light-wallet server's word alone, and their memos stay unknown.
    Two,
}

impl Operators {
    /// Chooses the variant for these URLs. It is [`Self::Two`] if there is a `lightwalletd`. A lone
    /// detector is trusted if `trust_detector` is set, or if it is on loopback.
    ///
    /// # Errors
    ///
    /// [`InvalidArgument`](crate::ErrorCode::InvalidArgument) on mainnet, if the detector is not
    /// trusted and there is no second operator. Two URLs with the same host count as one operator
    /// there.
    pub fn new(
        network: Network,
        detector: &str,
        lightwalletd: Option<&str>,
        trust_detector: bool,
    ) -> Result<Self> {
        let detector = host(detector);
        let is_trusted = trust_detector || is_loopback(&detector);
        let lone = if is_trusted { Self::TrustedDetector } else { Self::Detector };
        match lightwalletd {
            Some(other) if host(other) != detector => Ok(Self::Two),
            Some(_) => lone.check(network).map(|()| Self::Two),
            None => lone.check(network).map(|()| lone),
        }
    }

    /// Who gives the compact blocks and the mempool, and takes transactions.
    pub(in crate::wallet) fn block_server(self) -> Server {
        if self == Self::Two { Server::Lightwalletd } else { Server::Detector }
    }

    pub(super) fn check(self, network: Network) -> Result<()> {
        if (self, network) == (Self::Detector, Network::Main) {
            return Err(error!(
                InvalidArgument,
                "on mainnet one remote operator could invent a payment: name another's light-wallet server \
                 (lightwalletd, --lightwalletd), or say that you trust this one (trustDetector, --trust-detector)"
            ));
        }
        Ok(())
    }
}

/// A URL's host, in lower case and with no brackets or final dot.
fn host(url: &str) -> String {
    let rest = url.trim().split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let address = authority.rsplit('@').next().unwrap_or_default();
    let host = match address.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next(),
        None => address.split(':').next(),
    };
    host.unwrap_or_default().trim_end_matches('.').to_ascii_lowercase()
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::{Operators::*, *};

    #[test]
    fn mainnet_takes_two_hosts_or_trust() {
        let main =
            |detector, other, trust| Operators::new(Network::Main, detector, other, trust).ok();
        for local in
            ["http://127.0.0.1:8237", " HTTP://LocalHost/omr", "http://[::1]:1", "http://127.9.9.9"]
        {
            assert_eq!(main(local, None, false), Some(TrustedDetector), "{local}");
            assert_eq!(main(local, Some(local), false), Some(Two), "{local}");
        }
        for remote in [
            "https://omr.example",
            "http://127.0.0.1.example",
            "http://localhost:1@omr.example",
            "http://omr.example\\@localhost",
            "http://omr.example/@localhost",
            "http://[2001:db8::1]",
        ] {
            assert_eq!(main(remote, None, false), None, "{remote}");
            assert_eq!(main(remote, None, true), Some(TrustedDetector));
            assert_eq!(main(remote, Some("https://blocks.example:9067"), false), Some(Two));
            assert_eq!(Operators::new(Network::Test, remote, None, false), Ok(Detector));
        }
        assert_eq!(main("https://omr.example", Some("https://OMR.example.:9067"), false), None);
    }
}
