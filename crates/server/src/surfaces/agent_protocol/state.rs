//! A thread's state, as a checkpoint. A checkpoint's id is its position in the history.

use std::collections::BTreeSet;

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_app::langchain;
use everthread_core::{
    history::{Entry, History, Record},
    id::{RouteKey, Seq, ThreadId},
    json::Object,
    message::{Lane, Todo},
    run::Outcome,
};
use everthread_engine::Engine;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Result, envelope::Envelope};
use crate::{
    auth::Caller,
    http::Addressed,
    transfer::crunch,
    wire::{ApiError, langchain::graph_values},
};

/// The root conversation: what `runs/wait` returns, and `state` holds.
#[derive(Serialize)]
pub(super) struct Values<'a> {
    messages: Vec<Envelope<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    todos: Option<&'a [Todo]>,
}

impl<'a> Values<'a> {
    pub(super) fn of(history: &'a History) -> Self {
        let root = history.entries().iter().filter(|entry| entry.lane.is_root());
        Self {
            messages: root.filter_map(|entry| Envelope::of(entry)).collect(),
            todos: history.plan(const { &Lane::ROOT }),
        }
    }

    /// `None` where the protocol has no checkpoint yet.
    pub(super) fn if_any(history: &'a History) -> Option<Self> {
        (!history.entries().is_empty()).then(|| Self::of(history))
    }
}

/// A graph's state, with its messages in this protocol's form.
pub(super) fn with_envelopes(mut state: Value, history: &History) -> Value {
    let is_chat =
        |listed: &&mut Value| listed.as_array().is_some_and(|all| all.iter().all(|it| langchain::role(it).is_some()));
    if let Some(messages) = state.get_mut("messages").filter(is_chat) {
        *messages = json!(Values::of(history).messages);
    }
    state
}

#[derive(Serialize)]
struct Checkpoint<'a> {
    config: Config<'a>,
    created_at: String,
    next: Vec<&'static str>,
    parent_config: Option<Config<'a>>,
    metadata: Metadata<'a>,
    values: Shown<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Shown<'a> {
    Conversation(Values<'a>),
    Graph(Value),
}

#[derive(Serialize)]
struct Config<'a> {
    configurable: Position<'a>,
}

#[derive(Serialize)]
struct Position<'a> {
    thread_id: &'a ThreadId,
    checkpoint_ns: &'static str,
    checkpoint_id: String,
}

#[derive(Serialize)]
struct Metadata<'a> {
    source: &'static str,
    step: Seq,
    parents: Object,
    #[serde(rename = "b4:checkpoint-routes")]
    routes: Routes<'a>,
    #[serde(rename = "b4:turn", skip_serializing_if = "Option::is_none")]
    turn: Option<TurnEnd>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Routes<'a> {
    checkpoint_id: String,
    routes: BTreeSet<&'a RouteKey>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TurnEnd {
    status: &'static str,
    ended_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// Read a thread's latest checkpoint.
#[utoipa::path(get, path = "/threads/{thread_id}/state", operation_id = "getState",
    params(("thread_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn read(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed) -> Result<Response> {
    let miss = || ApiError::plain(StatusCode::NOT_FOUND, "No checkpoint found for thread");
    let thread = engine.thread_for_read(&caller, &id).await.map_err(|error| ApiError::hiding(error, miss))?;
    let history = thread.history().await?;
    let (last, earlier) =
        history.entries().split_last().filter(|_| has_checkpoint(thread.head().routes.iter())).ok_or_else(miss)?;

    let config = |entry: &Entry| Config {
        configurable: Position { thread_id: &id, checkpoint_ns: "", checkpoint_id: entry.seq.to_string() },
    };
    let metadata = Metadata {
        source: "loop",
        step: last.seq,
        parents: Object::new(),
        routes: Routes { checkpoint_id: last.seq.to_string(), routes: routes_in(&history).collect() },
        turn: turn_end(last),
    };
    let state = if thread.head().runs_graph() { graph_values(&history)? } else { None };
    let checkpoint = Checkpoint {
        config: config(last),
        created_at: last.at.iso(),
        next: Vec::from_iter(thread.head().interrupts.first().map(|_| "__interrupt__")),
        parent_config: earlier.last().map(|entry| config(entry)),
        metadata,
        values: state
            .map_or_else(|| Shown::Conversation(Values::of(&history)), |it| Shown::Graph(with_envelopes(it, &history))),
    };
    Ok(crunch(thread.head().extent.bytes, || Json(checkpoint).into_response()))
}

/// Whether a thread has a checkpoint once these routes have run on it. A workflow or a chain leaves none.
pub(super) fn has_checkpoint<'a>(mut routes: impl Iterator<Item = &'a RouteKey>) -> bool {
    routes.any(|route| !route.is_function())
}

pub(super) fn routes_in(history: &History) -> impl Iterator<Item = &RouteKey> {
    history.entries().iter().filter_map(|entry| Some(&entry.segment_start()?.route))
}

fn turn_end(last: &Entry) -> Option<TurnEnd> {
    let Record::SegmentEnded(end) = &last.record else { return None };
    let status = match end.outcome {
        Outcome::Completed | Outcome::HandlerIdle | Outcome::TurnLimit => "done",
        Outcome::Parked(_) => return None,
        Outcome::Cancelled => "stopped",
        Outcome::StepLimit(_) | Outcome::TokenLimit(_) | Outcome::Failed(_) => "failed",
    };
    Some(TurnEnd { status, ended_at: last.at.iso(), error: end.outcome.error() })
}
