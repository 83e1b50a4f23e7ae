//! Conversations. Every thread is one, under its own id.

use axum::{Json, extract::State, http::StatusCode};
use everthread_core::{id::ThreadId, json::Object, thread::Thread, time::Seconds};
use everthread_engine::{Engine, Error, ForRead, IfRunning, NewThread, ThreadHandle};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    ApiError, Result, ids,
    item::Item,
    listing::Listed,
    pages::{Page, Paging, newest_items},
};
use crate::{
    auth::Caller,
    http::{Addressed, Query},
    transfer::Upload,
    wire::{thread_metadata, typed},
};

#[derive(Default, Deserialize, ToSchema)]
#[schema(as = NewOpenAiConversation)]
pub(super) struct NewConversation {
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
    /// Must be empty.
    items: Option<Vec<Value>>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = OpenAiConversationUpdate)]
pub(super) struct Update {
    #[schema(value_type = Object)]
    metadata: Object,
}

#[derive(Serialize, ToSchema)]
#[schema(as = OpenAiConversation)]
pub(super) struct Conversation {
    id: String,
    object: &'static str,
    #[schema(value_type = i64)]
    created_at: Seconds,
    #[schema(value_type = Object)]
    metadata: Object,
}

#[derive(Serialize, ToSchema)]
#[schema(as = OpenAiDeleted)]
pub(super) struct Deleted {
    id: String,
    object: &'static str,
    deleted: bool,
}

impl Conversation {
    fn of(thread: &Thread, metadata: Object) -> Json<Self> {
        let (id, created_at) = (thread.id.to_string(), thread.created_at.seconds());
        Json(Self { id, object: "conversation", created_at, metadata })
    }
}

impl Deleted {
    pub(super) fn new(id: String, object: &'static str) -> Json<Self> {
        Json(Self { id, object, deleted: true })
    }
}

/// Make an empty thread.
#[utoipa::path(post, path = "/v1/conversations", operation_id = "createOpenAiConversation",
    request_body = NewConversation, responses((status = OK, body = Conversation)))]
pub(super) async fn create(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    mut upload: Upload,
) -> Result<Json<Conversation>> {
    let body = upload.json().await?;
    body.iter().for_each(|body| caller.note_body(body));
    let NewConversation { metadata, items } = body.map(typed).transpose()?.unwrap_or_default();
    if items.is_some_and(|items| !items.is_empty()) {
        return Err(ApiError::unsupported("items", "send them as the `input` of the conversation's first response"));
    }
    let metadata = thread_metadata(metadata.unwrap_or_default());
    let thread =
        engine.create_thread(&caller, NewThread { metadata: metadata.clone(), ..NewThread::default() }).await?;
    Ok(Conversation::of(&thread, metadata))
}

/// Read a thread as a conversation.
#[utoipa::path(get, path = "/v1/conversations/{thread_id}", operation_id = "readOpenAiConversation",
    params(("thread_id" = String, Path)), responses((status = OK, body = Conversation)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<Json<Conversation>> {
    let thread = readable(&engine, &caller, &id).await?;
    Ok(Conversation::of(thread.head(), thread.metadata().await?))
}

/// Set keys of a thread's metadata. The others stay.
#[utoipa::path(post, path = "/v1/conversations/{thread_id}", operation_id = "updateOpenAiConversation",
    params(("thread_id" = String, Path)), request_body = Update, responses((status = OK, body = Conversation)))]
pub(super) async fn update(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    mut upload: Upload,
) -> Result<Json<Conversation>> {
    let body = upload.json().await?.unwrap_or_default();
    caller.note_body(&body);
    let thread = readable(&engine, &caller, &id).await?;
    let Update { metadata } = typed(body)?;
    engine.thread_for_update(&caller, &id).await?.merge_metadata(&thread_metadata(metadata)).await?;
    Ok(Conversation::of(thread.head(), thread.metadata().await?))
}

/// Delete a thread with its responses. A run in flight is stopped.
#[utoipa::path(delete, path = "/v1/conversations/{thread_id}", operation_id = "deleteOpenAiConversation",
    params(("thread_id" = String, Path)), responses((status = OK, body = Deleted)))]
pub(super) async fn delete(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<Json<Deleted>> {
    readable(&engine, &caller, &id).await?;
    engine.thread_for_delete(&caller, &id).await?.delete(IfRunning::Abort).await?;
    Ok(Deleted::new(id.to_string(), "conversation.deleted"))
}

/// List a thread's messages, calls and approvals.
#[utoipa::path(get, path = "/v1/conversations/{thread_id}/items", operation_id = "listOpenAiItems",
    params(("thread_id" = String, Path), ("order" = Option<String>, Query), ("after" = Option<String>, Query),
        ("limit" = Option<u32>, Query)),
    responses((status = OK, body = Page)))]
pub(super) async fn items(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
) -> Result<Json<Page>> {
    let paging = Paging::read(&query)?;
    let items = newest_items(&engine, &caller, &id, |items| paging.is_within(items)).await?;
    paging.page(items.into_iter()).map(Json)
}

/// Read one item.
#[utoipa::path(get, path = "/v1/conversations/{thread_id}/items/{item_id}", operation_id = "readOpenAiItem",
    params(("thread_id" = String, Path), ("item_id" = String, Path)), responses((status = OK, body = Object)))]
pub(super) async fn read_item(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, item)): Addressed<(ThreadId, String)>,
) -> Result<Json<Item>> {
    let is_named = |listed: &Listed| listed.item.id == item;
    let found =
        newest_items(&engine, &caller, &id, |items| items.iter().any(is_named)).await?.into_iter().find(is_named);
    found.map(|listed| Json(listed.item)).ok_or_else(|| not_found("There is no such item"))
}

/// Delete a message.
#[utoipa::path(delete, path = "/v1/conversations/{thread_id}/items/{item_id}", operation_id = "deleteOpenAiItem",
    params(("thread_id" = String, Path), ("item_id" = String, Path)), responses((status = OK, body = Conversation)))]
pub(super) async fn delete_item(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, item)): Addressed<(ThreadId, String)>,
) -> Result<Json<Conversation>> {
    let thread = readable(&engine, &caller, &id).await?;
    let no_message = || not_found("There is no such message, and no other item can be deleted");
    let message = ids::message_of(&item).ok_or_else(no_message)?;
    if !engine.thread_for_update(&caller, &id).await?.delete_message(&message).await? {
        return Err(no_message());
    }
    Ok(Conversation::of(thread.head(), thread.metadata().await?))
}

pub(super) async fn readable(
    engine: &Engine,
    caller: &everthread_engine::Caller,
    id: &ThreadId,
) -> Result<ThreadHandle<ForRead>, Error> {
    engine.thread_for_read(caller, id).await.map_err(Error::hiding_denial)
}

fn not_found(message: &str) -> ApiError {
    ApiError::new(StatusCode::NOT_FOUND, "item_not_found", message)
}
