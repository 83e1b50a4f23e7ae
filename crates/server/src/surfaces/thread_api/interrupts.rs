//! Interrupts: a thread's own, and all that wait for the caller.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};

use everthread_engine::{Engine, Input, PendingInterrupt, Submission};
use everthread_views::ListedInterrupt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Result, read_body};
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE, Query},
    transfer::Upload,
    wire::interrupts::{self, AnswerShape, Extra},
};

const DEFAULT_PAGE: usize = 100;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Interrupts<'a> {
    interrupts: Vec<ListedInterrupt<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    has_more: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
struct Answers {
    #[schema(value_type = Vec<AnswerShape>)]
    resume: Value,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Resumed {
    status: &'static str,
}

pub(super) fn on_thread(PendingInterrupt { thread, interrupt, args, .. }: &PendingInterrupt) -> ListedInterrupt<'_> {
    ListedInterrupt::on_thread(thread, interrupt, args)
}

/// List a thread's pending interrupts. An approver with no other access sees those that are theirs.
#[utoipa::path(get, path = "/api/threads/{thread_id}/interrupts", operation_id = "listThreadInterrupts",
    params(("thread_id" = String, Path)), responses((status = OK, body = Interrupts)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed) -> Result<Response> {
    let waiting = engine.interrupts_of(&caller, &id).await?;
    let interrupts = waiting.iter().map(on_thread).collect();
    Ok((NO_STORE, Json(Interrupts { interrupts, has_more: None })).into_response())
}

/// Answer a thread's interrupts. Its owner may also deny one that is for approvers.
#[utoipa::path(post, path = "/api/threads/{thread_id}/interrupts", operation_id = "answerInterrupts",
    params(("thread_id" = String, Path)), request_body = Answers, responses((status = ACCEPTED, body = Resumed)))]
pub(super) async fn answer(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    mut upload: Upload,
) -> Result<(StatusCode, Json<Resumed>)> {
    let Answers { resume } = read_body(&mut upload).await?;
    let input = Input { answers: Some(interrupts::answers(&resume, Extra::Ignored)?), ..Input::default() };
    engine.submit(&caller, Some(&id), Submission { input, ..Submission::default() }).await?;
    Ok((StatusCode::ACCEPTED, Json(Resumed { status: "resumed" })))
}

/// List every interrupt that the caller may answer. Pages count threads, longest waiting first.
#[utoipa::path(get, path = "/api/interrupts", operation_id = "listInterrupts",
    params(("limit" = Option<u32>, Query), ("offset" = Option<u32>, Query)), responses((status = OK, body = Interrupts)))]
pub(super) async fn inbox(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let (limit, offset) = query.page(DEFAULT_PAGE)?;
    let (waiting, has_more) = engine.inbox_of(&caller, limit, offset).await?;
    let interrupts =
        waiting.iter().map(|it| ListedInterrupt::in_inbox(&it.thread, &it.interrupt, &it.args, &it.said)).collect();
    Ok((NO_STORE, Json(Interrupts { interrupts, has_more: Some(has_more) })).into_response())
}
