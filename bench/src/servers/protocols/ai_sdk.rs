//! The AI SDK's UI message stream, as `useChat` asks for it.

use serde_json::json;
use sse_stream::Sse;
use uuid::Uuid;

use super::wire::{Wire, is_done, json_of, text};
use crate::{Result, load::new_thread, script::QUESTION, servers::Event};

pub(super) async fn turn(wire: &Wire<'_>) -> Result {
    let parts = json!([{"type": "text", "text": QUESTION}]);
    let message = json!({"id": Uuid::now_v7().to_string(), "role": "user", "parts": parts});
    let body = json!({"id": new_thread(), "messages": [message], "trigger": "submit-message"});
    wire.turn(wire.post(&format!("/ai-sdk/{}", wire.agent()), &body), understand).await
}

fn understand(event: &Sse) -> Result<Event> {
    if is_done(event) {
        return Ok(Event::Other);
    }
    let frame = json_of(event)?;
    match frame["type"].as_str() {
        Some("text-delta") => text(&frame["delta"]),
        Some("finish") if frame["finishReason"] == "stop" => Ok(Event::Success),
        Some("finish" | "error" | "abort") => Err("the run failed".into()),
        _ => Ok(Event::Other),
    }
}
