//! OpenAI's chat completions and responses.

use serde_json::json;
use sse_stream::Sse;

use super::wire::{Wire, is_done, json_of, text};
use crate::{Result, script::QUESTION, servers::Event};

pub(super) async fn chat_completion(wire: &Wire<'_>) -> Result {
    let body = json!({"model": wire.agent(), "stream": true, "messages": [{"role": "user", "content": QUESTION}]});
    wire.turn(wire.post("/v1/chat/completions", &body), understand_chunk).await
}

pub(super) async fn response(wire: &Wire<'_>) -> Result {
    let body = json!({"model": wire.agent(), "stream": true, "input": QUESTION});
    wire.turn(wire.post("/v1/responses", &body), understand_response).await
}

fn understand_chunk(event: &Sse) -> Result<Event> {
    if is_done(event) {
        return Ok(Event::Other);
    }
    let chunk = json_of(event)?;
    let choice = &chunk["choices"][0];
    match (choice["finish_reason"].as_str(), &choice["delta"]["content"]) {
        _ if !chunk["error"].is_null() => Err("the run failed".into()),
        (Some("stop"), _) => Ok(Event::Success),
        (Some(_), _) => Err("the answer was cut short".into()),
        (None, content) if content.is_null() => Ok(Event::Other),
        (None, content) => text(content),
    }
}

fn understand_response(event: &Sse) -> Result<Event> {
    if is_done(event) {
        return Ok(Event::Other);
    }
    let frame = json_of(event)?;
    match frame["type"].as_str() {
        Some("response.output_text.delta") => text(&frame["delta"]),
        Some("response.completed") if frame["response"]["status"] == "completed" => Ok(Event::Success),
        Some("response.completed" | "response.incomplete" | "response.failed" | "error") => {
            Err("the run failed".into())
        }
        _ => Ok(Event::Other),
    }
}
