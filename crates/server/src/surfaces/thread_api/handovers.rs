//! The threads that are handed over to people, and giving one back.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_engine::Engine;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, messages::Success, routed, thread_list::ThreadListEntry};
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE, Query, cursor},
};

const DEFAULT_PAGE: usize = 50;

#[derive(Serialize, ToSchema)]
struct HandoversPage {
    threads: Vec<ThreadListEntry>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// List the threads that are handed over to one of the caller's roles, beginning with the one that has waited longest.
#[utoipa::path(get, path = "/api/handovers", operation_id = "listHandovers",
    params(("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query)),
    responses((status = OK, body = HandoversPage)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let (limit, after) = query.only(&["limit", "cursor"])?.page_after(DEFAULT_PAGE)?;
    let (page, catalog) = (engine.handovers_of(&caller, after, limit).await?, engine.catalog());
    let threads = page.items.iter().map(|thread| ThreadListEntry::new(&catalog, thread, None)).collect();
    Ok((NO_STORE, Json(HandoversPage { threads, next_cursor: page.next.as_ref().map(cursor) })).into_response())
}

/// Give a thread back to its agent. That starts no run.
#[utoipa::path(delete, path = "/api/threads/{thread_id}/_handover", operation_id = "endHandover",
    params(("thread_id" = String, Path)), responses((status = OK, body = Success)))]
pub(super) async fn end(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
) -> Result<Json<Success>> {
    let thread = routed(engine.thread_for_assist(&caller, &id).await?)?;
    query.only(&[])?;
    thread.hand_back().await?;
    Ok(Json(Success::TRUE))
}
