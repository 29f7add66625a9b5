//! The settings of a connection.

use std::num::NonZeroUsize;
use std::time::Duration;

use zeroize::Zeroizing;

/// How to reach the servers, and how long to wait for them. Start from [`Options::default`], and set the
/// fields that you need.
///
/// It is not `Debug`, since URLs, the token and the header can be secrets.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The URL of a light-wallet server that someone other than the detector's operator runs. Blocks come
    /// from it, over gRPC, and count only if the detector agrees.
    pub lightwalletd: Option<String>,
    /// Lets a mainnet wallet rely on a remote detector alone, which can then invent and hide payments.
    pub trust_detector: bool,
    /// The access token, for a detector that asks for one. It is sent only to subscribe to the constant
    /// digest or to make a vault, so the detector cannot link other requests by it.
    pub token: Option<Zeroizing<String>>,
    /// How long one try of a request may take, to the response's last byte. The default is 300 s.
    pub timeout: Duration,
    /// How many times a request is sent again, after growing pauses, if its server is busy or out of reach.
    /// The default is 5.
    pub retries: u32,
    /// How many threads compute during a sync. The default is one for each core.
    pub threads: Option<NonZeroUsize>,
    /// An `http`, `https`, `socks5` or `socks5h` URL, through which every server is reached unless it is on
    /// loopback. The proxy resolves the servers' names.
    ///
    /// The default is the first of `ALL_PROXY`, `HTTPS_PROXY` and `HTTP_PROXY` that is set, whatever a
    /// server's scheme, for all hosts but those in `NO_PROXY`. A node's credentials go through that
    /// one only encrypted: over HTTPS, or to an onion service.
    pub proxy: Option<String>,
    /// Certificates in PEM to trust beside Mozilla's roots and the system's, for servers under a private
    /// authority. `SSL_CERT_FILE` and `SSL_CERT_DIR` take the place of the system's.
    pub root_certificates: Option<String>,
    /// A header for each call to a node's JSON-RPC, as `Name: value`, such as a hosted node's API key. No
    /// other server gets it.
    pub rpc_header: Option<Zeroizing<String>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            lightwalletd: None,
            trust_detector: false,
            token: None,
            timeout: Duration::from_secs(300),
            retries: 5,
            threads: None,
            proxy: None,
            root_certificates: None,
            rpc_header: None,
        }
    }
}
