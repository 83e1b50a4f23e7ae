//! Reads a JSON-RPC request, and hands it to its method.

use axum::{
    Extension,
    extract::State,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use everthread_core::json::Object;
use everthread_engine::Engine;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{
    Result, VERSION,
    address::Address,
    card::Card,
    error::{Code, RpcError},
    list,
    request::Request,
    send, tasks,
};
use crate::{
    auth::{Caller, SignIn},
    http::{Addressed, Fault, Query, sse::Frames},
    transfer::Upload,
    wire::{agents, typed},
};

/// The methods of A2A 0.3 whose clients can read nothing but a stream.
const OLD_STREAMS: [&str; 2] = ["message/stream", "tasks/resubscribe"];

#[derive(Deserialize, ToSchema)]
#[serde(expecting = "a JSON-RPC request object")]
#[schema(as = A2aRequest)]
struct Envelope {
    #[schema(example = "2.0")]
    jsonrpc: String,
    /// A string or a number.
    id: Value,
    #[schema(example = "SendMessage")]
    method: String,
    #[schema(value_type = Option<Object>)]
    params: Option<Object>,
}

/// Call an A2A method, such as `SendMessage` or `GetTask`.
#[utoipa::path(post, path = "/a2a/{agent}", operation_id = "callA2a",
    params(("agent" = String, Path, example = "support"), ("A2A-Version" = Option<String>, Header, example = "1.0")),
    request_body = Envelope,
    responses((status = OK, description = "A JSON-RPC result or error, or a stream of them",
        content((Object = "application/json"), ("text/event-stream")))))]
#[expect(clippy::too_many_arguments, reason = "they are extractors")]
pub(super) async fn serve(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    Addressed(name): Addressed<String>,
    Extension(sign_in): Extension<SignIn>,
    address: Address,
    query: Query,
    headers: HeaderMap,
    mut upload: Upload,
) -> Response {
    let body = match read_body(&mut upload, &headers).await {
        Ok(body) => body,
        Err(error) => return error.answer(&Value::Null),
    };
    caller.note_body(&body);
    let given_id = body.get("id").cloned().unwrap_or_default();
    let version = headers.get("a2a-version").and_then(|it| it.to_str().ok()).or_else(|| query.get("A2A-Version"));
    let answer = async {
        let Envelope { id, method, params, .. } = Envelope::read(body)?;
        if let Err(error) = check_version(version, &method) {
            return if OLD_STREAMS.contains(&method.as_str()) { Ok(as_stream(&error, &id)) } else { Err(error) };
        }
        let agent = agents::find(&engine.catalog(), &caller, &name)?.clone();
        let (request, params) = (Request { id, engine, caller, agent, address }, checked(params)?);
        match method.as_str() {
            "SendMessage" => send::blocking(request, typed(params)?, upload).await,
            "SendStreamingMessage" => send::streaming(request, typed(params)?, upload).await,
            "SubscribeToTask" => tasks::subscribe(&request, typed(params)?).await,
            "GetTask" => tasks::get(&request, typed(params)?).await,
            "CancelTask" => tasks::cancel(&request, typed(params)?).await,
            "ListTasks" => list::list(&request, typed(params)?).await,
            "GetExtendedAgentCard" => extended_card(&request, &name, sign_in).await,
            other if other.contains("PushNotificationConfig") => Err(RpcError::no_push()),
            _ => Err(Code::MethodNotFound.because(format!("A2A {VERSION} has no such method"))),
        }
    };
    answer.await.unwrap_or_else(|error| error.answer(&given_id))
}

impl Envelope {
    fn read(body: Value) -> Result<Self> {
        if !body.is_object() {
            return Err(Code::InvalidRequest.because("The request body must be one JSON-RPC request"));
        }
        let envelope: Self = typed(body).map_err(|wrong| Code::InvalidRequest.because(wrong.to_string()))?;
        match (envelope.jsonrpc.as_str(), &envelope.id) {
            ("2.0", Value::String(_) | Value::Number(_)) => Ok(envelope),
            ("2.0", _) => Err(Code::InvalidRequest.because("`id` must be a string or a number")),
            _ => Err(Code::InvalidRequest.because(r#"`jsonrpc` must be "2.0""#)),
        }
    }
}

async fn read_body(upload: &mut Upload, headers: &HeaderMap) -> Result<Value> {
    let body = upload.json_within((upload.limits().message_body, "limits.message_body")).await;
    let declared = headers.get(header::CONTENT_TYPE).map(|it| String::from_utf8_lossy(it.as_bytes()).to_lowercase());
    if declared.is_some_and(|declared| !declared.contains("json")) {
        return Err(Code::ContentTypeNotSupported.because("Send the header `Content-Type: application/json`"));
    }
    match body {
        Ok(body) => body.ok_or_else(|| Code::Parse.because("The request has no body")),
        Err(Fault::Invalid(wrong)) => Err(Code::Parse.because(wrong)),
        Err(fault) => Err(fault.into()),
    }
}

/// A request that names no version is known by its method, since only those of 0.3 have a slash.
fn check_version(given: Option<&str>, method: &str) -> Result<()> {
    let is_ours = match given.filter(|given| !given.is_empty()) {
        Some(given) => given.split('.').next() == VERSION.split('.').next(),
        None => !method.contains('/'),
    };
    let wrong = || format!("This agent speaks only A2A {VERSION}. Use a client for that version");
    if is_ours { Ok(()) } else { Err(Code::VersionNotSupported.because(wrong())) }
}

fn as_stream(error: &RpcError, id: &Value) -> Response {
    let mut frames = Frames::default();
    frames.data(&error.failure(id));
    frames.into_response()
}

/// Checks what the parameters of all methods share.
fn checked(params: Option<Object>) -> Result<Value> {
    let params = Value::from(params.unwrap_or_default());
    match params["tenant"].as_str() {
        None | Some("") => Ok(params),
        Some(_) => {
            Err(Code::InvalidParams.because("`tenant` is not supported: the credential says whose request it is"))
        }
    }
}

async fn extended_card(request: &Request, name: &str, sign_in: SignIn) -> Result<Response> {
    if sign_in == SignIn::None {
        return Err(Code::Unsupported.because("This server has no sign-in, so the public card is the whole card"));
    }
    let agent = request.engine.agent_for(&request.caller, &request.agent.definition.route).await?;
    Ok(request.answer(Card::new(name, Some(&agent), &request.address, sign_in)))
}
