//! Creating, reading, labelling, deleting and stopping threads (§6, §8 to §10, §15).

use std::collections::BTreeMap;

use axum::{Json, extract::State};
use everthread_core::{id::RouteKey, json::Object, thread::Thread, user::User};
use everthread_engine::{Catalog, Engine, Error, IfRunning, NewThread};
use everthread_views::{Handover, ThreadStatus, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Result, agents::AgentSummary, error::ApiError, read_body, routed, typed};
use crate::{
    auth::Caller,
    http::{Addressed, Fault},
    transfer::Upload,
};

/// Tags are rewritten with the thread's head at every step.
const MAX_TAG_BYTES: usize = 16 << 10;

#[derive(Deserialize, ToSchema)]
struct CreateThread {
    agent_id: String,
    #[serde(default)]
    tags: Vec<String>,
    /// The values of the `[name]` segments in the agent's id.
    #[serde(default)]
    #[schema(value_type = Object)]
    params: Object,
    /// For users' code. No response or log shows the values.
    #[serde(default)]
    env: BTreeMap<String, String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ThreadCreated {
    #[serde(rename = "threadId")]
    thread_id: String,
    agent_id: String,
}

/// It needs one of these, and leaves the other as it is.
#[derive(Deserialize, ToSchema)]
struct UpdateThread {
    tags: Option<Vec<String>>,
    /// Null or a blank one removes the title.
    title: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ThreadFacts {
    id: String,
    pub(super) agent_id: String,
    user_id: String,
    /// The owner's, if they have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<String>,
    tags: Vec<String>,
    #[schema(required)]
    title: Option<String>,
    #[schema(required)]
    parent: Option<String>,
    /// The thread that it began as a copy of.
    #[serde(skip_serializing_if = "Option::is_none")]
    forked_from: Option<String>,
    /// Set while people answer in its agent's place.
    #[schema(required)]
    handover: Option<Handover>,
    /// Microseconds since the Unix epoch.
    #[schema(required)]
    terminated: Option<i64>,
    /// Seconds since the Unix epoch, like the other times of a thread.
    created_at: i64,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ThreadRead {
    thread: ThreadFacts,
    #[schema(required)]
    agent: Option<AgentSummary>,
    status: ThreadStatus,
    usage: Usage,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ThreadDeleted {
    success: bool,
    thread_id: String,
    deleted_thread_ids: Vec<String>,
    deleted_count: usize,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Stopped {
    status: &'static str,
}

impl From<&Thread> for ThreadFacts {
    fn from(thread: &Thread) -> Self {
        Self {
            id: thread.id.to_string(),
            agent_id: thread.route.as_ref().map_or("", RouteKey::agent_id).into(),
            user_id: thread.owner.id.to_string(),
            tenant: thread.owner.tenant.as_ref().map(ToString::to_string),
            tags: thread.tags.clone(),
            title: thread.title.clone(),
            forked_from: thread.forked_from.as_ref().map(ToString::to_string),
            handover: Handover::of(thread),
            parent: thread.parent.as_ref().map(ToString::to_string),
            terminated: thread.terminated.map(|at| at.0),
            created_at: thread.created_at.seconds().0,
        }
    }
}

pub(super) fn agent_of(catalog: &Catalog, thread: &Thread) -> Option<AgentSummary> {
    Some(AgentSummary::of(&catalog.agent(thread.route.as_ref()?).ok()?.definition))
}

fn checked(tags: Vec<String>) -> Result<Vec<String>, Fault> {
    let fits = tags.iter().map(|tag| tag.len() + 1).sum::<usize>() <= MAX_TAG_BYTES;
    if fits { Ok(tags) } else { Err(Fault::invalid(format!("`tags` may have {MAX_TAG_BYTES} bytes in all"))) }
}

fn checked_title(title: Option<&str>) -> Result<Option<&str>, Fault> {
    match title.map(str::trim).filter(|title| !title.is_empty()) {
        Some(title) if title.chars().count() > Thread::MAX_TITLE_CHARS || title.contains(char::is_control) => {
            Err(Fault::invalid(format!("`title` must be one line of at most {} characters", Thread::MAX_TITLE_CHARS)))
        }
        title => Ok(title),
    }
}

/// Create a thread. Nothing runs yet.
#[utoipa::path(post, path = "/api/threads", operation_id = "createThread", request_body = CreateThread,
    responses((status = OK, body = ThreadCreated)))]
pub(super) async fn create(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    mut upload: Upload,
) -> Result<Json<ThreadCreated>> {
    let CreateThread { agent_id, tags, params, env } = read_body(&mut upload).await?;
    let (tags, catalog) = (checked(tags)?, engine.catalog());
    let agent = catalog.chat_named(&agent_id).filter(|agent| agent.admits(&caller));
    let agent = &agent.ok_or_else(|| no_such_agent(&catalog, &caller, &agent_id))?.definition;
    let params = agent.read_params(&params.into(), "params").map_err(Fault::Invalid)?;
    if let Some(name) = agent.missing_param(&params) {
        return Err(Fault::invalid(format!("The agent {agent_id} needs a value for `{name}` in `params`")).into());
    }
    caller.note_params(&params);
    let new = NewThread { route: Some(agent.route.clone()), params, tags, env, ..NewThread::default() };
    let thread = engine.create_thread(&caller, new).await?;
    Ok(Json(ThreadCreated { thread_id: thread.id.to_string(), agent_id }))
}

/// An agent that the caller may not use is neither admitted to exist nor suggested.
fn no_such_agent(catalog: &Catalog, caller: &User, id: &str) -> ApiError {
    let ids =
        catalog.agents().filter(|agent| agent.chats && agent.admits(caller)).map(|agent| agent.definition.id.as_str());
    let hint = everthread_app::nearest(id, ids).map(|nearest| format!(". Did you mean {nearest}?"));
    ApiError::not_found("agent_not_found", format!("Agent not found{}", hint.unwrap_or_default()))
}

/// Read a thread.
#[utoipa::path(get, path = "/api/threads/{thread_id}", operation_id = "readThread", params(("thread_id" = String, Path)),
    responses((status = OK, body = ThreadRead)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<Json<ThreadRead>> {
    let thread = routed(engine.thread_for_read(&caller, &id).await?)?;
    let head = thread.head();
    Ok(Json(ThreadRead {
        thread: head.into(),
        agent: agent_of(&engine.catalog(), head),
        status: (&head.status()).into(),
        usage: head.usage.into(),
    }))
}

/// Replace a thread's tags, its title, or both.
#[utoipa::path(patch, path = "/api/threads/{thread_id}", operation_id = "updateThread", params(("thread_id" = String, Path)),
    request_body = UpdateThread, responses((status = OK, body = ThreadFacts)))]
pub(super) async fn update(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    mut upload: Upload,
) -> Result<Json<ThreadFacts>> {
    let thread = routed(engine.thread_for_update(&caller, &id).await?)?;
    let body: Value = read_body(&mut upload).await?;
    let has_title = body.get("title").is_some();
    let UpdateThread { tags, title } = typed(body)?;
    if tags.is_none() && !has_title {
        return Err(Fault::invalid("The request body needs `tags` or `title`").into());
    }
    let (tags, title) = (tags.map(checked).transpose()?, checked_title(title.as_deref())?);
    Ok(Json((&thread.label(tags.as_deref(), has_title.then_some(title)).await?).into()))
}

/// Delete a thread and its descendants, aborting their runs.
#[utoipa::path(delete, path = "/api/threads/{thread_id}", operation_id = "deleteThread", params(("thread_id" = String, Path)),
    responses((status = OK, body = ThreadDeleted)))]
pub(super) async fn delete(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<Json<ThreadDeleted>> {
    let deleted = routed(engine.thread_for_delete(&caller, &id).await?)?.delete(IfRunning::Abort).await?;
    let deleted_thread_ids = deleted.iter().map(ToString::to_string).collect();
    Ok(Json(ThreadDeleted {
        success: true,
        thread_id: id.to_string(),
        deleted_thread_ids,
        deleted_count: deleted.len(),
    }))
}

/// Stop the run in flight, if there is one, and wait until it has settled.
#[utoipa::path(post, path = "/api/threads/{thread_id}/stop", operation_id = "stopThread", params(("thread_id" = String, Path)),
    responses((status = OK, body = Stopped)))]
pub(super) async fn stop(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<Json<Stopped>> {
    match routed(engine.thread_for_update(&caller, &id).await?)?.cancel().await {
        Ok(()) | Err(Error::NoRunInFlight) => Ok(Json(Stopped { status: "stopped" })),
        Err(error) => Err(error.into()),
    }
}
