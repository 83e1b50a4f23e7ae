//! The error envelope of the Agent Protocol and AG-UI, and the one mapping to it.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_core::id::ThreadId;
use everthread_engine::{Caller, Engine, Error, ForRead, ThreadHandle};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::{Fault, advice};

#[derive(Debug)]
pub(crate) struct ApiError {
    status: StatusCode,
    error: Described,
    /// The middleware's own body, which is sent with no envelope.
    verbatim: Option<Box<Option<serde_json::Value>>>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct ErrorEnvelope {
    error: Described,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = AgentProtocolError)]
struct Described {
    kind: Kind,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Details>,
    /// Groups the faults in an AG-UI request.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'static str>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ErrorKind)]
enum Kind {
    RequestError,
    ExecutionError,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ErrorDetails)]
struct Details {
    code: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_bytes: Option<usize>,
}

impl ApiError {
    pub(crate) fn plain(status: StatusCode, message: impl ToString) -> Self {
        Self {
            status,
            error: Described { kind: Kind::RequestError, message: message.to_string(), details: None, code: None },
            verbatim: None,
        }
    }

    pub(crate) fn coded(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self::plain(status, message).with(Details { code, max_bytes: None })
    }

    /// The request was in order, and carrying it out failed.
    pub(crate) fn execution(message: impl ToString) -> Self {
        let error = Described { kind: Kind::ExecutionError, message: message.to_string(), details: None, code: None };
        Self { status: StatusCode::INTERNAL_SERVER_ERROR, error, verbatim: None }
    }

    /// For reads, where a thread that the caller may not see is answered exactly as one that does not exist.
    pub(crate) fn hiding(error: Error, miss: impl FnOnce() -> Self) -> Self {
        if matches!(error, Error::ThreadNotFound | Error::AccessDenied) { miss() } else { error.into() }
    }

    pub(crate) fn in_group(mut self, code: &'static str) -> Self {
        self.error.code = Some(code);
        self
    }

    fn with(mut self, details: Details) -> Self {
        self.error.details = Some(details);
        self
    }
}

/// For the reads that show a thread's activity, where a denial is the same as a miss.
pub(crate) async fn readable(
    engine: &Engine,
    caller: &Caller,
    id: &ThreadId,
) -> Result<ThreadHandle<ForRead>, ApiError> {
    engine.thread_for_read(caller, id).await.map_err(|error| ApiError::hiding(error, || Error::ThreadNotFound.into()))
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        match (fault.told(), fault) {
            ((status, code, message), Fault::TooLarge(limit, _)) => {
                Self::plain(status, message).with(Details { code, max_bytes: Some(limit) })
            }
            ((status, code, _), Fault::Engine(Error::AccessDenied)) => Self::coded(status, code, "Forbidden"),
            ((status, _, message), Fault::Engine(Error::Refused { body, .. })) => {
                Self { verbatim: Some(Box::new(body)), ..Self::plain(status, message) }
            }
            ((_, "internal_error", message), _) => Self::execution(message),
            // The protocol gives no code where the status says it all.
            ((status, "invalid_request" | "not_found" | "conflict" | "request_timeout", message), _) => {
                Self::plain(status, message)
            }
            ((status, code, message), _) => Self::coded(status, code, message),
        }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Fault::Engine(error).into()
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        match self.verbatim.map(|body| *body) {
            Some(Some(body)) => (self.status, Json(body)).into_response(),
            Some(None) => self.status.into_response(),
            None => {
                let advice = advice(self.status, self.error.details.as_ref().map_or("", |details| details.code));
                (self.status, advice, Json(ErrorEnvelope { error: self.error })).into_response()
            }
        }
    }
}
