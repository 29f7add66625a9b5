//! Whose word a wallet takes for the chain.

use std::net::IpAddr;

use crate::{Network, Result, Server, error::error};

/// The servers that a wallet syncs with.
///
/// One server alone can invent a payment, or hide a spend. With two, blocks come from the light-wallet
/// server, and the detector gives a hash of the same data. Nothing can then be invented, left out or hidden
/// in the blocks that both have, while either is honest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operators {
    /// The detector alone. A sync on mainnet refuses this.
    Detector,
    /// The detector alone, which the app trusts: its own, say.
    TrustedDetector,
    /// The detector, and another operator's light-wallet server.
    Two,
}

impl Operators {
    /// What these URLs amount to. On mainnet that must be two hosts, a detector on loopback, or one that
    /// the app says it trusts.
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
