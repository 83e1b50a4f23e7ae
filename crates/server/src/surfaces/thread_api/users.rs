//! Erases a user.

use axum::{Json, extract::State};
use everthread_core::{
    id::UserId,
    user::{Account, Tenants},
};
use everthread_engine::Engine;
use serde::Serialize;
use utoipa::ToSchema;

use super::Result;
use crate::{
    auth::Caller,
    http::{Addressed, Query},
};

#[derive(Serialize, ToSchema)]
pub(super) struct UserErased {
    deleted_threads: usize,
    /// The ids of the threads that stay, because the app refuses their deletion or that of a descendant.
    kept: Vec<String>,
}

/// Erase a user's threads, memories, rules, sessions and schedules, revoke their keys, and take their id out of the ledger.
#[utoipa::path(delete, path = "/api/users/{user_id}", operation_id = "eraseUser",
    params(
        ("user_id" = String, Path),
        ("tenant" = Option<String>, Query, description = "The user's tenant. The default is the caller's own"),
    ),
    responses((status = OK, body = UserErased)))]
pub(super) async fn erase(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(user): Addressed<UserId>,
    query: Query,
) -> Result<Json<UserErased>> {
    let tenant = match query.only(&["tenant"])?.tenants()? {
        Tenants::All => caller.tenant.clone(),
        Tenants::Only(named) => named,
    };
    let erased = engine.erase_user(&caller, Account { tenant, user }).await?;
    Ok(Json(UserErased {
        deleted_threads: erased.deleted_threads,
        kept: erased.kept.iter().map(ToString::to_string).collect(),
    }))
}
