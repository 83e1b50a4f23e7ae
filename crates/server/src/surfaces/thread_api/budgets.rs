//! The budgets, and what has been spent of each.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_engine::Engine;
use everthread_views::BudgetView;
use serde::Serialize;
use utoipa::ToSchema;

use super::Result;
use crate::{
    auth::Caller,
    http::{NO_STORE, Query, cursor},
};

const DEFAULT_PAGE: usize = 50;

#[derive(Serialize, ToSchema)]
struct BudgetsPage<'a> {
    budgets: Vec<BudgetView<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// List budgets, the most used up first: the caller's own, or for an administrator also their tenant's and its users'.
#[utoipa::path(get, path = "/api/budgets", operation_id = "listBudgets",
    params(("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query)),
    responses((status = OK, body = BudgetsPage)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let (limit, offset) = query.only(&["limit", "cursor"])?.page_after::<usize>(DEFAULT_PAGE)?;
    let offset = offset.unwrap_or(0);
    let found = engine.budgets(&caller, limit + 1, offset).await?;
    let next_cursor = (found.len() > limit).then(|| cursor(offset + limit));
    let budgets = found.iter().take(limit).map(|it| BudgetView::new(&it.budget, &it.user, it.spending, it.now));
    Ok((NO_STORE, Json(BudgetsPage { budgets: budgets.collect(), next_cursor })).into_response())
}
