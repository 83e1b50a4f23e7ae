//! The agent card, which tells a client what an agent does and how to call it.

use axum::{
    Extension, Json,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use everthread_app::Protocol;
use everthread_engine::{Agent, Engine};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{VERSION, address::Address, content};
use crate::{
    auth::{Caller, SignIn},
    http::{Addressed, Fault, body::fingerprint},
    wire::agents,
};

const PATH: &str = "/.well-known/agent-card.json";
const WITHHELD: &str = "Sign in to read what this agent does.";

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = A2aAgentCard)]
pub(super) struct Card<'a> {
    name: &'a str,
    description: &'a str,
    version: &'static str,
    #[schema(value_type = Vec<Object>)]
    supported_interfaces: [Interface; 1],
    #[schema(value_type = Object)]
    capabilities: Capabilities,
    #[serde(skip_serializing_if = "Option::is_none")]
    security_schemes: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    security_requirements: Option<Value>,
    default_input_modes: &'static [&'static str],
    default_output_modes: &'static [&'static str],
    #[schema(value_type = Vec<Object>)]
    skills: [Skill<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Interface {
    url: String,
    protocol_binding: &'static str,
    protocol_version: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Capabilities {
    streaming: bool,
    push_notifications: bool,
    extended_agent_card: bool,
}

#[derive(Serialize)]
struct Skill<'a> {
    id: &'a str,
    name: &'a str,
    description: &'a str,
    tags: [&'a str; 1],
}

impl<'a> Card<'a> {
    /// `id` is what the client calls the agent. Without `agent`, the card does not even tell whether there is one.
    pub(super) fn new(id: &'a str, agent: Option<&'a Agent>, address: &Address, sign_in: SignIn) -> Self {
        let definition = agent.map(|agent| &*agent.definition);
        let name = definition.and_then(|it| it.title.as_deref()).unwrap_or(id);
        let description = definition.map_or(WITHHELD, |it| it.description.as_deref().unwrap_or(name));
        let has_sign_in = sign_in == SignIn::Required;
        let url = address.of_agent(id);
        Self {
            name,
            description,
            version: env!("CARGO_PKG_VERSION"),
            supported_interfaces: [Interface { url, protocol_binding: "JSONRPC", protocol_version: VERSION }],
            capabilities: Capabilities { streaming: true, push_notifications: false, extended_agent_card: has_sign_in },
            security_schemes: has_sign_in
                .then(|| json!({ "bearer": { "httpAuthSecurityScheme": { "scheme": "Bearer" } } })),
            security_requirements: has_sign_in.then(|| json!([{ "schemes": { "bearer": { "list": [] } } }])),
            default_input_modes: content::input_modes(definition.is_some_and(|it| it.route.is_function())),
            default_output_modes: content::TEXT_AND_DATA,
            skills: [Skill { id, name, description, tags: [id] }],
        }
    }
}

pub(super) fn is_at(path: &str) -> bool {
    let agent = || path.strip_prefix(Protocol::A2a.mount())?.strip_prefix('/')?.strip_suffix(PATH);
    agent().is_some_and(|agent| !agent.is_empty() && !agent.contains('/'))
}

/// Read an agent's A2A card. Without a credential, it says only where to call and how to sign in.
#[utoipa::path(get, path = "/a2a/{agent}/.well-known/agent-card.json", operation_id = "getA2aAgentCard",
    params(("agent" = String, Path, example = "support")), security((), ("bearer" = [])),
    responses((status = OK, body = Card), (status = NOT_MODIFIED, description = "It still has this `If-None-Match`")))]
pub(super) async fn read(
    caller: Option<Extension<Caller>>,
    State(engine): State<Engine>,
    Addressed(id): Addressed<String>,
    Extension(sign_in): Extension<SignIn>,
    address: Address,
    headers: HeaderMap,
) -> Result<Response, Fault> {
    let catalog = engine.catalog();
    let agent = match &caller {
        Some(caller) => Some(engine.agent_for(caller, &agents::find(&catalog, caller, &id)?.definition.route).await?),
        None => None,
    };
    let card = json!(Card::new(&id, agent.as_deref(), &address, sign_in));
    let tag = format!("\"{}\"", fingerprint(&card));
    let is_known =
        headers.get(header::IF_NONE_MATCH).and_then(|tags| tags.to_str().ok()).is_some_and(|tags| tags.contains(&tag));
    let caching = [
        (header::CACHE_CONTROL, "private, max-age=60"),
        (header::VARY, "authorization, x-api-key, cookie"),
        (header::ETAG, &tag),
    ];
    Ok(if is_known {
        (StatusCode::NOT_MODIFIED, caching).into_response()
    } else {
        (caching, Json(card)).into_response()
    })
}
