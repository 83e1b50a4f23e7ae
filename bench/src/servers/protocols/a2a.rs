//! A2A 1.0 over JSON-RPC.

use serde_json::json;
use sse_stream::Sse;
use uuid::Uuid;

use super::wire::{Wire, json_of};
use crate::{Result, script::QUESTION, servers::Event};

pub(super) async fn turn(wire: &Wire<'_>) -> Result {
    let message = json!({"messageId": Uuid::now_v7().to_string(), "role": "ROLE_USER", "parts": [{"text": QUESTION}]});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": {"message": message}});
    wire.turn(wire.post(&format!("/a2a/{}", wire.agent()), &body).header("a2a-version", "1.0"), understand).await
}

fn understand(event: &Sse) -> Result<Event> {
    let frame = json_of(event)?;
    let result = frame.get("result").ok_or("the request failed")?;
    if let Some(parts) = result["artifactUpdate"]["artifact"]["parts"].as_array() {
        return Ok(Event::Text(parts.iter().filter_map(|part| part["text"].as_str()).collect()));
    }
    match result["statusUpdate"]["status"]["state"].as_str() {
        Some("TASK_STATE_COMPLETED") => Ok(Event::Success),
        Some("TASK_STATE_SUBMITTED" | "TASK_STATE_WORKING") | None => Ok(Event::Other),
        Some(_) => Err("the task did not complete".into()),
    }
}
