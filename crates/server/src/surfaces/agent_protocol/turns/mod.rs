//! A thread's activity, restored from its history as a list of turns.

mod build;
mod steps;
mod view;

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::id::ThreadId;
use everthread_engine::Engine;
use serde::Serialize;

use self::view::TurnView;
use super::Result;
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE},
    wire::{Status, readable},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Restored<'a> {
    thread_id: &'a ThreadId,
    status: Status,
    turns: Turns<'a>,
    warnings: [&'static str; 0],
    truncated: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Turns<'a> {
    thread_id: &'a ThreadId,
    turns: Vec<TurnView<'a>>,
}

/// Restore a thread's newest turns.
#[utoipa::path(get, path = "/threads/{thread_id}/turns", operation_id = "getTurns",
    params(("thread_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn read(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed) -> Result<Response> {
    let thread = readable(&engine, &caller, &id).await?.for_activity().await?;
    let recent = thread.recent_history().await?;
    let restored = Restored {
        thread_id: &id,
        status: Status::of(thread.head()),
        turns: Turns {
            thread_id: &id,
            turns: recent.turns().iter().map(|turn| build::view(turn, thread.head())).collect(),
        },
        warnings: [],
        truncated: recent.is_truncated(),
    };
    Ok((NO_STORE, Json(restored)).into_response())
}
