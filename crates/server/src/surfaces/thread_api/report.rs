//! The usage report, from the ledger.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::ledger::Grouping;
use everthread_engine::{Engine, UsageFilter};
use everthread_views::UsageGroup;
use serde::Serialize;
use utoipa::ToSchema;

use super::Result;
use crate::{
    auth::Caller,
    http::{Fault, NO_STORE, Query, cursor},
};

const DEFAULT_PAGE: usize = 1_000;

#[derive(Serialize, ToSchema)]
struct UsageReport<'a> {
    groups: Vec<UsageGroup<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// Sum up the tokens and the cost of model calls: the caller's own, or for an administrator their tenant's.
#[utoipa::path(get, path = "/api/usage", operation_id = "reportUsage",
    params(
        ("group_by" = Option<String>, Query, description = "Any of tenant, user, agent, model and day, with commas"),
        ("since" = Option<String>, Query, description = "At this ISO 8601 time or later"),
        ("until" = Option<String>, Query, description = "Before this ISO 8601 time"),
        ("user_id" = Option<String>, Query), ("tenant" = Option<String>, Query),
        ("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query),
    ),
    responses((status = OK, body = UsageReport)))]
pub(super) async fn read(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let query = query.only(&["group_by", "since", "until", "user_id", "tenant", "limit", "cursor"])?;
    let (limit, offset) = query.page_after::<usize>(DEFAULT_PAGE)?;
    let filter = UsageFilter {
        group_by: Grouping::list(query.get("group_by").unwrap_or_default())
            .map_err(|wrong| Fault::invalid(format!("`group_by` {wrong}")))?,
        since: query.time("since")?,
        until: query.time("until")?,
        limit: limit + 1,
        offset: offset.unwrap_or(0),
    };
    let found = engine.usage(&caller, &query.owners()?, &filter).await?;
    let next_cursor = (found.len() > limit).then(|| cursor(filter.offset + limit));
    let groups = found.iter().take(limit).map(UsageGroup::from).collect();
    Ok((NO_STORE, Json(UsageReport { groups, next_cursor })).into_response())
}
