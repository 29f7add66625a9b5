use serde::Serialize;
use zcash_omr_protocol::{lightwalletd, routes};

/// How the paths end of requests that cost a server next to nothing, so that a slow answer means that it
/// hangs.
const QUICK_PATHS: [&str; 6] = [
    "/directory/start",
    routes::STATUS,
    lightwalletd::GET_LIGHTD_INFO,
    lightwalletd::GET_LATEST_BLOCK,
    lightwalletd::GET_MEMPOOL_TX,
    lightwalletd::SEND_TRANSACTION,
];

/// One of a wallet's two servers.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Server(&'static str);

/// An HTTP request, but for its body.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) struct RequestHead {
    id: u64,
    server: Server,
    method: &'static str,
    /// With its query, to append to the server's base URL.
    path: String,
    content_type: &'static str,
    /// Whether it is a call of the light-wallet protocol, whose response must end with its status.
    is_grpc: bool,
    /// No valid response is longer.
    max_response_bytes: usize,
    /// How long to wait before the first sending.
    delay_ms: u64,
    /// Whether a healthy server answers it at once.
    is_quick: bool,
}

impl From<&zcash_omr::Request> for RequestHead {
    fn from(request: &zcash_omr::Request) -> Self {
        Self {
            id: request.id,
            server: Server(request.server.as_str()),
            method: request.method,
            path: request.path.clone(),
            content_type: request.content_type(),
            is_grpc: request.is_grpc(),
            max_response_bytes: request.max_response_bytes,
            delay_ms: request.delay.as_millis() as u64,
            is_quick: QUICK_PATHS.iter().any(|path| request.path.ends_with(path)),
        }
    }
}

#[cfg(any(feature = "directory", feature = "vault"))]
pub(crate) fn body(request: Option<&zcash_omr::Request>) -> Vec<u8> {
    request.map(|request| request.body.clone()).unwrap_or_default()
}
