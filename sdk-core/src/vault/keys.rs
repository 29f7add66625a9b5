//! Derives a vault's secrets from the seed and the detector's URL, so that two detectors see no key
//! in common.
//!
//! This is in no draft: see [Vaults] in the page on formats.
//!
//! [Vaults]: zcash_omr_protocol::drafts::formats#vaults

use ed25519_dalek::SigningKey;
use fluent_uri::Uri;
use omr_ring::Xof;
use zcash_omr_protocol::vault::{VaultId, vault_id};
use zeroize::Zeroizing;

use crate::{Network, Result, error::error};

type Secret = Zeroizing<[u8; 32]>;

/// Everything that a detector sees of a vault comes from these.
#[derive(Clone)]
pub(super) struct VaultKeys {
    pub(super) secret: Secret,
    pub(super) signer: SigningKey,
    /// Mixed into the randomness, so that a weak generator gives no secret away.
    pub(super) hedge: Secret,
}

impl VaultKeys {
    fn read(stream: &mut Xof) -> Self {
        let [secret, signer, hedge]: [Secret; 3] = [(); 3].map(|()| Zeroizing::new(stream.array()));
        Self { secret, signer: SigningKey::from_bytes(&signer), hedge }
    }

    pub(super) fn id(&self) -> VaultId {
        vault_id(self.signer.verifying_key().as_bytes())
    }
}

pub(super) struct AccountKeys {
    /// Those of format 1, which are the same at every detector. They make no vault.
    pub(super) shared: VaultKeys,
    root: Secret,
}

impl AccountKeys {
    pub(super) fn new(seed: &[u8], network: Network, account: u32) -> Self {
        let parts = [seed, network.as_str().as_bytes(), &account.to_le_bytes()];
        let mut stream = Xof::new("zcash-omr/vault", &parts);
        let shared = VaultKeys::read(&mut stream);
        Self { shared, root: Zeroizing::new(stream.array()) }
    }

    pub(super) fn at(&self, detector: &DetectorName) -> VaultKeys {
        let parts = [&self.root[..], detector.0.as_bytes()];
        VaultKeys::read(&mut Xof::new("zcash-omr/vault/detector", &parts))
    }
}

/// The host, port and path that the wallet sends to, which no detector can choose for it. The scheme is
/// left out, so that a detector can take up HTTPS.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct DetectorName(String);

impl DetectorName {
    /// `what` names the URL in an error, which never quotes it, as it may hold a password.
    pub(super) fn parse(what: &str, url: &str) -> Result<Self> {
        Self::of(url).ok_or_else(|| {
            error!(
                InvalidArgument,
                "{what} must look like http://HOST:PORT or https://HOST, in ASCII and with no query"
            )
        })
    }

    fn of(url: &str) -> Option<Self> {
        let uri = Uri::parse(url.trim()).ok()?.normalize();
        let default_port = match uri.scheme().as_str() {
            "http" => 80,
            "https" => 443,
            _ => return None,
        };
        let authority = uri.authority()?;
        let host = authority.host().trim_end_matches('.');
        let port = authority.port_to_u16().ok()?.filter(|&port| port != default_port);
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        let path = uri.path().as_str().trim_end_matches('/');
        let is_base = !host.is_empty() && !uri.has_query() && !uri.has_fragment();
        is_base.then(|| Self(format!("{host}{port}{path}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_url_gives_one_name() {
        for (url, name) in [
            ("https://omr.example", "omr.example"),
            (" HTTPS://OMR.Example.:443// ", "omr.example"),
            ("http://alice:secret@omr.example:80/", "omr.example"),
            ("https://omr.example:/a/..", "omr.example"),
            ("https://omr.example:80", "omr.example:80"),
            ("https://omr.example:08237/%7eMain/", "omr.example:8237/~Main"),
            ("http://[0:0:0:0:0:0:0:1]:8237", "[::1]:8237"),
            ("https://omr.example@other.example", "other.example"),
        ] {
            assert_eq!(DetectorName::of(url), Some(DetectorName(name.into())), "{url}");
        }
    }

    #[test]
    fn what_is_no_base_url_is_refused_and_not_quoted() {
        for url in [
            "",
            "omr.example",
            "ftp://omr.example",
            "https://",
            "https://omr.example:65536",
            "https://omr.example?a",
            "https://other.example#@omr.example",
            "https://other.example\\@omr.example",
        ] {
            let message = DetectorName::parse("the URL", url).unwrap_err().to_string();
            assert!(message.contains("the URL must") && !message.contains("example"), "{url}");
        }
    }

    #[test]
    fn no_secret_is_the_same_at_two_detectors() {
        let account = AccountKeys::new(&[1; 32], Network::Regtest, 0);
        let at = |url| account.at(&DetectorName::of(url).unwrap());
        let all = [account.shared.clone(), at("http://a"), at("http://b"), at("http://a/b")];
        let secrets =
            all.iter().flat_map(|keys| [*keys.secret, keys.signer.to_bytes(), *keys.hedge]);
        assert_eq!(secrets.collect::<std::collections::HashSet<_>>().len(), 12);
    }
}
