//! A thread's status, as the Standard Agents specification shapes it.

use everthread_core::{
    event::Status,
    run::{Cause, Outcome},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::schema::ThreadActivity;

#[derive(Serialize, ToSchema)]
pub struct ThreadStatus {
    #[schema(value_type = ThreadActivity)]
    pub state: &'static str,
    /// Microseconds since the Unix epoch; 0 before the first run.
    since: i64,
    #[schema(required)]
    pub reason: Option<&'static str>,
    /// What went wrong, where something did.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl From<&Status> for ThreadStatus {
    fn from(status: &Status) -> Self {
        let (state, reason) = match &status.outcome {
            None => (if status.running { "running" } else { "idle" }, None),
            Some(Outcome::Completed) => ("idle", Some("stop_on_response")),
            Some(Outcome::StepLimit(_)) => ("idle", Some("max_side_steps")),
            Some(Outcome::TokenLimit(_)) => ("idle", Some("max_run_tokens")),
            Some(Outcome::Parked(_)) => ("idle", Some("awaiting_human")),
            Some(Outcome::HandlerIdle) => ("idle", Some("handler_idle")),
            Some(Outcome::TurnLimit) => ("idle", Some("max_session_turns")),
            Some(Outcome::Cancelled) if status.terminated => ("idle", Some("aborted")),
            Some(Outcome::Cancelled) => ("idle", Some("aborted_by_user")),
            Some(Outcome::Failed(failure)) => (
                "failed",
                Some(match failure.cause {
                    Cause::Model => "step_error",
                    Cause::Lost => "execution_lost",
                    Cause::Budget => "budget_exceeded",
                    Cause::InvalidOutput => "invalid_output",
                    Cause::Handler | Cause::WorkflowChanged | Cause::Other => "fatal_error",
                }),
            ),
        };
        Self { state, since: status.since.0, reason, error: status.outcome.as_ref().and_then(Outcome::error) }
    }
}
