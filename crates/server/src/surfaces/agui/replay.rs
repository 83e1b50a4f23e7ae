//! A thread's history as events, a run for each turn.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{activity::Projector, history::Turn, id::ThreadId, thread::Thread};
use everthread_engine::{Agent, Engine};
use serde::Serialize;
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};

use super::{
    Result,
    encoder::{AgUiEncoder, Mode},
    events::{AgUiEvent, Content},
};
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE},
    wire::{Status, readable},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Replayed<'a> {
    thread_id: &'a ThreadId,
    status: Status,
    events: Vec<Box<RawValue>>,
    warnings: [&'static str; 0],
    truncated: bool,
}

/// Restore a thread's newest turns as AG-UI events.
#[utoipa::path(get, path = "/threads/{thread_id}/events", operation_id = "getEvents",
    params(("thread_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn read(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed) -> Result<Response> {
    let thread = readable(&engine, &caller, &id).await?.for_activity().await?;
    let (head, recent, mut events) = (thread.head(), thread.recent_history().await?, Vec::new());
    let agent = head.route.as_ref().and_then(|route| engine.catalog().agent(route).ok().cloned());
    let mut state = thread.state().await?;
    for turn in recent.turns() {
        let encoder =
            AgUiEncoder { state: state.take_if(|_| turn.is_latest), ..encoder_of(&turn, head, agent.clone()) };
        Projector::replay(&turn, head, |at, activity| {
            encoder.events(activity, &mut |subagent_run_id, kind| {
                events.extend(to_raw_value(&AgUiEvent { kind, subagent_run_id, timestamp: Some(at.millis()) }));
            });
        });
    }
    let replayed =
        Replayed { thread_id: &id, status: Status::of(head), events, warnings: [], truncated: recent.is_truncated() };
    Ok((NO_STORE, Json(replayed)).into_response())
}

/// The user's message that opens the turn is shown as the run's input.
fn encoder_of(turn: &Turn<'_>, thread: &Thread, agent: Option<Arc<Agent>>) -> AgUiEncoder {
    let shown = turn.opening().filter(|message| !message.silent);
    let message = shown.map(|message| json!({ "id": message.id, "role": "user", "content": Content::of(message) }));
    let input = json!({
        "threadId": thread.id, "runId": turn.id(), "messages": Vec::from_iter(message),
        "tools": [], "context": [], "state": {}, "forwardedProps": {},
    });
    let said = Vec::from_iter(turn.opening().map(|message| message.id.clone()));
    AgUiEncoder { thread: thread.id.clone(), run: turn.id(), agent, said, state: None, mode: Mode::Replay { input } }
}
