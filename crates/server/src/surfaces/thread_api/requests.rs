//! The request that a provider was sent for a reply.

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use everthread_core::id::{MessageId, ThreadId};
use everthread_engine::Engine;
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{Result, error::ApiError, routed};
use crate::{
    auth::Caller,
    http::{Addressed, Fault, NO_STORE, Query},
};

const NOT_KEEPING: &str = "This server keeps no requests. Set `keep_requests = true` under [server] in everthread.toml";
const NOT_KEPT: &str = "No request is kept for this message. A replica keeps only its own latest ones, until it stops or \
                        a message of the thread is deleted, and it never sees those of a graph";

#[derive(Serialize, ToSchema)]
struct ModelRequest<'a> {
    /// The body, in the provider's own format.
    #[schema(value_type = Object)]
    request: &'a RawValue,
}

/// For an administrator: what the provider was sent for this reply, without keys.
#[utoipa::path(get, path = "/api/threads/{thread_id}/messages/{message_id}/request", operation_id = "getModelRequest",
    params(("thread_id" = String, Path), ("message_id" = String, Path)),
    responses((status = OK, body = ModelRequest)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((id, message)): Addressed<(ThreadId, MessageId)>,
    query: Query,
) -> Result<Response> {
    let thread = routed(engine.thread_for_read(&caller, &id).await?)?;
    query.only(&[])?;
    let Some(body) = thread.request_for(&message).await? else {
        let reason = if engine.catalog().config().server.keep_requests { NOT_KEPT } else { NOT_KEEPING };
        return Err(ApiError::not_found("request_not_kept", reason));
    };
    let request = serde_json::from_str(&body).map_err(|_| Fault::Bug)?;
    Ok((NO_STORE, Json(ModelRequest { request })).into_response())
}
