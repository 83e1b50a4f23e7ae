//! Reading a parked thread's interrupts, and answering them.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_core::interrupt::Answer;
use everthread_engine::{Engine, Error, Follow, Input, Submission};
use everthread_views::Pending;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Result, frames::Done, runs::follow};
use crate::{
    auth::Caller,
    http::{Addressed, Fault, NO_STORE, sse::Frames},
    transfer::Upload,
    wire::{
        ApiError,
        interrupts::{self, AnswerShape, Extra},
        readable,
    },
};

#[derive(Serialize, ToSchema)]
struct PendingList<'a> {
    interrupts: Vec<Pending<'a>>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the body")]
struct ResumeShape {
    resume: Vec<AnswerShape>,
    route: String,
}

/// List a thread's pending interrupts.
#[utoipa::path(get, path = "/threads/{thread_id}/pending_interrupts", operation_id = "getPendingInterrupts",
    params(("thread_id" = String, Path)), responses((status = OK, body = PendingList)))]
pub(super) async fn pending(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<Response> {
    let thread = readable(&engine, &caller, &id).await?;
    let interrupts = Pending::all(&id, thread.interrupts().await?);
    Ok((NO_STORE, Json(PendingList { interrupts })).into_response())
}

/// Answer a thread's interrupts, and stream the rest of the run.
#[utoipa::path(post, path = "/threads/{thread_id}/resume", operation_id = "resumeRun",
    params(("thread_id" = String, Path)), request_body = ResumeShape,
    responses((status = OK, description = "Frames", content_type = "text/event-stream")))]
pub(super) async fn resume(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    mut upload: Upload,
) -> Result<Response> {
    let answers = read_answers(upload.json().await?)?;
    let (is_empty, input) = (answers.is_empty(), Input { answers: Some(answers), ..Input::default() });
    let submission = Submission { input, follow: Follow::Everything, ..Submission::default() };
    match engine.submit(&caller, Some(&id), submission).await.map(|accepted| accepted.stream) {
        Ok(Some(stream)) => Ok(follow(&engine, id, stream)),
        Ok(None) => {
            let mut frames = Frames::default();
            frames.event("done", &Done { output: None });
            Ok(frames.into_response())
        }
        Err(error @ Error::NothingPending) if is_empty => Err(ApiError::plain(StatusCode::CONFLICT, error)),
        Err(error) => Err(error.into()),
    }
}

/// `route` is required, but a thread is always resumed on the route that parked it.
fn read_answers(body: Option<Value>) -> Result<Vec<Answer>, Fault> {
    let Some(Value::Object(body)) = body else {
        return Err(Fault::invalid("The request body must be an object with `resume` and `route`"));
    };
    if let Some(key) = body.keys().find(|key| !["resume", "route"].contains(&key.as_str())) {
        return Err(Fault::invalid(format!(
            "`{key}` is not a field of a resume, which takes only `resume` and `route`"
        )));
    }
    if !body.get("route").is_some_and(Value::is_string) {
        return Err(Fault::invalid(r#"`route` must be a string, such as "/support#agent""#));
    }
    interrupts::answers(body.get("resume").unwrap_or(&Value::Null), Extra::Refused)
}
