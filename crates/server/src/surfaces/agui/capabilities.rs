//! What a client may expect of a route.

use axum::{Json, extract::State};
use everthread_core::id::RouteKey;
use everthread_engine::Engine;
use serde_json::{Value, json};

use super::Result;
use crate::{auth::Caller, http::Addressed};

/// Read a route's `AgentCapabilities`.
#[utoipa::path(get, path = "/agui/{route}", operation_id = "getAgUiCapabilities",
    params(("route" = String, Path, example = "/support#agent")), responses((status = OK, body = Object)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(route): Addressed<RouteKey>,
) -> Result<Json<Value>> {
    let agent = engine.agent_for(&caller, &route).await?;
    let definition = &agent.definition;
    let tools = agent.tools.specs().iter();
    let tools: Vec<_> = tools
        .map(|tool| json!({ "name": tool.name, "description": tool.description, "parameters": tool.parameters }))
        .collect();
    let subagents: Vec<_> = definition
        .subagents
        .iter()
        .map(|subagent| described(&subagent.name, subagent.description.as_deref()))
        .collect();
    let delegates = !subagents.is_empty();
    Ok(Json(json!({
        "identity": described(definition.title.as_ref().unwrap_or(&definition.id), definition.description.as_deref()),
        "transport": { "streaming": true, "websocket": false, "httpBinary": false, "resumable": false },
        "tools": { "supported": true, "items": tools, "parallelCalls": true, "clientProvided": definition.client_tools },
        "humanInTheLoop": { "supported": true, "approvals": true, "interrupts": true, "approveWithEdits": false },
        "reasoning": { "supported": true, "streaming": true, "encrypted": false },
        "state": { "snapshots": true, "deltas": true, "memory": definition.memory.is_some(), "persistentState": true },
        "output": { "structuredOutput": definition.output.is_some() },
        "multimodal": { "input": { "image": true, "pdf": true, "file": true, "audio": false, "video": false } },
        "multiAgent": { "supported": delegates, "delegation": delegates, "handoffs": false, "subagents": subagents },
    })))
}

fn described(name: &str, description: Option<&str>) -> Value {
    [("name", name)].into_iter().chain(description.map(|text| ("description", text))).collect()
}
