//! A thread's shared state, for clients that do not speak AG-UI.

use axum::{Json, extract::State};
use everthread_core::json::Object;
use everthread_engine::Engine;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, read_body, routed};
use crate::{
    auth::Caller,
    http::{Addressed, Query},
    transfer::Upload,
};

#[derive(Serialize, ToSchema)]
pub(super) struct ThreadState {
    #[schema(value_type = Object)]
    state: Object,
}

/// Read a thread's state.
#[utoipa::path(get, path = "/api/threads/{thread_id}/_state", operation_id = "readState",
    params(("thread_id" = String, Path)), responses((status = OK, body = ThreadState)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
) -> Result<Json<ThreadState>> {
    let thread = routed(engine.thread_for_read(&caller, &id).await?)?;
    query.only(&[])?;
    Ok(Json(ThreadState { state: thread.state().await? }))
}

/// Replace the top-level keys that the body has, among those in the agent's `client_state`. Null deletes one.
#[utoipa::path(patch, path = "/api/threads/{thread_id}/_state", operation_id = "updateState",
    params(("thread_id" = String, Path)), request_body = Object, responses((status = OK, body = ThreadState)))]
pub(super) async fn update(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
    mut upload: Upload,
) -> Result<Json<ThreadState>> {
    let thread = routed(engine.thread_for_update(&caller, &id).await?)?;
    query.only(&[])?;
    Ok(Json(ThreadState { state: thread.set_state(&read_body(&mut upload).await?).await? }))
}
