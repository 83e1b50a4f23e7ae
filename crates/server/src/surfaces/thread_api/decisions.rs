//! The record of who answered which interrupt how.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_engine::Engine;
use everthread_views::RecordedDecision;
use serde::Serialize;
use utoipa::ToSchema;

use super::Result;
use crate::{
    auth::Caller,
    http::{NO_STORE, Query, cursor},
};

const DEFAULT_PAGE: usize = 100;

#[derive(Serialize, ToSchema)]
struct DecisionsPage<'a> {
    decisions: Vec<RecordedDecision<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// List decisions, newest first: those on the caller's threads, or for an administrator on their tenant's, and those
/// that the caller has made on others'.
#[utoipa::path(get, path = "/api/decisions", operation_id = "listDecisions",
    params(("thread_id" = Option<String>, Query), ("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query)),
    responses((status = OK, body = DecisionsPage)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let query = query.only(&["thread_id", "limit", "cursor"])?;
    let (limit, after) = query.page_after(DEFAULT_PAGE)?;
    let page = engine.list_decisions(&caller, query.get("thread_id").map(Into::into), after, limit).await?;
    let decisions = page.items.iter().map(RecordedDecision::from).collect();
    Ok((NO_STORE, Json(DecisionsPage { decisions, next_cursor: page.next.as_ref().map(cursor) })).into_response())
}
