//! A thread's activity, restored from its history as a list of turns.

mod build;
mod view;

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::id::ThreadId;
use everthread_engine::Engine;
use serde::Serialize;

use self::view::Turn;
use super::Result;
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE},
    wire::{Recent, Status, readable},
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
    turns: Vec<Turn<'a>>,
}

/// Restore a thread's newest turns.
#[utoipa::path(get, path = "/threads/{thread_id}/turns", operation_id = "getTurns",
    params(("thread_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn read(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed) -> Result<Response> {
    let thread = readable(&engine, &caller, &id).await?.for_activity().await?;
    let recent = Recent::of(&thread).await?;
    let restored = Restored {
        thread_id: &id,
        status: Status::of(thread.head()),
        turns: Turns {
            thread_id: &id,
            turns: recent.turns().map(|entries| build::turn(thread.head(), entries)).collect(),
        },
        warnings: [],
        truncated: recent.truncated,
    };
    Ok((NO_STORE, Json(restored)).into_response())
}
