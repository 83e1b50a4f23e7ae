//! Creating, reading and deleting a thread.

use axum::{Json, extract::State, http::StatusCode};
use everthread_core::{id::ThreadId, json::Object, thread::Thread};
use everthread_engine::{Engine, Error, IfRunning, NewThread};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::Result;
use crate::{
    auth::Caller,
    http::{Addressed, Fault},
    transfer::Upload,
    wire::{ApiError, Status, thread_metadata},
};

#[derive(Serialize, ToSchema)]
#[schema(as = Thread)]
pub(super) struct ThreadView {
    #[schema(value_type = String)]
    thread_id: ThreadId,
    created_at: String,
    updated_at: String,
    #[schema(value_type = Object)]
    metadata: Object,
    status: Status,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the body")]
struct NewThreadShape {
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
}

impl ThreadView {
    fn new(thread: &Thread, mut metadata: Object) -> Self {
        metadata.extend(thread.route.as_ref().map(|route| ("route".to_owned(), route.as_str().into())));
        if thread.has_parked {
            let parked = thread.route.as_ref().filter(|_| !thread.interrupts.is_empty());
            metadata.insert("parked_route".into(), parked.map(|route| route.as_str()).into());
        }
        Self {
            thread_id: thread.id.clone(),
            created_at: thread.created_at.iso(),
            updated_at: thread.updated_at.iso(),
            metadata,
            status: Status::of(thread),
        }
    }
}

/// Create a thread with no route yet.
#[utoipa::path(post, path = "/threads", operation_id = "createBareThread",
    request_body = Option<NewThreadShape>, responses((status = OK, body = ThreadView)))]
pub(super) async fn create(
    caller: Caller,
    State(engine): State<Engine>,
    mut upload: Upload,
) -> Result<Json<ThreadView>> {
    let metadata = match upload.json().await? {
        None => Object::new(),
        Some(Value::Object(mut body)) => match body.remove("metadata") {
            None | Some(Value::Null) => Object::new(),
            Some(Value::Object(metadata)) => thread_metadata(metadata),
            Some(_) => return Err(Fault::invalid("`metadata` must be an object").into()),
        },
        Some(_) => return Err(Fault::invalid("The request body must be a JSON object").into()),
    };

    let thread =
        engine.create_thread(&caller, NewThread { metadata: metadata.clone(), ..NewThread::default() }).await?;
    Ok(Json(ThreadView::new(&thread, metadata)))
}

/// Read a thread.
#[utoipa::path(get, path = "/threads/{thread_id}", operation_id = "getThread",
    params(("thread_id" = String, Path)), responses((status = OK, body = ThreadView)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<Json<ThreadView>> {
    let miss = || ApiError::plain(StatusCode::NOT_FOUND, Error::ThreadNotFound);
    let thread = engine.thread_for_read(&caller, &id).await.map_err(|error| ApiError::hiding(error, miss))?;
    Ok(Json(ThreadView::new(thread.head(), thread.metadata().await?)))
}

/// Delete a thread that has no run in flight, with its descendants.
#[utoipa::path(delete, path = "/threads/{thread_id}", operation_id = "removeThread",
    params(("thread_id" = String, Path)), responses((status = NO_CONTENT, description = "It is gone, or never was")))]
pub(super) async fn delete(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<StatusCode> {
    match async { engine.thread_for_delete(&caller, &id).await?.delete(IfRunning::Refuse).await }.await {
        Ok(_) | Err(Error::ThreadNotFound) => Ok(StatusCode::NO_CONTENT),
        Err(error) => Err(error.into()),
    }
}
