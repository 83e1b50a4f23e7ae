//! Creating, reading, changing, copying and deleting a thread.

use std::collections::BTreeMap;

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_core::{
    history::History,
    id::{SegmentId, ThreadId},
    json::Object,
    run::RunStatus,
    thread::Thread,
};
use everthread_engine::{Catalog, Engine, Error, IfRunning, NewThread};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    Result, interrupts::Ask, is_given, read_body, readable, states::Contents, unsupported, values::ThreadValues,
};
use crate::{
    auth::Caller,
    http::Addressed,
    transfer::Upload,
    wire::{agents, thread_metadata},
};

/// The keys of a thread's metadata that name its agent.
pub(super) const AGENT_KEYS: [&str; 2] = ["graph_id", "assistant_id"];

#[derive(Serialize)]
pub(super) struct ThreadView<'a> {
    thread_id: &'a ThreadId,
    created_at: String,
    updated_at: String,
    metadata: Object,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) values: Option<ThreadValues<'a>>,
    /// Only in a listing, whose `values` then hold the beginning of the first message alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) values_truncated: bool,
    /// By the run that has raised them.
    interrupts: BTreeMap<SegmentId, &'a [Ask]>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = LangGraphThreadStatus)]
pub(super) enum Status {
    Idle,
    Busy,
    Interrupted,
    Error,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = LangGraphNewThread)]
struct Create {
    #[schema(value_type = Option<String>)]
    thread_id: Option<ThreadId>,
    /// With a `graph_id`, the thread is made for that agent.
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
    #[schema(inline)]
    if_exists: Option<IfExists>,
    #[serde(default)]
    supersteps: Value,
    #[serde(default)]
    ttl: Value,
}

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum IfExists {
    Raise,
    DoNothing,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = LangGraphThreadUpdate)]
struct Update {
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
    #[serde(default)]
    ttl: Value,
}

impl<'a> ThreadView<'a> {
    /// With no values and no interrupts.
    pub(super) fn new(catalog: &Catalog, thread: &'a Thread, mut metadata: Object) -> Self {
        if let Some(route) = &thread.route {
            metadata.extend(AGENT_KEYS.map(|key| (key.into(), agents::name(catalog, route).into())));
        }
        Self {
            thread_id: &thread.id,
            created_at: thread.created_at.iso(),
            updated_at: thread.updated_at.iso(),
            metadata,
            status: Status::of(thread),
            values: None,
            values_truncated: false,
            interrupts: BTreeMap::new(),
        }
    }

    pub(super) fn whole(catalog: &Catalog, contents: &'a Contents, metadata: Object) -> Result<Self> {
        let thread = contents.thread.head();
        let raised = thread.run.iter().filter(|_| !contents.asks.is_empty());
        Ok(Self {
            values: Some(contents.values(&[])?),
            interrupts: raised.map(|run| (run.latest_segment(), &contents.asks[..])).collect(),
            ..Self::new(catalog, thread, metadata)
        })
    }
}

impl Status {
    pub(super) fn of(thread: &Thread) -> Self {
        match thread.run.as_ref().map(|run| run.status) {
            _ if !thread.interrupts.is_empty() => Self::Interrupted,
            _ if thread.segment().is_some() => Self::Busy,
            Some(RunStatus::Failed) => Self::Error,
            _ => Self::Idle,
        }
    }
}

/// Create a thread.
#[utoipa::path(post, path = "/langgraph/threads", operation_id = "langGraphCreateThread", request_body = Create,
    responses((status = OK, body = Object)))]
pub(super) async fn create(caller: Caller, State(engine): State<Engine>, mut upload: Upload) -> Result<Response> {
    let Create { thread_id, metadata, if_exists, supersteps, ttl } = read_body(&mut upload).await?;
    if is_given(&supersteps) {
        return Err(unsupported("supersteps", "send the earlier messages as the first run's input"));
    }
    refuse_ttl(&ttl)?;
    let (metadata, catalog) = (thread_metadata(metadata.unwrap_or_default()), engine.catalog());
    let agent = metadata.get("graph_id").and_then(Value::as_str).map(|id| agents::find_any(&catalog, &caller, id));
    let route = agent.transpose()?.map(|agent| agent.definition.route.clone());
    let new = NewThread { id: thread_id.clone(), route, metadata: metadata.clone(), ..NewThread::default() };
    match (engine.create_thread(&caller, new).await, thread_id) {
        (Err(Error::ThreadExists), Some(id)) if if_exists == Some(IfExists::DoNothing) => {
            show(&engine, &caller, &id).await
        }
        (thread, _) => {
            let (thread, no_history, no_state) = (thread?, History::default(), Object::new());
            let values = Some(ThreadValues::of(thread.route.as_ref(), &no_history, &no_state, &[])?);
            Ok(Json(ThreadView { values, ..ThreadView::new(&catalog, &thread, metadata) }).into_response())
        }
    }
}

/// Read a thread, with its values.
#[utoipa::path(get, path = "/langgraph/threads/{thread_id}", operation_id = "langGraphGetThread",
    params(("thread_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn read(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed) -> Result<Response> {
    show(&engine, &caller, &id).await
}

/// Set keys of a thread's metadata.
#[utoipa::path(patch, path = "/langgraph/threads/{thread_id}", operation_id = "langGraphUpdateThread",
    params(("thread_id" = String, Path)), request_body = Update, responses((status = OK, body = Object)))]
pub(super) async fn update(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    mut upload: Upload,
) -> Result<Response> {
    let thread = engine.thread_for_update(&caller, &id).await?;
    let Update { metadata, ttl } = read_body(&mut upload).await?;
    refuse_ttl(&ttl)?;
    thread.merge_metadata(&thread_metadata(metadata.unwrap_or_default())).await?;
    show(&engine, &caller, &id).await
}

/// Delete a thread, and stop its run.
#[utoipa::path(delete, path = "/langgraph/threads/{thread_id}", operation_id = "langGraphDeleteThread",
    params(("thread_id" = String, Path)), responses((status = NO_CONTENT, description = "It is gone")))]
pub(super) async fn delete(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<StatusCode> {
    engine.thread_for_delete(&caller, &id).await?.delete(IfRunning::Abort).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Copy a thread that has no unfinished run.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/copy", operation_id = "langGraphCopyThread",
    params(("thread_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn copy(caller: Caller, State(engine): State<Engine>, Addressed(id): Addressed) -> Result<Response> {
    let copy = engine.thread_for_update(&caller, &id).await?.fork(None).await?;
    show(&engine, &caller, &copy).await
}

async fn show(engine: &Engine, caller: &Caller, id: &ThreadId) -> Result<Response> {
    let contents = Contents::read(readable(engine, caller, id).await?).await?;
    let metadata = contents.thread.metadata().await?;
    Ok(contents.respond(ThreadView::whole(&engine.catalog(), &contents, metadata)?))
}

fn refuse_ttl(ttl: &Value) -> Result<()> {
    if is_given(ttl) { Err(unsupported("ttl", "the app's [retention] says how long threads are kept")) } else { Ok(()) }
}
