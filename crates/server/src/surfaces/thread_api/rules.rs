//! The rules that a caller has saved by answering `always`.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_engine::Engine;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, messages::Success};
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE, Query, cursor},
};

const DEFAULT_PAGE: usize = 100;

#[derive(Serialize, ToSchema)]
struct RulesPage<'a> {
    rules: Vec<Rule<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Rule<'a> {
    id: String,
    /// As under `[permissions]`: `tool`, `subagent`, `bash`, `readFile`, `writeFile`, `listDir` or `memory`.
    key: &'static str,
    pattern: &'a str,
}

/// List what the caller has allowed with `always`.
#[utoipa::path(get, path = "/api/rules", operation_id = "listRules",
    params(("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query)),
    responses((status = OK, body = RulesPage)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let (limit, after) = query.only(&["limit", "cursor"])?.page_after(DEFAULT_PAGE)?;
    let page = engine.list_rules(&caller, after, limit).await?;
    let rules =
        page.items.iter().map(|rule| Rule { id: rule.id(), key: rule.key.name(), pattern: &rule.pattern }).collect();
    Ok((NO_STORE, Json(RulesPage { rules, next_cursor: page.next.as_ref().map(cursor) })).into_response())
}

/// Remove one of the caller's rules, so that such calls are asked about again.
#[utoipa::path(delete, path = "/api/rules/{rule_id}", operation_id = "removeRule",
    params(("rule_id" = String, Path)), responses((status = OK, body = Success)))]
pub(super) async fn remove(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<String>,
    query: Query,
) -> Result<Json<Success>> {
    query.only(&[])?;
    engine.remove_rule(&caller, &id).await?;
    Ok(Json(Success::TRUE))
}
