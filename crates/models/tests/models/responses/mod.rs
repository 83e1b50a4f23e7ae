//! The `openai-responses` adapter.

mod requests;
mod streams;

use everthread_app::Api;
use everthread_core::message::Message;
use serde_json::{Value, json};

use crate::kit::{Ask, ask_after, event};

fn after(messages: impl IntoIterator<Item = Message>) -> Ask {
    ask_after(messages).with(|ask| ask.provider.api = Api::OpenAiResponses)
}

/// The event `response.KIND`.
fn on(kind: &str, mut fields: Value) -> String {
    fields["type"] = format!("response.{kind}").into();
    event(fields)
}

fn completed(output: impl Into<Value>) -> String {
    on("completed", json!({ "response": { "status": "completed", "error": null, "output": output.into() } }))
}

fn message(text: &str) -> Value {
    let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
    json!({ "type": "message", "role": "assistant", "status": "completed", "content": content })
}

fn function_call(call_id: &str, arguments: &str) -> Value {
    json!({ "type": "function_call", "call_id": call_id, "name": "f", "arguments": arguments })
}

fn reasoning(id: &str, encrypted: impl Into<Value>) -> Value {
    json!({ "type": "reasoning", "id": id, "summary": [], "encrypted_content": encrypted.into() })
}

fn with(mut item: Value, key: &str, value: impl Into<Value>) -> Value {
    item[key] = value.into();
    item
}
