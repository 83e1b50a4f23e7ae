//! Going back to an earlier turn: regenerating, editing and forking.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::Response,
};
use everthread_core::id::{MessageId, ThreadId};
use everthread_engine::{Dedupe, Engine, ForUpdate, Idempotency, Input, Redo, Submission, ThreadHandle};
use everthread_views::RunView;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::{Result, read_fields, routed, runs::respond, typed};
use crate::{
    auth::Caller,
    http::{Addressed, Fault, Query, body::idempotency},
    transfer::Upload,
};

#[derive(Deserialize, ToSchema)]
struct Edit {
    content: String,
}

#[derive(Deserialize, ToSchema)]
struct Fork {
    /// The copy ends with this message's turn. Without it, all is copied.
    #[schema(value_type = Option<String>)]
    message_id: Option<MessageId>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Forked {
    thread_id: String,
}

/// Rewind to the user's message that opened this message's turn, and answer it anew.
#[utoipa::path(post, path = "/api/threads/{thread_id}/messages/{message_id}/regenerate", operation_id = "regenerateMessage",
    params(("thread_id" = String, Path), ("message_id" = String, Path)), responses((status = ACCEPTED, body = RunView)))]
pub(super) async fn regenerate(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, message)): Addressed<(ThreadId, MessageId)>,
    headers: HeaderMap,
    query: Query,
    mut upload: Upload,
) -> Result<Response> {
    let thread = routed(engine.thread_for_update(&caller, &id).await?)?;
    query.only(&[])?;
    read_fields(&mut upload, &[], "a request to regenerate").await?;
    let key = idempotency(&headers, &json!({ "regenerate": message }))?;
    redo(&engine, &caller, &thread, key, Redo::Regenerate(message)).await
}

/// Rewind to this user's message, replace its text, and answer it anew.
#[utoipa::path(post, path = "/api/threads/{thread_id}/messages/{message_id}/edit", operation_id = "editMessage",
    params(("thread_id" = String, Path), ("message_id" = String, Path)), request_body = Edit,
    responses((status = ACCEPTED, body = RunView)))]
pub(super) async fn edit(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, message)): Addressed<(ThreadId, MessageId)>,
    headers: HeaderMap,
    query: Query,
    mut upload: Upload,
) -> Result<Response> {
    let mut thread = routed(engine.thread_for_update(&caller, &id).await?)?;
    query.only(&[])?;
    let body = read_fields(&mut upload, &["content"], "an edit").await?;
    thread.note_body(&body);
    let Edit { content } = typed(body)?;
    if content.trim().is_empty() {
        return Err(Fault::invalid("`content` must not be blank").into());
    }
    let key = idempotency(&headers, &json!({ "edit": message, "content": content }))?;
    redo(&engine, &caller, &thread, key, Redo::Edit(message, content)).await
}

async fn redo(
    engine: &Engine,
    caller: &Caller,
    thread: &ThreadHandle<ForUpdate>,
    key: Option<Idempotency>,
    redo: Redo,
) -> Result<Response> {
    let dedupe = key.map_or(Dedupe::None, Dedupe::RunKey);
    let input = Input { redo: Some(redo), ..Input::default() };
    let run = thread.submit(Submission { input, dedupe, ..Submission::default() }).await?.run.ok_or(Fault::Bug)?;
    Ok(respond(StatusCode::ACCEPTED, &engine.run(caller, &run).await?))
}

/// Copy a thread up to the end of a message's turn, with its present files, values and state.
#[utoipa::path(post, path = "/api/threads/{thread_id}/_fork", operation_id = "forkThread",
    params(("thread_id" = String, Path)), request_body = Option<Fork>, responses((status = OK, body = Forked)))]
pub(super) async fn fork(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
    mut upload: Upload,
) -> Result<Json<Forked>> {
    let thread = routed(engine.thread_for_update(&caller, &id).await?)?;
    query.only(&[])?;
    let Fork { message_id } = typed(read_fields(&mut upload, &["message_id"], "a fork").await?)?;
    Ok(Json(Forked { thread_id: thread.fork(message_id.as_ref()).await?.to_string() }))
}
