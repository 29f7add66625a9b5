//! Counts what is sent and received.

use zcash_omr::Request;

/// How much was sent to and received from all servers. It counts the bodies of requests and responses, and
/// not their headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The requests that were answered. One that was answered twice counts twice.
    pub requests: u64,
    /// The bytes of those requests.
    pub upload_bytes: u64,
    /// The bytes of their responses.
    pub download_bytes: u64,
}

impl Traffic {
    pub(crate) fn count(&mut self, request: &Request, response: &[u8]) {
        self.requests += 1;
        self.upload_bytes += request.body.len() as u64;
        self.download_bytes += response.len() as u64;
    }
}
