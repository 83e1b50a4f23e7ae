//! A thread's states: the latest, the one at a checkpoint, and their history.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::{
    history::History,
    id::ThreadId,
    json::{self, Object},
    thread::Thread,
};
use everthread_engine::{Engine, ForActivity, GraphAction, ThreadHandle};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{
    MODEL_NODE, PAGE_BYTES, Result, TOOLS_NODE,
    checkpoints::{BEYOND_PAGE, Checkpoint, CheckpointId, not_found},
    interrupts::Ask,
    is_given, is_set, read_body, readable, unsupported,
    values::{ThreadValues, Values},
};
use crate::{
    auth::Caller,
    http::{Addressed, Fault, Query},
    transfer::{Upload, crunch},
};

/// All that is read of a thread to show its values and states.
pub(super) struct Contents {
    pub(super) thread: ThreadHandle<ForActivity>,
    history: History,
    state: Object,
    pub(super) asks: Vec<Ask>,
}

/// `RemoteGraph` needs each of these keys, and each of a task's, even if it is null.
#[derive(Serialize)]
struct StateView<'a> {
    values: ThreadValues<'a>,
    next: Vec<&'static str>,
    tasks: Vec<Task<'a>>,
    interrupts: &'a [Ask],
    metadata: Value,
    created_at: Option<String>,
    checkpoint: Place<'a>,
    parent_checkpoint: Option<Place<'a>>,
}

#[derive(Serialize)]
struct Task<'a> {
    id: Option<CheckpointId>,
    name: &'static str,
    error: Option<String>,
    interrupts: &'a [Ask],
    checkpoint: (),
    state: (),
}

#[derive(Serialize)]
struct Place<'a> {
    thread_id: &'a ThreadId,
    checkpoint_ns: &'static str,
    checkpoint_id: Option<String>,
}

/// A checkpoint as a client names it.
#[derive(Default, Deserialize, ToSchema)]
#[schema(as = LangGraphCheckpoint)]
pub(super) struct Named {
    pub(super) thread_id: Option<String>,
    /// Empty but for a graph's subgraphs.
    checkpoint_ns: Option<String>,
    pub(super) checkpoint_id: Option<String>,
    #[schema(value_type = Option<Object>)]
    checkpoint_map: Option<Object>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = LangGraphStateRequest)]
struct AtCheckpoint {
    checkpoint: Option<Named>,
    subgraphs: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = LangGraphHistoryRequest)]
struct HistoryRequest {
    limit: Option<usize>,
    /// A checkpoint, its id, or a config that holds one.
    #[serde(default)]
    before: Value,
    checkpoint: Option<Named>,
    /// What the states' metadata must hold.
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = LangGraphStateUpdate)]
struct Update {
    /// An update of a graph's state, or keys of the shared state that the agent lists in `client_state`.
    #[serde(default)]
    values: Value,
    checkpoint_id: Option<String>,
    checkpoint: Option<Named>,
    /// The graph's node that the update counts as coming from.
    as_node: Option<String>,
}

impl Contents {
    pub(super) async fn read(thread: ThreadHandle<ForActivity>) -> Result<Self> {
        let (history, state) = (thread.history().await?, thread.state().await?.unwrap_or_default());
        Ok(Self { asks: Ask::pending(thread.head(), &history), thread, history, state })
    }

    pub(super) fn values<'a>(&'a self, interrupts: &'a [Ask]) -> Result<ThreadValues<'a>> {
        ThreadValues::of(self.thread.head().route.as_ref(), &self.history, &self.state, interrupts)
    }

    /// Makes an answer whose size follows the thread's.
    pub(super) fn respond(&self, body: impl Serialize) -> Response {
        crunch(self.thread.head().extent.bytes, || Json(body).into_response())
    }

    /// Newest first, each made only when it is called. A thread with no message has one, which has no checkpoint.
    fn states<'a>(&'a self) -> impl Iterator<Item = (Option<Checkpoint<'a>>, impl FnOnce() -> StateView<'a>)> {
        let checkpoints = Vec::from_iter(Checkpoint::all(&self.history).rev());
        (0..checkpoints.len().max(1)).map(move |age| {
            let (own, parent) = (checkpoints.get(age).copied(), checkpoints.get(age + 1).copied());
            (own, move || self.state(own, parent, age == 0))
        })
    }

    fn state<'a>(
        &'a self,
        own: Option<Checkpoint<'a>>,
        parent: Option<Checkpoint<'a>>,
        is_latest: bool,
    ) -> StateView<'a> {
        let (thread, id) = (self.thread.head(), own.map(Checkpoint::id));
        let (next, error, interrupts) = match is_latest {
            true => (next_of(thread, own), error_of(thread), &self.asks[..]),
            false => (own.and_then(Checkpoint::next), None, &[][..]),
        };
        let place = |id: Option<CheckpointId>| Place {
            thread_id: &thread.id,
            checkpoint_ns: "",
            checkpoint_id: id.map(|id| id.to_string()),
        };
        let values = Values::new(own.map_or(&[], |own| own.entries(&self.history)), &self.state, &[]);
        StateView {
            values: ThreadValues::of_conversation(thread.route.as_ref(), values),
            next: Vec::from_iter(next),
            tasks: Vec::from_iter(next.map(|name| Task { id, name, error, interrupts, checkpoint: (), state: () })),
            interrupts,
            metadata: metadata_of(own),
            created_at: own.map(|own| own.entry.at.iso()),
            checkpoint: place(id),
            parent_checkpoint: parent.map(|parent| place(Some(parent.id()))),
        }
    }

    /// The latest, unless `id` names another.
    fn respond_with_state(&self, id: Option<&str>) -> Result<Response> {
        let wanted = id.map(CheckpointId::parse).transpose()?;
        let found = self.states().find(|(own, _)| wanted.is_none() || wanted == own.map(Checkpoint::id));
        let (_, state) = found.ok_or_else(|| not_found(id.unwrap_or_default()))?;
        Ok(self.respond(state()))
    }
}

impl Named {
    pub(super) fn with_id(id: Option<String>) -> Self {
        Self { checkpoint_id: id, ..Self::default() }
    }

    /// As a graph's `configurable` holds it.
    pub(super) fn keys(&self) -> Object {
        let Self { checkpoint_ns, checkpoint_id, checkpoint_map, .. } = self;
        let keys = [
            ("checkpoint_ns", json!(checkpoint_ns)),
            ("checkpoint_id", json!(checkpoint_id)),
            ("checkpoint_map", json!(checkpoint_map)),
        ];
        keys.into_iter()
            .filter(|(_, value)| is_given(value) && *value != "")
            .map(|(key, value)| (key.into(), value))
            .collect()
    }
    fn is_of_subgraph(&self) -> bool {
        self.checkpoint_ns.as_ref().is_some_and(|namespace| !namespace.is_empty())
    }
}

/// The hooks take a thread with no next step for idle, and open no stream for it.
fn next_of(thread: &Thread, latest: Option<Checkpoint<'_>>) -> Option<&'static str> {
    if !thread.interrupts.is_empty() {
        return Some(TOOLS_NODE);
    }
    let goes_on = thread.segment().is_some() || error_of(thread).is_some();
    goes_on.then(|| latest.and_then(Checkpoint::next).unwrap_or(MODEL_NODE))
}

fn error_of(thread: &Thread) -> Option<String> {
    thread.status().outcome?.error()
}

fn metadata_of(checkpoint: Option<Checkpoint<'_>>) -> Value {
    checkpoint.map_or_else(|| json!({}), |it| json!({ "step": it.id().step(), "source": it.source() }))
}

/// The latest, unless `named` is another.
async fn state_at(thread: ThreadHandle<ForActivity>, named: Named, subgraphs: bool) -> Result<Response> {
    if thread.head().runs_graph() {
        let (keys, is_running) = (named.keys(), thread.head().segment().is_some());
        let is_latest = keys.is_empty();
        let mut state = thread.ask_graph(keys, GraphAction::State { subgraphs }).await?;
        if let Some(id) = named.checkpoint_id.filter(|_| state["created_at"].is_null()) {
            return Err(not_found(id));
        } else if is_latest && is_running && !is_given(&state["next"]) {
            // See `next_of`. The graph has not taken its input yet.
            state["next"] = json!(["__start__"]);
        }
        return Ok(crunch(thread.head().extent.bytes, || Json(state).into_response()));
    }
    if named.is_of_subgraph() {
        return Err(not_found("in a subgraph"));
    }
    Contents::read(thread).await?.respond_with_state(named.checkpoint_id.as_deref())
}

/// Read a thread's latest state.
#[utoipa::path(get, path = "/langgraph/threads/{thread_id}/state", operation_id = "langGraphGetState",
    params(("thread_id" = String, Path), ("subgraphs" = Option<bool>, Query)), responses((status = OK, body = Object)))]
pub(super) async fn latest(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
) -> Result<Response> {
    state_at(readable(&engine, &caller, &id).await?, Named::default(), is_set(&query, "subgraphs")).await
}

/// Read the state at a checkpoint.
#[utoipa::path(get, path = "/langgraph/threads/{thread_id}/state/{checkpoint_id}", operation_id = "langGraphGetStateById",
    params(("thread_id" = String, Path), ("checkpoint_id" = String, Path), ("subgraphs" = Option<bool>, Query)), responses((status = OK, body = Object)))]
pub(super) async fn by_id(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, checkpoint)): Addressed<(ThreadId, String)>,
    query: Query,
) -> Result<Response> {
    state_at(readable(&engine, &caller, &id).await?, Named::with_id(Some(checkpoint)), is_set(&query, "subgraphs"))
        .await
}

/// Read the state at a checkpoint, or the latest if that has no id.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/state/checkpoint", operation_id = "langGraphGetStateAtCheckpoint",
    params(("thread_id" = String, Path)), request_body = AtCheckpoint, responses((status = OK, body = Object)))]
pub(super) async fn by_checkpoint(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    mut upload: Upload,
) -> Result<Response> {
    let thread = readable(&engine, &caller, &id).await?;
    let AtCheckpoint { checkpoint, subgraphs } = read_body(&mut upload).await?;
    state_at(thread, checkpoint.unwrap_or_default(), subgraphs.unwrap_or_default()).await
}

/// List a thread's states, newest first. A page of large ones ends early.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/history", operation_id = "langGraphGetHistory",
    params(("thread_id" = String, Path)), request_body = HistoryRequest, responses((status = OK, body = Vec<Object>)))]
pub(super) async fn history(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    mut upload: Upload,
) -> Result<Response> {
    let thread = readable(&engine, &caller, &id).await?;
    let HistoryRequest { limit, before, checkpoint, metadata } = read_body(&mut upload).await?;
    let before = [&before, &before["checkpoint_id"], &before["configurable"]["checkpoint_id"]]
        .into_iter()
        .find_map(Value::as_str);
    let (named, limit) = (checkpoint.unwrap_or_default(), limit.unwrap_or(10));
    if thread.head().runs_graph() {
        let each_bytes = json::size_of(&thread.graph_values(None).await?);
        let limit = limit.min(PAGE_BYTES.div_ceil(each_bytes));
        let states = thread
            .ask_graph(named.keys(), GraphAction::History { limit, before: before.map(Into::into), metadata })
            .await?;
        return Ok(crunch(each_bytes * limit, || Json(states).into_response()));
    }
    let before = before.map(CheckpointId::parse).transpose()?;
    let only = named.checkpoint_id.as_deref().map(CheckpointId::parse).transpose()?;
    let is_wanted = |checkpoint: Checkpoint<'_>| {
        !named.is_of_subgraph()
            && before.is_none_or(|before| checkpoint.id() < before)
            && only.is_none_or(|only| checkpoint.id() == only)
            && metadata.iter().flatten().all(|(key, value)| metadata_of(Some(checkpoint))[key] == *value)
    };
    let contents = Contents::read(thread).await?;
    let each_bytes = contents.thread.head().extent.bytes + json::size_of(&contents.state);
    let limit = limit.min(PAGE_BYTES.div_ceil(each_bytes));
    let states = contents.states().filter(|(own, _)| own.is_some_and(is_wanted)).take(limit);
    let is_plain_page = only.is_none() && metadata.as_ref().is_none_or(Object::is_empty);
    Ok(crunch(each_bytes * limit, || {
        let mut page = Vec::from_iter(states.map(|(_, state)| state()));
        let oldest = page.last_mut().filter(|_| is_plain_page);
        if let Some(id) = oldest.and_then(|state| state.parent_checkpoint.as_mut()?.checkpoint_id.as_mut()) {
            id.push_str(BEYOND_PAGE);
        }
        Json(page).into_response()
    }))
}

/// Update a graph's state, or set keys of an agent's shared state.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/state", operation_id = "langGraphUpdateState",
    params(("thread_id" = String, Path)), request_body = Update, responses((status = OK, body = Object)))]
pub(super) async fn update(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    mut upload: Upload,
) -> Result<Json<Value>> {
    let thread = engine.thread_for_update(&caller, &id).await?;
    let Update { values, checkpoint_id, checkpoint, as_node } = read_body(&mut upload).await?;
    let named = checkpoint.unwrap_or_else(|| Named::with_id(checkpoint_id));
    if thread.head().runs_graph() {
        let made = thread.update_graph(named.keys(), values, as_node).await?;
        // Each of LangGraph's SDKs and guides reads it from another place.
        return Ok(Json(json!({ "checkpoint": made, "configurable": made, "checkpoint_id": made["checkpoint_id"] })));
    } else if thread.head().route.is_none() {
        return Err(Fault::invalid("The thread has no assistant yet. Create it with a `graph_id`"));
    } else if named.checkpoint_id.is_some() {
        return Err(unsupported("checkpoint", "an agent has one state, which is not kept for each checkpoint"));
    }
    thread.set_state(values.as_object().ok_or_else(|| Fault::invalid("`values` must be an object"))?).await?;
    Ok(Json(json!({ "checkpoint": Place { thread_id: &id, checkpoint_ns: "", checkpoint_id: None } })))
}
