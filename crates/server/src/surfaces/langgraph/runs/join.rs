//! Comes back to a run or to a thread, on any replica.

use axum::{
    extract::State,
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use everthread_core::{
    activity::Position,
    id::{SegmentId, ThreadId},
    json::Object,
};
use everthread_engine::{Engine, Keep, Played, Span};

use super::{encoder::RunEncoder, final_values, locations, records::find};
use crate::{
    auth::Caller,
    http::{
        Addressed, Fault, Query,
        sse::{self, Frames},
    },
    surfaces::langgraph::{Result, modes::Modes, readable, unsupported},
};

const LAST_EVENT: &str = "last-event-id";

/// Stream a run after `Last-Event-ID`, or else from its start.
#[utoipa::path(get, path = "/langgraph/threads/{thread_id}/runs/{run_id}/stream", operation_id = "langGraphJoinRunStream",
    params(
        ("thread_id" = String, Path),
        ("run_id" = String, Path),
        ("stream_mode" = Option<String>, Query, description = "In the place of the run's own"),
        ("Last-Event-ID" = Option<String>, Header),
    ),
    responses((status = OK, description = "Events", content_type = "text/event-stream")))]
pub(super) async fn stream(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, segment)): Addressed<(ThreadId, SegmentId)>,
    headers: HeaderMap,
    query: Query,
) -> Result<Response> {
    let is_graph = find(&engine, &caller, &id, &segment).await?.1.run.route.is_graph();
    refuse_to_cancel(&query)?;
    let (modes, seen) = (Modes::in_query(query.into_pairs())?, last_event(&headers)?);
    let thread = readable(&engine, &caller, &id).await?;
    let (state, keep) =
        (thread.state().await?.unwrap_or_default(), if is_graph { Keep::Nothing } else { Keep::History });
    let Played { record, playback, .. } = engine.follow_span(&caller, &Span::Segment(segment.clone()), keep).await?;
    let (modes, headers) = (modes.unwrap_or_else(|| Modes::noted(&record.notes)), locations(&id, &segment));
    let mut encoder = RunEncoder::new(id, Some(segment), modes, state, seen);
    if is_graph {
        encoder = encoder.of_graph(match record.entries {
            Some((_, last)) => thread.graph_values(record.status.is_over().then_some(last)).await?,
            None => None,
        });
    }
    let heartbeat = engine.catalog().config().server.heartbeat;
    Ok((headers, sse::play(Frames::default(), playback, encoder, heartbeat)).into_response())
}

/// Wait for the values with which a run ends.
#[utoipa::path(get, path = "/langgraph/threads/{thread_id}/runs/{run_id}/join", operation_id = "langGraphJoinRun",
    params(("thread_id" = String, Path), ("run_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn wait(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, segment)): Addressed<(ThreadId, SegmentId)>,
    query: Query,
) -> Result<Response> {
    find(&engine, &caller, &id, &segment).await?;
    refuse_to_cancel(&query)?;
    engine.await_segment(&caller, &segment).await?;
    let state = readable(&engine, &caller, &id).await?.state().await?.unwrap_or_default();
    final_values(engine.read_span(&caller, &Span::Segment(segment), Keep::History).await?.playback, &state).await
}

/// Stream a thread's runs, from the one in flight on.
#[utoipa::path(get, path = "/langgraph/threads/{thread_id}/stream", operation_id = "langGraphJoinThreadStream",
    params(("thread_id" = String, Path), ("Last-Event-ID" = Option<String>, Header)),
    responses((status = OK, description = "Events", content_type = "text/event-stream")))]
pub(super) async fn stream_thread(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    headers: HeaderMap,
) -> Result<Response> {
    let thread = readable(&engine, &caller, &id).await?;
    let past = thread.head().segment().map_or(thread.head().last_seq, |segment| segment.anchor);
    let seen = if headers.contains_key(LAST_EVENT) { last_event(&headers)? } else { Some(Position::after_entry(past)) };
    let state = thread.state().await?.unwrap_or_default();
    let encoder = RunEncoder::new(id, None, Modes::noted(&Object::new()), state, seen);
    Ok(sse::play(
        Frames::default(),
        thread.play(seen, Keep::History).await?,
        encoder,
        engine.catalog().config().server.heartbeat,
    ))
}

/// `None` is from the start.
fn last_event(headers: &HeaderMap) -> Result<Option<Position>> {
    match headers.get(LAST_EVENT).map(|id| id.to_str().unwrap_or("?")) {
        None | Some("" | "-" | "-1") => Ok(None),
        Some(id) => id
            .parse()
            .map(|id| Some(Position(id)))
            .map_err(|_| Fault::invalid("`Last-Event-ID` must be an event's id, or -1")),
    }
}

fn refuse_to_cancel(query: &Query) -> Result<()> {
    match query.get("cancel_on_disconnect") {
        Some("1" | "true") => {
            Err(unsupported("cancel_on_disconnect", "start the run with `on_disconnect`, or cancel it"))
        }
        _ => Ok(()),
    }
}
