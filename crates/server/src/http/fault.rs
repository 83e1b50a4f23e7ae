//! Why a request fails, with the status and code that all surfaces give it.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension,
    http::{HeaderName, StatusCode, header},
    response::{IntoResponse, Response},
};
use everthread_core::event::Detached;
use everthread_engine::Error;

const BUDGET_EXCEEDED: &str = "budget_exceeded";
const TOO_MANY_SCHEDULES: &str = "too_many_schedules";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("Not found")]
    NoSuchRoute,
    #[error("{0}")]
    Invalid(String),
    #[error("The request body is larger than the limit of {0} bytes ({1})")]
    TooLarge(usize, &'static str),
    #[error("The request body holds more than {0} JSON values (limits.json_values)")]
    TooManyValues(usize),
    #[error("The request body stalled or fell behind for {0:?} (limits.slow_client)")]
    TooSlow(Duration),
    #[error("{0}")]
    Foreign(String),
    #[error("{0}")]
    Unauthenticated(String),
    #[error("{0}")]
    Unavailable(String),
    /// A refusal that only one surface has, with its status and code.
    #[error("{2}")]
    Other(StatusCode, &'static str, String),
    #[error("Unexpected runtime server failure")]
    Bug,
    #[error(transparent)]
    Engine(#[from] Error),
}

/// Carries a fault in a response's extensions, until [`Fault::render`] gives it a body.
#[derive(Clone)]
struct Unrendered(Arc<Fault>);

/// For code that runs below the surfaces, and so cannot know which error body is due.
impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        (StatusCode::INTERNAL_SERVER_ERROR, Extension(Unrendered(self.into()))).into_response()
    }
}

impl Fault {
    /// Gives a response that is a bare fault its status and body, and keeps the headers that it has gained.
    pub(crate) fn render(mut response: Response, refuse: fn(Self) -> Response) -> Response {
        let Some(Unrendered(fault)) = response.extensions_mut().remove() else { return response };
        let (mut rendered, mut gained) =
            (refuse(Arc::into_inner(fault).unwrap_or(Self::Bug)), response.into_parts().0.headers);
        gained.remove(header::CONTENT_LENGTH);
        rendered.headers_mut().extend(gained);
        rendered
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    /// Like [`Self::told`], for a surface whose errors are text. What the app's middleware answered is the message.
    pub(crate) fn told_as_text(&self) -> (StatusCode, &'static str, String) {
        match (self.told(), self) {
            ((status, code, _), Self::Engine(Error::Refused { body: Some(body), .. })) => {
                (status, code, body.as_str().map_or_else(|| body.to_string(), Into::into))
            }
            (told, _) => told,
        }
    }

    /// The status, code and message for the client. What the store said goes to the log instead.
    pub(crate) fn told(&self) -> (StatusCode, &'static str, String) {
        let (status, code) = match self {
            Self::NoSuchRoute => (StatusCode::NOT_FOUND, "not_found"),
            Self::Invalid(_) => (StatusCode::BAD_REQUEST, "invalid_request"),
            Self::TooLarge(..) | Self::TooManyValues(_) => (StatusCode::PAYLOAD_TOO_LARGE, "payload_too_large"),
            Self::TooSlow(_) => (StatusCode::REQUEST_TIMEOUT, "request_timeout"),
            Self::Foreign(_) => (StatusCode::FORBIDDEN, "foreign_origin"),
            Self::Unauthenticated(_) => (StatusCode::UNAUTHORIZED, "unauthenticated"),
            Self::Unavailable(_) => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
            Self::Other(status, code, _) => (*status, *code),
            Self::Bug => (StatusCode::INTERNAL_SERVER_ERROR, "internal_error"),
            Self::Engine(error) => status_of(error),
        };
        let Self::Engine(error @ Error::Store(_)) = self else { return (status, code, self.to_string()) };
        if error.is_outage() {
            tracing::warn!(%error, "a request was turned away");
            return (status, code, "The store is unavailable".into());
        }
        tracing::error!(%error, "a request failed");
        (status, code, Self::Bug.to_string())
    }
}

/// Why a stream ends before its run has settled.
impl From<Detached> for Fault {
    fn from(why: Detached) -> Self {
        let (status, code, message) = match why {
            Detached::Deleted => return Error::ThreadNotFound.into(),
            Detached::HandedBack => return Error::AccessDenied.into(),
            Detached::Unauthenticated(lapse) => return Error::Lapsed(lapse).into(),
            Detached::Withdrawn => (StatusCode::CONFLICT, "run_cancelled", "The run was cancelled before it started"),
            Detached::Moved => (StatusCode::SERVICE_UNAVAILABLE, "handover", "The run has left this server process"),
            Detached::Overflow => (StatusCode::SERVICE_UNAVAILABLE, "overflow", "The stream was read too slowly"),
            Detached::Capacity => {
                (StatusCode::TOO_MANY_REQUESTS, "capacity", "The run has all the onlookers it may have")
            }
        };
        Self::Other(status, code, message.into())
    }
}

fn status_of(error: &Error) -> (StatusCode, &'static str) {
    match error {
        Error::MessageNotFound => (StatusCode::NOT_FOUND, "message_not_found"),
        Error::RuleNotFound => (StatusCode::NOT_FOUND, "rule_not_found"),
        Error::HandedOver => (StatusCode::CONFLICT, "thread_handed_over"),
        Error::StateTooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "state_too_large"),
        Error::BadThreadId | Error::BadArguments(_) => (StatusCode::BAD_REQUEST, "invalid_request"),
        Error::AccessDenied => (StatusCode::FORBIDDEN, "thread_access_denied"),
        Error::RoleRequired => (StatusCode::FORBIDDEN, "role_required"),
        Error::OperatorRequired | Error::AdministratorRequired => (StatusCode::FORBIDDEN, "administrator_required"),
        Error::JobNotFound => (StatusCode::NOT_FOUND, "job_not_found"),
        Error::ScheduleNotFound | Error::ScheduleTokenMissing => (StatusCode::NOT_FOUND, "schedule_not_found"),
        Error::JobNotFailed(_) | Error::NoReceiver => (StatusCode::CONFLICT, "job_not_retryable"),
        Error::DeclaredSchedule => (StatusCode::CONFLICT, "schedule_in_front_matter"),
        Error::TooManySchedules(_) => (StatusCode::TOO_MANY_REQUESTS, TOO_MANY_SCHEDULES),
        Error::BudgetExceeded { .. } => (StatusCode::TOO_MANY_REQUESTS, BUDGET_EXCEEDED),
        Error::NotApprover(_) => (StatusCode::FORBIDDEN, "approver_required"),
        Error::ThreadNotFound => (StatusCode::NOT_FOUND, "thread_not_found"),
        Error::RunNotFound => (StatusCode::NOT_FOUND, "run_not_found"),
        Error::UnknownRoute { .. } | Error::MemoryNotFound => (StatusCode::NOT_FOUND, "not_found"),
        Error::RouteUnknown => (StatusCode::CONFLICT, "thread_route_unknown"),
        Error::RunInFlight => (StatusCode::CONFLICT, "run_in_flight"),
        Error::WorkflowTakesNoMessages(_) => (StatusCode::CONFLICT, "workflow_takes_no_messages"),
        Error::NoRunInFlight => (StatusCode::CONFLICT, "no_run_in_flight"),
        Error::NotFailed(_) | Error::NotLatest => (StatusCode::CONFLICT, "run_not_retryable"),
        Error::ResumeInProgress => (StatusCode::CONFLICT, "resume_in_progress"),
        Error::ResumeRequired | Error::AwaitsApprover => (StatusCode::CONFLICT, "resume_required"),
        Error::ParkedElsewhere => (StatusCode::CONFLICT, "resume_route_mismatch"),
        Error::NothingPending => (StatusCode::CONFLICT, "stale_interrupt"),
        Error::WrongInterrupts(_) => (StatusCode::CONFLICT, "interrupt_set_mismatch"),
        Error::ResultTooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "client_tool_result_too_large"),
        Error::NotCandidate | Error::FileChanged => (StatusCode::CONFLICT, "conflict"),
        Error::KeyReused => (StatusCode::UNPROCESSABLE_ENTITY, "idempotency_key_reused"),
        Error::Refused { status, .. } => (StatusCode::from_u16(*status).unwrap_or(StatusCode::FORBIDDEN), "refused"),
        Error::Code(_) => (StatusCode::INTERNAL_SERVER_ERROR, "internal_error"),
        Error::Closed => (StatusCode::LOCKED, "thread_terminated"),
        Error::TooManyRuns(_) | Error::TooManyUserRuns(_) => (StatusCode::TOO_MANY_REQUESTS, "too_many_runs"),
        Error::TooManyStreams(_) | Error::TooManyUserStreams(_) => (StatusCode::TOO_MANY_REQUESTS, "too_many_streams"),
        Error::TooManyBytes(_) | Error::TooManyUserBytes(_) => (StatusCode::TOO_MANY_REQUESTS, "too_many_bytes"),
        Error::ThreadFull(_) => (StatusCode::PAYLOAD_TOO_LARGE, "thread_too_large"),
        Error::QueueFull(_) => (StatusCode::TOO_MANY_REQUESTS, "too_many_queued_messages"),
        Error::ThreadExists => (StatusCode::CONFLICT, "thread_exists"),
        Error::Overtaken => (StatusCode::CONFLICT, "overtaken"),
        Error::Lapsed(_) => (StatusCode::UNAUTHORIZED, "unauthenticated"),
        Error::RunQueueFull(_) => (StatusCode::TOO_MANY_REQUESTS, "too_many_queued_runs"),
        Error::Draining => (StatusCode::SERVICE_UNAVAILABLE, "shutting_down"),
        Error::Store(_) if error.is_outage() => (StatusCode::SERVICE_UNAVAILABLE, "store_unavailable"),
        Error::Store(_) => (StatusCode::INTERNAL_SERVER_ERROR, "internal_error"),
    }
}

/// The header that tells a client what to do about a refusal.
pub(crate) fn advice(status: StatusCode, code: &str) -> Option<[(HeaderName, &'static str); 1]> {
    match status {
        // Waiting a moment does not help with these.
        _ if [BUDGET_EXCEEDED, TOO_MANY_SCHEDULES].contains(&code) => None,
        StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some([(header::RETRY_AFTER, "1")]),
        _ => None,
    }
}
