//! How gRPC messages are framed in an HTTP body.
//!
//! Responses here have gRPC-web's form, in which the status comes last, in a frame of its own. So a
//! whole response is one string of bytes, which any HTTP client can carry. [Light-wallet calls] in
//! the detector protocol draft says when a detector answers in this form, and with which statuses.
//!
//! [Light-wallet calls]: crate::drafts::detector_protocol#light-wallet-calls

use prost::Message;

use crate::{Result, error::error};

/// The content type of gRPC over HTTP/2.
pub const CONTENT_TYPE: &str = "application/grpc";
/// The content type of gRPC-web.
pub const WEB_CONTENT_TYPE: &str = "application/grpc-web+proto";
/// What a frame adds to its content: a flag and a length.
pub const FRAME_OVERHEAD: usize = 5;
/// The largest message that is read. The compact form of a full block takes under half of this.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;

const MESSAGE: u8 = 0;
const TRAILERS: u8 = 0x80;

/// The status codes that we send or act on.
#[expect(missing_docs, reason = "gRPC defines them")]
pub mod code {
    pub const OK: u32 = 0;
    pub const CANCELLED: u32 = 1;
    pub const UNKNOWN: u32 = 2;
    pub const INVALID_ARGUMENT: u32 = 3;
    pub const DEADLINE_EXCEEDED: u32 = 4;
    pub const NOT_FOUND: u32 = 5;
    pub const RESOURCE_EXHAUSTED: u32 = 8;
    pub const ABORTED: u32 = 10;
    pub const OUT_OF_RANGE: u32 = 11;
    pub const UNIMPLEMENTED: u32 = 12;
    pub const INTERNAL: u32 = 13;
    pub const UNAVAILABLE: u32 = 14;

    /// Whether the same call may succeed later.
    pub fn is_transient(code: u32) -> bool {
        [CANCELLED, UNKNOWN, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, ABORTED, INTERNAL, UNAVAILABLE]
            .contains(&code)
    }
}

fn with_header(flag: u8, content: &[u8]) -> Vec<u8> {
    [&[flag][..], &(content.len() as u32).to_be_bytes(), content].concat()
}

/// A message in its frame.
pub fn frame(message: &impl Message) -> Vec<u8> {
    with_header(MESSAGE, &message.encode_to_vec())
}

/// The frame that ends a response. The arguments are the values of `grpc-status` and `grpc-message`.
pub fn trailers(code: u32, message: &str) -> Vec<u8> {
    with_header(TRAILERS, format!("grpc-status:{code}\r\ngrpc-message:{message}\r\n").as_bytes())
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// One of [`code`].
    pub code: u32,
    /// The cause of a failure, percent-encoded.
    pub message: String,
}

/// The messages in a body, still encoded, and the outcome if it has one. A request has none, and neither
/// has a response that was cut off.
pub fn split(mut body: &[u8]) -> Result<(Vec<&[u8]>, Option<Outcome>)> {
    let mut messages = Vec::new();
    while let Some((&[flag, a, b, c, d], rest)) = body.split_first_chunk() {
        let length = u32::from_be_bytes([a, b, c, d]) as usize;
        if !matches!(flag, MESSAGE | TRAILERS) || length > MAX_MESSAGE_BYTES {
            return Err(error!(Malformed, "the body is not uncompressed gRPC"));
        }
        let Some((content, rest)) = rest.split_at_checked(length) else { break };
        if flag == TRAILERS {
            return Ok((messages, Some(outcome(content)?)));
        }
        messages.push(content);
        body = rest;
    }
    Ok((messages, None))
}

fn outcome(trailers: &[u8]) -> Result<Outcome> {
    let text = String::from_utf8_lossy(trailers);
    let value = |wanted: &str| {
        let mut fields = text.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    };
    let code = value("grpc-status").and_then(|code| code.parse().ok());
    Ok(Outcome {
        code: code.ok_or_else(|| error!(Malformed, "the gRPC response has no status"))?,
        message: value("grpc-message").unwrap_or_default().to_owned(),
    })
}

/// Decodes one of the messages that [`split`] gave.
pub fn decode<M: Message + Default>(message: &[u8]) -> Result<M> {
    M::decode(message).map_err(|_| error!(Malformed, "a gRPC message is not of the call's type"))
}
