//! The `anthropic` API.

mod requests;
mod streams;

use everthread_app::Api;
use everthread_core::message::Message;
use serde_json::{Value, json};

use crate::{kit::*, server::Answer};

/// Without cache marks, which one test covers.
fn claude_after(messages: impl IntoIterator<Item = Message>) -> Ask {
    ask_after(messages).with(|ask| (ask.provider.api, ask.profile.omit_cache_control) = (Api::Anthropic, true))
}

fn claude() -> Ask {
    claude_after([user("hi")])
}

fn named(data: Value) -> String {
    format!("event: {}\n{}", data["type"].as_str().unwrap(), event(&data))
}

fn block(index: usize, start: Value, deltas: impl IntoIterator<Item = Value>) -> String {
    let deltas =
        deltas.into_iter().map(|it| named(json!({ "type": "content_block_delta", "index": index, "delta": it })));
    named(json!({ "type": "content_block_start", "index": index, "content_block": start }))
        + &deltas.collect::<String>()
        + &named(json!({ "type": "content_block_stop", "index": index }))
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn thinking_block(text: &str, signature: &str) -> Value {
    json!({ "type": "thinking", "thinking": text, "signature": signature })
}

fn tool_use(id: &str, name: &str, input: Value) -> Value {
    json!({ "type": "tool_use", "id": id, "name": name, "input": input })
}

fn writes(index: usize, pieces: &[&str]) -> String {
    block(index, text_block(""), pieces.iter().map(|text| json!({ "type": "text_delta", "text": text })))
}

fn thinks(index: usize, text: &str, signature: &str) -> String {
    let signed = json!({ "type": "signature_delta", "signature": signature });
    block(index, thinking_block("", ""), [json!({ "type": "thinking_delta", "thinking": text }), signed])
}

fn uses(index: usize, id: &str, pieces: &[&str]) -> String {
    let deltas = pieces.iter().map(|piece| json!({ "type": "input_json_delta", "partial_json": piece }));
    block(index, tool_use(id, "f", json!({})), deltas)
}

fn stops(reason: &str) -> String {
    named(json!({ "type": "message_delta", "delta": { "stop_reason": reason } }))
        + &named(json!({ "type": "message_stop" }))
}

fn ok() -> Answer {
    Answer::ok(writes(0, &["ok"]) + &stops("end_turn"))
}

fn refusal(status: u16, kind: &str, message: &str) -> Answer {
    Answer::status(status, &[], json!({ "type": "error", "error": { "type": kind, "message": message } }))
}

async fn sent(ask: Ask) -> Value {
    let (outcome, mut bodies) = ask.answered([ok()]).await;
    assert_eq!((outcome, bodies.len()), (said("ok"), 1));
    bodies.remove(0)
}
