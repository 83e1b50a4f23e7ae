//! Lists runs, a page at a time.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{id::RouteKey, run::RunStatus};
use everthread_engine::{Engine, RunFilter};
use everthread_views::RunView;
use serde::Serialize;
use utoipa::ToSchema;

use super::view;
use crate::{
    auth::Caller,
    http::{NO_STORE, Query, cursor},
    surfaces::thread_api::Result,
};

const DEFAULT_PAGE: usize = 50;

#[derive(Serialize, ToSchema)]
struct RunsPage<'a> {
    runs: Vec<RunView<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// List runs, newest first: the caller's own, or for an administrator their tenant's.
#[utoipa::path(get, path = "/api/runs", operation_id = "listRuns",
    params(
        ("thread_id" = Option<String>, Query), ("route" = Option<String>, Query), ("status" = Option<String>, Query),
        ("parent" = Option<String>, Query, description = "Only those on the child threads of this thread"),
        ("user_id" = Option<String>, Query), ("tenant" = Option<String>, Query),
        ("since" = Option<String>, Query, description = "Created at this ISO 8601 time or later"),
        ("until" = Option<String>, Query, description = "Created before this ISO 8601 time"),
        ("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query),
    ),
    responses((status = OK, body = RunsPage)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let query = query.only(&[
        "thread_id",
        "parent",
        "route",
        "status",
        "user_id",
        "tenant",
        "since",
        "until",
        "limit",
        "cursor",
    ])?;
    let (limit, after) = query.page_after(DEFAULT_PAGE)?;
    let filter = RunFilter {
        thread: query.get("thread_id").map(Into::into),
        parent: query.get("parent").map(Into::into),
        route: query.get("route").map(RouteKey::from),
        status: query.choice("status", &RunStatus::ALL.map(|status| (status.name(), status)))?,
        since: query.time("since")?,
        until: query.time("until")?,
        after,
        limit,
    };
    // A route that the app no longer has may still have runs, but a name that is no route's key is a mistake.
    if let Some(route) = filter.route.as_ref().filter(|route| !route.is_well_formed()) {
        engine.catalog().root_for(&caller, route)?;
    }
    let page = engine.list_runs(&caller, &query.owners()?, filter).await?;
    let runs = page.items.iter().map(view).collect();
    Ok((NO_STORE, Json(RunsPage { runs, next_cursor: page.next.as_ref().map(cursor) })).into_response())
}
