//! Resumes or stops the answer that a chat has in flight.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use everthread_core::{
    id::{RunId, ThreadId},
    thread::Thread,
};
use everthread_engine::{Engine, Error};

use super::{Result, if_begun, reader::Reader, stream::Streams};
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE},
    wire::agents,
};

/// Stream the answer in flight from its start.
#[utoipa::path(get, path = "/ai-sdk/{agent_id}/{thread_id}/stream", operation_id = "resumeAiSdkStream",
    params(("agent_id" = String, Path), ("thread_id" = String, Path)),
    responses((status = OK, description = "A UI message stream", content_type = "text/event-stream"),
        (status = NO_CONTENT, description = "No answer is in flight, or there is no such chat")))]
pub(super) async fn resume(
    Caller(caller): Caller,
    State(engine): State<Engine>,
    Addressed((agent_id, chat)): Addressed<(String, ThreadId)>,
    headers: HeaderMap,
) -> Result<Response> {
    let reader = Reader::new(&engine, &caller, &agent_id, chat, &headers)?;
    match if_begun(engine.thread_for_read(&caller, &reader.chat).await)?.and_then(|thread| run_in_flight(thread.head()))
    {
        Some(run) => Streams { engine: &engine, caller: &caller, reader }.resumed(run).await,
        None => Ok((StatusCode::NO_CONTENT, NO_STORE).into_response()),
    }
}

/// Cancel the chat's run, also one that waits, and return once it is over.
#[utoipa::path(post, path = "/ai-sdk/{agent_id}/{thread_id}/stop", operation_id = "stopAiSdkChat",
    params(("agent_id" = String, Path), ("thread_id" = String, Path)),
    responses((status = NO_CONTENT, description = "The run is over, or there was none")))]
pub(super) async fn stop(
    Caller(caller): Caller,
    State(engine): State<Engine>,
    Addressed((agent_id, chat)): Addressed<(String, ThreadId)>,
) -> Result<StatusCode> {
    agents::find(&engine.catalog(), &caller, &agent_id)?;
    let thread = engine.thread_for_read(&caller, &chat).await.map_err(Error::hiding_denial)?;
    let parked = thread.head().run.as_ref().filter(|_| thread.head().is_parked()).map(|run| run.id.clone());
    if let Some(run) = run_in_flight(thread.head()).or(parked) {
        engine.cancel_run(&caller, &run).await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

/// The run that answers the latest message. That one is still queued while the run that it replaces is stopping.
fn run_in_flight(thread: &Thread) -> Option<RunId> {
    let replacing = thread.queued_runs.iter().rfind(|place| place.preempts).map(|place| place.run.clone());
    replacing.or_else(|| Some(thread.segment().and(thread.run.as_ref())?.id.clone()))
}
