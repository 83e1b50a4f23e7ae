//! Responses. Each is one segment of a run, so a request for an approval or a function's result completes one.

mod create;
mod events;
mod note;
mod object;
mod whole;

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_core::{
    activity::{Position, Positions},
    id::{SegmentId, Seq},
};
use everthread_engine::{Engine, IfRunning, Keep, Playback, Played, SegmentView, Span};

use self::{
    events::{Events, Numbering},
    note::Note,
    object::{Head, ResponseObject},
    whole::Whole,
};
use super::{
    ApiError, Result,
    conversations::Deleted,
    ids,
    item::Source,
    listing::Listed,
    output::Output,
    pages::{Page, Paging, newest_items},
};
use crate::{
    auth::Caller,
    http::{
        Addressed, Query,
        sse::{self, Frames},
    },
    ops::{Routes, routes},
};

pub(super) fn routes() -> Routes {
    routes![create::create, self::read, self::delete, self::cancel, self::input_items]
}

/// Read a response as it stands, or stream it from its start or from after one of its events.
#[utoipa::path(get, path = "/v1/responses/{response_id}", operation_id = "readOpenAiResponse",
    params(("response_id" = String, Path), ("stream" = Option<bool>, Query), ("starting_after" = Option<u64>, Query)),
    responses((status = OK, description = "The response, or its events",
        content((ResponseObject = "application/json"), ("text/event-stream")))))]
async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<String>,
    query: Query,
) -> Result<Response> {
    let segment = ids::segment_of(&id)?;
    if !query.flag("stream") {
        return Ok(stored(&engine, &caller, &segment).await?.into_response());
    }
    let positions = Positions::after(starting_after(&query)?).in_fixed_pieces();
    let played = engine.follow_span(&caller, &Span::Segment(segment.clone()), Keep::Nothing).await?;
    let (head, output, playback) = prepare(&engine, &segment, played, positions);
    let events = Events { head, output, numbering: Numbering::Positions };
    Ok(sse::play(Frames::default(), playback, events, engine.catalog().config().server.heartbeat))
}

/// Cancel a response's run, and return once it has stopped. A response that has ended stays as it is.
#[utoipa::path(post, path = "/v1/responses/{response_id}/cancel", operation_id = "cancelOpenAiResponse",
    params(("response_id" = String, Path)), responses((status = OK, body = ResponseObject)))]
async fn cancel(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed<String>) -> Result<Response> {
    let segment = ids::segment_of(&id)?;
    let mut response = stored(&engine, &caller, &segment).await?;
    if !response.is_over() {
        engine.cancel_run(&caller, &segment.run()).await?;
        response = stored(&engine, &caller, &segment).await?;
    }
    Ok(response.into_response())
}

/// Delete a response with its thread, if that holds no other run.
#[utoipa::path(delete, path = "/v1/responses/{response_id}", operation_id = "deleteOpenAiResponse",
    params(("response_id" = String, Path)), responses((status = OK, body = Deleted)))]
async fn delete(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<String>,
) -> Result<Json<Deleted>> {
    let (thread, SegmentView { run: record, .. }) = engine.segment(&caller, &ids::segment_of(&id)?).await?;
    let has_made_thread = Note::first_of(&record).is_some_and(|note| note.conversation.is_none())
        && record.entries.is_some_and(|(first, _)| first.previous() == Seq::default());
    if !has_made_thread || thread.latest_run(&record.id).is_none() || !thread.queued_runs.is_empty() {
        let message = format!("This response can be deleted only with the rest of the conversation {}", thread.id);
        return Err(ApiError::new(StatusCode::CONFLICT, "response_in_conversation", message));
    }
    engine.thread_for_delete(&caller, &thread.id).await?.delete(IfRunning::Abort).await?;
    Ok(Deleted::new(id, "response.deleted"))
}

/// List what the request for a response has added to its thread.
#[utoipa::path(get, path = "/v1/responses/{response_id}/input_items", operation_id = "listOpenAiInputItems",
    params(("response_id" = String, Path), ("order" = Option<String>, Query), ("after" = Option<String>, Query),
        ("limit" = Option<u32>, Query)),
    responses((status = OK, body = Page)))]
async fn input_items(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<String>,
    query: Query,
) -> Result<Json<Page>> {
    let segment = ids::segment_of(&id)?;
    let thread = engine.segment(&caller, &segment).await?.0.id;
    let is_input = |listed: &Listed| listed.input_of.as_ref() == Some(&segment);
    let items = newest_items(&engine, &caller, &thread, |items| items.iter().any(is_input)).await?;
    Paging::read(&query)?.page(items.into_iter().filter(is_input)).map(Json)
}

async fn stored(engine: &Engine, caller: &Caller, segment: &SegmentId) -> Result<Whole> {
    let played = engine.read_span(caller, &Span::Segment(segment.clone()), Keep::Nothing).await?;
    let (head, output, playback) = prepare(engine, segment, played, Positions::after(None));
    Whole::gather(head, output, playback).await
}

fn prepare(engine: &Engine, segment: &SegmentId, played: Played, positions: Positions) -> (Head, Output, Playback) {
    let source = Source::new(&engine.catalog(), segment.run(), &played.record.route);
    let head = Head::stored(segment, source.model.clone(), &played);
    let has_schema = Note::first_of(&played.record).is_some_and(|note| note.has_schema);
    (head, Output::new(source, has_schema, positions), played.playback)
}

fn starting_after(query: &Query) -> Result<Option<Position>> {
    match Position(query.count("starting_after", 0)? as u64) {
        Position(0) => Ok(None),
        seen if seen >= Position::FIRST => Ok(Some(seen)),
        _ => {
            Err(ApiError::invalid("starting_after", "must come from a response that was made with `background: true`"))
        }
    }
}
