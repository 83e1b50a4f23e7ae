//! The `gemini` adapter.

mod requests;
mod streams;

use everthread_app::Api;
use everthread_core::message::Message;
use serde_json::{Value, json};

use crate::kit::{Ask, ask_after, event};

fn after(messages: impl IntoIterator<Item = Message>) -> Ask {
    ask_after(messages).with(|ask| ask.provider.api = Api::Gemini)
}

fn chunk(parts: impl Into<Value>) -> String {
    event(json!({ "candidates": [{ "content": { "role": "model", "parts": parts.into() } }] }))
}

fn ends(reason: &str) -> String {
    event(json!({ "candidates": [{ "content": { "parts": [{ "text": "" }] }, "finishReason": reason }] }))
}

fn words(text: &str) -> Value {
    json!({ "text": text })
}

fn function_call(name: &str) -> Value {
    json!({ "functionCall": { "name": name, "args": {} } })
}

fn signed(mut part: Value, signature: &str) -> Value {
    part["thoughtSignature"] = signature.into();
    part
}
