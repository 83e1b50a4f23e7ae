//! Starting a run, and cancelling it.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use everthread_core::{event::Detached, id::ThreadId};
use everthread_engine::{Dedupe, Engine, Error, Follow, RunOptions, RunStream, Submission, Supersedes};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, encoder::RunEncoder, frames::Output};
use crate::{
    auth::{self, Caller},
    http::{
        Addressed, Fault,
        body::idempotency,
        sse::{self},
    },
    transfer::Upload,
    wire::{ApiError, read_run},
};

#[derive(Serialize, ToSchema)]
pub(super) struct Cancelled {
    status: &'static str,
    #[schema(value_type = String)]
    thread_id: ThreadId,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the body")]
struct RunShape {
    #[schema(example = "/support#agent")]
    route: String,
    /// Usually `{messages: [{role, content}]}`.
    input: Option<serde_json::Value>,
}

/// Run a route, and stream its frames.
#[utoipa::path(post, path = "/threads/{thread_id}/runs/stream", operation_id = "streamRun",
    params(("thread_id" = String, Path), ("Idempotency-Key" = Option<String>, Header)), request_body = RunShape,
    responses((status = OK, description = "Frames", content_type = "text/event-stream")))]
pub(super) async fn stream(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    headers: HeaderMap,
    upload: Upload,
) -> Result<Response> {
    let stream = start(&engine, caller, &id, &headers, upload, Follow::Everything).await?;
    Ok(follow(&engine, id, stream))
}

/// Run a route, and wait for the thread's values.
#[utoipa::path(post, path = "/threads/{thread_id}/runs/wait", operation_id = "waitForRun",
    params(("thread_id" = String, Path), ("Idempotency-Key" = Option<String>, Header)), request_body = RunShape,
    responses((status = OK, body = serde_json::Value)))]
pub(super) async fn wait(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    headers: HeaderMap,
    upload: Upload,
) -> Result<Response> {
    let RunStream { viewer, route, .. } =
        for_output(start(&engine, caller, &id, &headers, upload, Follow::Outcome).await?);
    let (end, history) = match viewer.settled().await {
        Ok(settled) => settled,
        Err(Detached::Deleted) => return Err(Error::ThreadNotFound.into()),
        Err(Detached::Unauthenticated(lapse)) => return Err(auth::lapsed(lapse).into()),
        Err(_) => {
            let message = "The run goes on in another server process; reattach, or repeat it with its Idempotency-Key";
            return Err(ApiError::coded(StatusCode::SERVICE_UNAVAILABLE, "handover", message));
        }
    };
    match Output::of(&route, &end.outcome, end.output.as_ref(), &history) {
        Output::Cancelled { .. } => {
            Err(ApiError::coded(StatusCode::CONFLICT, "run_cancelled", "The run was cancelled"))
        }
        Output::Failed { error } => Err(ApiError::execution(error)),
        output => Ok(Json(output).into_response()),
    }
}

/// Cancel the run in flight, and wait until it has settled.
#[utoipa::path(post, path = "/threads/{thread_id}/cancel", operation_id = "cancelRun",
    params(("thread_id" = String, Path)), responses((status = OK, body = Cancelled)))]
pub(super) async fn cancel(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<Json<Cancelled>> {
    engine.thread_for_update(&caller, &id).await?.cancel().await?;
    Ok(Json(Cancelled { status: "interrupted", thread_id: id }))
}

/// Streams the rest of a run.
pub(super) fn follow(engine: &Engine, thread: ThreadId, run: RunStream) -> Response {
    let encoder = RunEncoder { thread, route: run.route.clone() };
    sse::stream(for_output(run), encoder, engine.catalog().config().server.heartbeat)
}

/// A workflow's output holds none of its thread's messages, so they need not be read for it.
fn for_output(run: RunStream) -> RunStream {
    if run.route.is_function() { RunStream { viewer: run.viewer.without_history(), ..run } } else { run }
}

async fn start(
    engine: &Engine,
    Caller(mut caller): Caller,
    id: &ThreadId,
    headers: &HeaderMap,
    mut upload: Upload,
    follow: Follow,
) -> Result<RunStream, Fault> {
    let catalog = engine.catalog();
    let mut body = upload.json().await?.unwrap_or_default();
    caller.note_body(&body);
    let dedupe = idempotency(headers, &body)?.map_or(Dedupe::None, Dedupe::RunKey);
    let submission = read_run(&catalog, &mut caller, &mut body)?;
    let options = RunOptions { hides_park: follow == Follow::Outcome, ..RunOptions::default() };
    let submission = Submission { options, supersedes: Supersedes::OwnersInterrupts, dedupe, follow, ..submission };
    engine.submit(&caller, Some(id), submission).await?.stream.ok_or(Fault::Bug)
}
