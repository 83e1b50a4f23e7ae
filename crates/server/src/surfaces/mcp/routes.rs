//! The one path, and which part of the surface takes each message that comes to it.

use axum::{
    extract::State,
    http::{HeaderMap, HeaderValue, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use everthread_engine::Engine;
use rmcp::{
    model::{CancelledNotificationParam, ClientCapabilities, JsonRpcVersion2_0, ProtocolVersion, RequestId},
    transport::common::http_header::{HEADER_LAST_EVENT_ID, HEADER_MCP_PROTOCOL_VERSION, HEADER_SESSION_ID},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use super::{
    handler,
    session::{Elicitation, Session},
    stream,
};
use crate::{auth::Caller, http::Fault, transfer::Upload, wire::typed};

/// A request's id and its progress token are part of every cursor, which must fit into a header.
const MAX_ID_BYTES: usize = 256;
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

/// What kind of message a body is.
#[derive(Deserialize)]
struct Envelope {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    id: Option<RequestId>,
    method: Option<String>,
    error: Option<IgnoredAny>,
}

/// Send one JSON-RPC message of the Model Context Protocol.
#[utoipa::path(post, path = "/mcp", operation_id = "sendMcpMessage", request_body = Object,
    responses(
        (status = OK, description = "The response to a request. That of a tool call comes as an event stream",
            content((Object = "application/json"), (String = "text/event-stream"))),
        (status = ACCEPTED, description = "A notification or an answer was taken")))]
pub(super) async fn send(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    head: Parts,
    mut upload: Upload,
) -> Result<Response, Fault> {
    let mut body = upload.json().await?.unwrap_or_default();
    let Envelope { id, method, error, .. } = Envelope::of(&body)?;
    caller.note_body(&body);
    match (method.as_deref(), id) {
        (Some("initialize"), Some(_)) => {
            let session =
                ClientCapabilities::deserialize(&body["params"]["capabilities"]).map(|it| Session::begin(&it));
            let mut response = handler::serve(engine, caller, head, body, upload).await;
            if let Ok(session) = session.as_ref().map(Session::id) {
                response
                    .headers_mut()
                    .insert(HEADER_SESSION_ID, HeaderValue::from_str(session).map_err(|_| Fault::Bug)?);
            }
            Ok(response)
        }
        (Some("tools/call"), Some(id)) if is_older(&head.headers, &body) => {
            let params = typed(body["params"].take())?;
            Ok(stream::begin(&engine, caller, &head.headers, id, params).await)
        }
        (Some("notifications/cancelled"), None) => {
            let CancelledNotificationParam { request_id, .. } = typed(body["params"].take())?;
            if let Some((session, request)) = Session::of(&head.headers).zip(request_id) {
                session.cancel(&engine, &caller, &request).await?;
            }
            Ok(StatusCode::ACCEPTED.into_response())
        }
        (Some(_), _) => Ok(handler::serve(engine, caller, head, body, upload).await),
        (None, id) => {
            let elicitation = id.as_ref().and_then(Elicitation::parse);
            let elicitation = elicitation.ok_or_else(|| {
                Fault::invalid("The message has no `method`, and answers no request of this server's")
            })?;
            elicitation.answer(&engine, caller, error.is_none().then(|| body["result"].take())).await?;
            Ok(StatusCode::ACCEPTED.into_response())
        }
    }
}

/// Go on with the event stream of a tool call. There is no other stream.
#[utoipa::path(get, path = "/mcp", operation_id = "resumeMcpCall", params(("Last-Event-ID" = String, Header)),
    responses((status = OK, description = "The rest of the call", content_type = "text/event-stream")))]
pub(super) async fn resume(
    Caller(caller): Caller,
    State(engine): State<Engine>,
    headers: HeaderMap,
) -> Result<Response, Fault> {
    match headers.get(HEADER_LAST_EVENT_ID) {
        Some(id) => stream::resume(&engine, caller, &headers, id).await,
        None => Ok(not_allowed("This server sends messages only within a tool call")),
    }
}

/// Always refused, as the protocol provides, since a session holds nothing that could be ended.
#[utoipa::path(delete, path = "/mcp", operation_id = "endMcpSession",
    responses((status = METHOD_NOT_ALLOWED, description = "There is nothing to end")))]
pub(super) async fn end_session() -> Response {
    not_allowed("A session holds nothing here, and need not be ended")
}

fn not_allowed(why: &str) -> Response {
    let fault = Fault::Other(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", why.into());
    ([(header::ALLOW, "POST")], fault).into_response()
}

impl Envelope {
    fn of(body: &Value) -> Result<Self, Fault> {
        if !body.is_object() {
            return Err(Fault::invalid("The request body must be one JSON-RPC message; batches are not served"));
        }
        let ids = [&body["id"], &body["params"]["_meta"]["progressToken"]];
        if ids.iter().filter_map(|id| id.as_str()).any(|id| id.len() > MAX_ID_BYTES) {
            return Err(Fault::invalid(format!("`id` and `progressToken` may have {MAX_ID_BYTES} bytes")));
        }
        Self::deserialize(body)
            .map_err(|error| Fault::invalid(format!("The request body is not JSON-RPC 2.0: {error}")))
    }
}

/// Whether a request is of a version that has sessions. rmcp takes all others, and refuses a version that is unknown.
fn is_older(headers: &HeaderMap, body: &Value) -> bool {
    let mut older = ProtocolVersion::KNOWN_VERSIONS.iter().filter(|version| version.has_initialize());
    let version = headers.get(HEADER_MCP_PROTOCOL_VERSION);
    body["params"]["_meta"][VERSION_KEY].is_null() && version.is_none_or(|given| older.any(|it| given == it.as_str()))
}
