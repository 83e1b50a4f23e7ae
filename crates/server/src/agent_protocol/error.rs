//! The protocol's error envelope, and the one mapping to it.

use axum::{
    Json,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use everthread_engine::Error;
use serde::Serialize;

use crate::Fault;

#[derive(Debug)]
pub(crate) struct ApiError {
    status: StatusCode,
    error: Described,
}

#[derive(Serialize)]
struct Envelope {
    error: Described,
}

#[derive(Debug, Serialize)]
struct Described {
    kind: Kind,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Details>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    RequestError,
    ExecutionError,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    code: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_bytes: Option<usize>,
}

impl ApiError {
    pub(super) fn plain(status: StatusCode, message: impl ToString) -> Self {
        Self { status, error: Described { kind: Kind::RequestError, message: message.to_string(), details: None } }
    }

    pub(super) fn coded(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self::plain(status, message).with(Details { code, max_bytes: None })
    }

    /// The request was in order, and carrying it out failed.
    pub(super) fn execution(message: impl ToString) -> Self {
        let error = Described { kind: Kind::ExecutionError, message: message.to_string(), details: None };
        Self { status: StatusCode::INTERNAL_SERVER_ERROR, error }
    }

    /// For reads, where a thread that the caller may not see is answered exactly as one that does not exist.
    pub(super) fn hiding(error: Error, miss: impl FnOnce() -> Self) -> Self {
        if matches!(error, Error::ThreadNotFound | Error::AccessDenied) { miss() } else { error.into() }
    }

    fn with(mut self, details: Details) -> Self {
        self.error.details = Some(details);
        self
    }
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::NoSuchRoute => Self::plain(StatusCode::NOT_FOUND, fault),
            Fault::Invalid(_) => Self::plain(StatusCode::BAD_REQUEST, fault),
            Fault::TooLarge(limit) => Self::plain(StatusCode::PAYLOAD_TOO_LARGE, fault)
                .with(Details { code: "payload_too_large", max_bytes: Some(limit) }),
            Fault::TooSlow(_) => Self::plain(StatusCode::REQUEST_TIMEOUT, fault),
            Fault::Foreign(_) => Self::coded(StatusCode::FORBIDDEN, "foreign_origin", fault),
            Fault::Unauthenticated(_) => Self::coded(StatusCode::UNAUTHORIZED, "unauthenticated", fault),
            Fault::Bug => Self::execution(fault),
            Fault::Engine(error) => error.into(),
        }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let (status, code) = match &error {
            Error::BadThreadId | Error::BadArguments(_) => return Self::plain(StatusCode::BAD_REQUEST, error),
            Error::UnknownRoute(_) | Error::MemoryNotFound => return Self::plain(StatusCode::NOT_FOUND, error),
            Error::NotCandidate => return Self::plain(StatusCode::CONFLICT, error),
            Error::AccessDenied => return Self::coded(StatusCode::FORBIDDEN, "thread_access_denied", "Forbidden"),
            Error::ThreadNotFound => (StatusCode::NOT_FOUND, "thread_not_found"),
            Error::RouteUnknown => (StatusCode::CONFLICT, "thread_route_unknown"),
            Error::RunInFlight => (StatusCode::CONFLICT, "run_in_flight"),
            Error::NoRunInFlight => (StatusCode::CONFLICT, "no_run_in_flight"),
            Error::ResumeInProgress => (StatusCode::CONFLICT, "resume_in_progress"),
            Error::ResumeRequired => (StatusCode::CONFLICT, "resume_required"),
            Error::NothingPending => (StatusCode::CONFLICT, "stale_interrupt"),
            Error::WrongPrompts(_) => (StatusCode::CONFLICT, "interrupt_set_mismatch"),
            Error::NotApprover(_) => (StatusCode::FORBIDDEN, "approver_required"),
            Error::KeyReused => (StatusCode::UNPROCESSABLE_ENTITY, "idempotency_key_reused"),
            Error::TooManyRuns(_) => (StatusCode::TOO_MANY_REQUESTS, "too_many_runs"),
            Error::Draining => (StatusCode::SERVICE_UNAVAILABLE, "shutting_down"),
            Error::Store(cause) => {
                tracing::error!(error = %cause, "a request failed");
                if !error.is_outage() {
                    return Fault::Bug.into();
                }
                return Self::coded(StatusCode::SERVICE_UNAVAILABLE, "store_unavailable", "The store is unavailable");
            }
        };
        Self::coded(status, code, error)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let passing = matches!(self.status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
        let retry = passing.then_some([(header::RETRY_AFTER, "1")]);
        (self.status, retry, Json(Envelope { error: self.error })).into_response()
    }
}
