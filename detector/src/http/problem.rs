//! Errors as HTTP responses.

use axum::{
    Extension, Json,
    extract::rejection::QueryRejection,
    http::{
        StatusCode,
        header::{RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use zcash_omr_protocol::Problem;

use crate::Error;

#[derive(Clone)]
pub(super) struct Refusal {
    pub(super) status: StatusCode,
    pub(super) problem: Problem,
    pub(super) retry_seconds: Option<u64>,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        let problem = Problem { code: code.into(), message: message.into() };
        Self {
            status,
            problem,
            retry_seconds: (status == StatusCode::SERVICE_UNAVAILABLE).then_some(5),
        }
    }

    pub(super) fn busy() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", "the detector's queue is full")
    }

    pub(super) fn retry_after(self, seconds: u64) -> Self {
        Self { retry_seconds: Some(seconds), ..self }
    }

    /// Logs the cause, which names the operator's files and so is not for clients.
    pub(super) fn internal(error: impl std::fmt::Display) -> Self {
        tracing::error!(%error, "cannot answer a request");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal",
            "the detector failed; its log has the cause",
        )
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::BadRequest(cause) => Self::new(StatusCode::BAD_REQUEST, "bad_request", cause),
            Error::ChainChanged => {
                Self::new(StatusCode::CONFLICT, "chain_changed", error.to_string())
            }
            Error::NoSuchBlock(cause) => Self::new(StatusCode::NOT_FOUND, "not_found", cause),
            Error::UnknownSubscription => {
                Self::new(StatusCode::NOT_FOUND, "unknown_subscription", error.to_string())
            }
            Error::SubscriptionsFull => {
                Self::new(StatusCode::FORBIDDEN, "subscriptions_full", error.to_string())
                    .retry_after(3600)
            }
            Error::TokenRequired => {
                Self::new(StatusCode::UNAUTHORIZED, "token_required", error.to_string())
            }
            Error::NotOffered(_) => {
                Self::new(StatusCode::NOT_FOUND, "not_offered", error.to_string())
            }
            Error::SessionGone => Self::new(StatusCode::GONE, "session_gone", error.to_string()),
            Error::BadSignature => {
                Self::new(StatusCode::FORBIDDEN, "bad_signature", error.to_string())
            }
            Error::OverQuota(cause) => Self::new(StatusCode::FORBIDDEN, "over_quota", cause),
            Error::Conflict => Self::new(StatusCode::CONFLICT, "conflict", error.to_string()),
            Error::NotReady { .. } => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "not_ready", error.to_string())
            }
            Error::Cancelled => {
                Self::new(StatusCode::REQUEST_TIMEOUT, "cancelled", error.to_string())
            }
            error => Self::internal(error),
        }
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Self {
        Error::BadRequest(rejection.body_text()).into()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let retry = self.retry_seconds.map(|seconds| [(RETRY_AFTER, seconds)]);
        let challenge =
            (self.status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        // The extension lets the gRPC routes put it in their own form.
        (self.status, retry, challenge, Extension(self.clone()), Json(self.problem)).into_response()
    }
}
