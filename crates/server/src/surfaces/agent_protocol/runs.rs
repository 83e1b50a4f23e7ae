//! Starting a run, and cancelling it.

use axum::{
    Json,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use everthread_core::id::ThreadId;
use everthread_engine::{Access, Detached, Engine, Error, Interest, RunRequest, Viewer};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Result,
    frames::{Output, RunEncoder},
    input,
};
use crate::{
    auth::Caller,
    http::{
        Addressed, Fault,
        body::{idempotency, read_json},
        sse::{self, Frames},
    },
    wire::ApiError,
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
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    let request = read_request(&engine, &mut caller, &headers, body).await?;
    let route = request.route.clone();
    let viewer = engine.start_run(&caller, &id, request, Interest::OwnRun).await?;
    Ok(follow(&engine, Frames::default(), viewer, RunEncoder::new(id, route)))
}

/// Run a route, and wait for the thread's values.
#[utoipa::path(post, path = "/threads/{thread_id}/runs/wait", operation_id = "waitForRun",
    params(("thread_id" = String, Path), ("Idempotency-Key" = Option<String>, Header)), request_body = RunShape,
    responses((status = OK, body = serde_json::Value)))]
pub(super) async fn wait(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    headers: HeaderMap,
    body: Body,
) -> Result<Response> {
    let request = read_request(&engine, &mut caller, &headers, body).await?;
    let route = request.route.clone();
    let (end, history) = match engine.start_run(&caller, &id, request, Interest::Outcome).await?.settled().await {
        Ok(settled) => settled,
        Err(Detached::Deleted) => return Err(Error::ThreadNotFound.into()),
        Err(_) => {
            let message = "The run goes on in another server process; reattach, or repeat it with its Idempotency-Key";
            return Err(ApiError::coded(StatusCode::SERVICE_UNAVAILABLE, "handover", message));
        }
    };
    match Output::of(&route, &end, &history) {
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
    engine.thread(&caller, &id, Access::Update).await?.cancel().await?;
    Ok(Json(Cancelled { status: "interrupted", thread_id: id }))
}

/// Streams `opening`, and then the rest of the viewer's run.
pub(super) fn follow(engine: &Engine, opening: Frames, viewer: Viewer, encoder: RunEncoder) -> Response {
    sse::stream(opening, viewer, encoder, engine.catalog().config().server.heartbeat)
}

async fn read_request(
    engine: &Engine,
    caller: &mut everthread_engine::Caller,
    headers: &HeaderMap,
    body: Body,
) -> Result<RunRequest, Fault> {
    let catalog = engine.catalog();
    let mut body = read_json(body, catalog.limits()).await?.unwrap_or_default();
    caller.note_body(&body);
    let idempotency = idempotency(headers, &body)?;
    let route = body["route"].as_str().ok_or_else(|| {
        Fault::invalid(r#"The request body must be an object with a string `route`, such as "/support#agent""#)
    })?;
    let agent = catalog.root(&route.into())?;
    let request = input::request(&agent.definition, body["input"].take())?;
    caller.note_params(&request.params);
    Ok(RunRequest { idempotency, ..request })
}
