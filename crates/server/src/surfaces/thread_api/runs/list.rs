//! Lists runs, a page at a time.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use base64::{Engine as _, prelude::BASE64_URL_SAFE_NO_PAD};
use everthread_core::{
    id::{RouteKey, RunId},
    run::RunStatus,
    time::Micros,
};
use everthread_engine::{Engine, RunFilter};
use serde::Serialize;
use utoipa::ToSchema;

use super::view::RunView;
use crate::{
    auth::Caller,
    http::{Fault, NO_STORE, Query},
    surfaces::thread_api::Result,
};

const DEFAULT_PAGE: usize = 50;

#[derive(Serialize, ToSchema)]
struct RunsPage<'a> {
    runs: Vec<RunView<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// List runs, newest first: the caller's own, or for an administrator everybody's.
#[utoipa::path(get, path = "/api/runs", operation_id = "listRuns",
    params(
        ("thread_id" = Option<String>, Query), ("route" = Option<String>, Query), ("status" = Option<String>, Query),
        ("user_id" = Option<String>, Query),
        ("since" = Option<String>, Query, description = "Created at this ISO 8601 time or later"),
        ("until" = Option<String>, Query, description = "Created before this ISO 8601 time"),
        ("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query),
    ),
    responses((status = OK, body = RunsPage)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let query = query.only(&["thread_id", "route", "status", "user_id", "since", "until", "limit", "cursor"])?;
    let filter = RunFilter {
        thread: query.get("thread_id").map(Into::into),
        owner: query.get("user_id").map(Into::into),
        route: query.get("route").map(RouteKey::from),
        status: query.choice("status", &RunStatus::ALL.map(|status| (status.name(), status)))?,
        since: query.time("since")?,
        until: query.time("until")?,
        after: query.get("cursor").map(read_cursor).transpose()?,
        limit: query.limit(DEFAULT_PAGE)?,
    };
    if filter.limit == 0 {
        return Err(Fault::invalid("`limit` must be 1 or more").into());
    }
    // A route that the app no longer has may still have runs, but a name that is no route's key is a mistake.
    if let Some(route) = filter.route.as_ref().filter(|route| !route.is_well_formed()) {
        engine.catalog().root_for(&caller, route)?;
    }
    let page = engine.list_runs(&caller, filter).await?;
    let runs = page.runs.iter().map(RunView::from).collect();
    Ok((NO_STORE, Json(RunsPage { runs, next_cursor: page.next.as_ref().map(cursor) })).into_response())
}

fn cursor(position: &(Micros, RunId)) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!(position).to_string())
}

fn read_cursor(cursor: &str) -> Result<(Micros, RunId), Fault> {
    let position = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok().and_then(|json| serde_json::from_slice(&json).ok());
    position.ok_or_else(|| Fault::invalid("`cursor` must be the `next_cursor` of an earlier page"))
}
