//! Requests and responses in gRPC's two forms, which differ only in where a call's status goes.

use std::{convert::Infallible, future::ready};

use axum::{
    body::{Body, Bytes},
    extract::Request,
    http::{
        HeaderMap, HeaderName, HeaderValue, StatusCode, Version,
        header::{CONTENT_TYPE, RETRY_AFTER},
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures_util::{Stream, StreamExt, stream};
use http_body_util::StreamBody;
use hyper::body::Frame;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use zcash_omr_protocol::lightwalletd::{
    self, Message,
    grpc::{self, code},
};

use super::{Answer, problem::Refusal, upload};
use crate::Error;

/// The largest request of a scan names two blocks.
const MAX_REQUEST_BYTES: usize = 1024;
const STATUS: HeaderName = HeaderName::from_static("grpc-status");
const MESSAGE: HeaderName = HeaderName::from_static("grpc-message");
/// The ASCII characters that `grpc-message` escapes.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// gRPC proper: the status is in HTTP/2's trailers.
    Native,
    /// gRPC-web: the status is the body's last frame.
    Web,
}

impl Form {
    /// Whatever is not plainly gRPC counts as gRPC-web, so a client that can only post bytes is served.
    pub(super) fn of(request: &Request) -> Self {
        let kind = request.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let kind = kind.and_then(|kind| kind.split(';').next()).unwrap_or_default();
        match (request.version(), kind.trim().to_ascii_lowercase().as_str()) {
            (Version::HTTP_2, "application/grpc" | "application/grpc+proto") => Self::Native,
            _ => Self::Web,
        }
    }

    /// The response with one message.
    pub(super) fn unary(self, message: &impl Message) -> Response {
        self.streaming(stream::once(ready(Ok(grpc::frame(message).into()))))
    }

    /// The response that sends framed messages until they end or fail, and then the status.
    pub(super) fn streaming(self, parts: impl Stream<Item = Answer> + Send + 'static) -> Response {
        let frames = stream::unfold(Some(Box::pin(parts)), move |parts| async move {
            let mut parts = parts?;
            let (frame, rest) = match parts.next().await {
                Some(Ok(part)) => (Frame::data(part), Some(parts)),
                Some(Err(refusal)) => {
                    (self.last_frame(code_of(&refusal), &refusal.problem.message), None)
                }
                None => (self.last_frame(code::OK, ""), None),
            };
            Some((Ok::<_, Infallible>(frame), rest))
        });
        let kind = match self {
            Self::Native => grpc::CONTENT_TYPE,
            Self::Web => grpc::WEB_CONTENT_TYPE,
        };
        ([(CONTENT_TYPE, kind)], Body::new(StreamBody::new(frames))).into_response()
    }

    fn last_frame(self, code: u32, message: &str) -> Frame<Bytes> {
        let message = utf8_percent_encode(message, ESCAPED).to_string();
        match self {
            Self::Native => {
                let message = HeaderValue::try_from(message).expect("it is printable ASCII");
                Frame::trailers(HeaderMap::from_iter([(STATUS, code.into()), (MESSAGE, message)]))
            }
            Self::Web => Frame::data(grpc::trailers(code, &message).into()),
        }
    }
}

fn code_of(refusal: &Refusal) -> u32 {
    match refusal.status {
        StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE => code::INVALID_ARGUMENT,
        StatusCode::NOT_FOUND => code::NOT_FOUND,
        StatusCode::CONFLICT => code::ABORTED,
        StatusCode::TOO_MANY_REQUESTS => code::RESOURCE_EXHAUSTED,
        StatusCode::NOT_IMPLEMENTED => code::UNIMPLEMENTED,
        StatusCode::REQUEST_TIMEOUT | StatusCode::SERVICE_UNAVAILABLE => code::UNAVAILABLE,
        _ => code::INTERNAL,
    }
}

/// A call's one message, and the form that its response must take.
pub(super) async fn receive<M: Message + Default>(request: Request) -> Result<(M, Form), Refusal> {
    let form = Form::of(&request);
    let body = upload::read(request, MAX_REQUEST_BYTES).await?;
    Ok((message(&body)?, form))
}

/// The one message in a call's body.
pub(super) fn message<M: Message + Default>(body: &[u8]) -> Result<M, Refusal> {
    let malformed = |cause: zcash_omr_protocol::Error| Error::BadRequest(cause.to_string());
    match grpc::split(body).map_err(malformed)? {
        (messages, None)
            if messages.len() == 1 && messages[0].len() + grpc::FRAME_OVERHEAD == body.len() =>
        {
            Ok(grpc::decode(messages[0]).map_err(malformed)?)
        }
        _ => Err(Error::BadRequest("the body must be one whole gRPC message".into()).into()),
    }
}

/// Gives a call's refusal as a gRPC status. The limits and the metrics, which lie within this, see it as
/// they see any other route's.
pub(super) async fn translate_refusal(request: Request, next: Next) -> Response {
    let form = request.uri().path().starts_with(lightwalletd::SERVICE).then(|| Form::of(&request));
    let mut response = next.run(request).await;
    let Some((form, refusal)) = form.zip(response.extensions_mut().remove::<Refusal>()) else {
        return response;
    };
    let retry = refusal.retry_seconds.map(|seconds| [(RETRY_AFTER, seconds)]);
    (retry, form.streaming(stream::once(ready(Err(refusal))))).into_response()
}
