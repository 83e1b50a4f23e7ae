//! OpenAI's error body, and the one mapping to it.

use std::fmt::Display;

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_core::run::{Cause, Outcome};
use everthread_engine::Error;
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::{Fault, advice};

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = OpenAiError)]
pub(super) struct ApiError {
    #[serde(skip)]
    status: StatusCode,
    /// Nothing was stored, and the same request may succeed in a moment.
    #[serde(skip)]
    is_passing: bool,
    pub(super) message: String,
    #[serde(rename = "type")]
    kind: &'static str,
    /// The field that is at fault, where it is known.
    param: Option<&'static str>,
    pub(super) code: &'static str,
}

#[derive(Serialize, ToSchema)]
#[schema(as = OpenAiErrorBody)]
pub(super) struct ErrorBody {
    pub(super) error: ApiError,
}

impl ApiError {
    pub(super) fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        let kind = match status {
            StatusCode::UNAUTHORIZED => "authentication_error",
            StatusCode::FORBIDDEN => "permission_error",
            StatusCode::TOO_MANY_REQUESTS => "rate_limit_error",
            _ if status.is_server_error() => "server_error",
            _ => "invalid_request_error",
        };
        Self { status, is_passing: false, message: message.into(), kind, param: None, code }
    }

    /// Refuses a field. `wrong` completes a sentence that begins with its name.
    pub(super) fn invalid(param: &'static str, wrong: impl Display) -> Self {
        let message = format!("`{param}` {wrong}");
        Self { param: Some(param), ..Self::new(StatusCode::BAD_REQUEST, "invalid_request", message) }
    }

    /// Refuses a field whose meaning the server cannot honour.
    pub(super) fn unsupported(param: &'static str, why: impl Display) -> Self {
        Self { code: "unsupported_parameter", ..Self::invalid(param, format_args!("is not supported: {why}")) }
    }

    /// Why a run did not get to its answer, unless somebody stopped it.
    pub(super) fn of_outcome(outcome: &Outcome) -> Option<Self> {
        let is_budget = outcome.failed_by(Cause::Budget);
        let status = if is_budget { StatusCode::TOO_MANY_REQUESTS } else { StatusCode::INTERNAL_SERVER_ERROR };
        Some(Self::new(status, everthread_views::error_code(outcome), outcome.error()?))
    }

    /// For a client that waits for the answer, and would take half of one for the whole.
    pub(super) fn unless_answered(outcome: &Outcome) -> Result<(), Self> {
        if *outcome == Outcome::Cancelled {
            let message = "The run was cancelled, by a request or because its server was stopping";
            return Err(Self::new(StatusCode::CONFLICT, "run_cancelled", message));
        }
        Self::of_outcome(outcome).map_or(Ok(()), Err)
    }

    /// For a request that has started a run, and would start another if it were sent again.
    #[must_use]
    pub(super) fn after_start(self) -> Self {
        Self { is_passing: false, ..self }
    }
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        let (status, code, message) = fault.told_as_text();
        match code {
            "run_not_found" => Self::new(status, "response_not_found", "There is no such response"),
            "thread_not_found" => Self::new(status, "conversation_not_found", "There is no such conversation"),
            "agent_not_found" => Self { param: Some("model"), ..Self::new(status, "model_not_found", message) },
            _ => {
                let is_crowded = status == StatusCode::TOO_MANY_REQUESTS && advice(status, code).is_some();
                let is_passing = is_crowded || matches!(fault, Fault::Unavailable(_) | Fault::Engine(Error::Draining));
                Self { is_passing, ..Self::new(status, code, message) }
            }
        }
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Fault::Engine(error).into()
    }
}

/// Unless they are told otherwise, the SDKs repeat a request after a 409 or a 5xx, and so repeat its turn's tools.
impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let retry = [("x-should-retry", if self.is_passing { "true" } else { "false" })];
        (self.status, advice(self.status, self.code), retry, Json(ErrorBody { error: self })).into_response()
    }
}
