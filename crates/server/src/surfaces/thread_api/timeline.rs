//! Where the time of a thread's turns went.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::timeline::bars_of;
use everthread_engine::{Engine, TimelineQuery};
use everthread_views::TimedTurn;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, routed};
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE, Query, cursor},
};

const DEFAULT_PAGE: usize = 20;

#[derive(Serialize, ToSchema)]
struct Timeline<'a> {
    /// Newest first, without those in which nothing took time.
    turns: Vec<TimedTurn<'a>>,
    /// The server's time, in microseconds since the Unix epoch.
    now: i64,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// Read a page of turns, each with a bar for every model call, tool call, step and wait.
#[utoipa::path(get, path = "/api/threads/{thread_id}/_timeline", operation_id = "readTimeline",
    params(
        ("thread_id" = String, Path), ("run_id" = Option<String>, Query, description = "Only the turns of this run"),
        ("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query),
    ),
    responses((status = OK, body = Timeline)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
) -> Result<Response> {
    let thread = routed(engine.thread_for_read(&caller, &id).await?)?.for_activity().await?;
    let query = query.only(&["run_id", "limit", "cursor"])?;
    let (turns, until) = query.page_after(DEFAULT_PAGE)?;
    let page = thread.timeline(&TimelineQuery { run: query.get("run_id").map(Into::into), until, turns }).await?;
    let (turns, before) = page.turns();
    let timed = turns.iter().rev().filter_map(|turn| {
        let bars = bars_of(turn, &page.history, thread.head(), &page.supersteps);
        (!bars.is_empty()).then(|| TimedTurn::new(turn, bars))
    });
    let timeline = Timeline { turns: timed.collect(), now: page.now.0, next_cursor: before.map(cursor) };
    Ok((NO_STORE, Json(timeline)).into_response())
}
