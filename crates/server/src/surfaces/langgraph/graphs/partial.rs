//! Adds a reply's chunks up, for the stream mode that sends all of it each time.

use std::collections::HashMap;

use serde_json::{Value, json};

/// By id. A message that came whole has nothing.
#[derive(Default)]
pub(super) struct Partials(HashMap<String, Option<Partial>>);

struct Partial {
    message: Value,
    /// The `tool_call_chunks` so far, one for each index.
    calls: Vec<Value>,
}

impl Partials {
    pub(super) fn is_new(&self, id: &str) -> bool {
        !self.0.contains_key(id)
    }

    /// The message so far. `None` if `message` is a whole one, and no chunk.
    pub(super) fn add(&mut self, id: &str, message: &Value) -> Option<&Value> {
        let known = self.0.entry(id.into()).or_default();
        if message["type"] != "AIMessageChunk" {
            return None;
        }
        let empty = || {
            json!({
                "type": "ai", "id": id, "name": message["name"], "content": "", "additional_kwargs": {}, "response_metadata": {},
                "tool_calls": [], "invalid_tool_calls": [], "usage_metadata": null,
            })
        };
        let partial = known.get_or_insert_with(|| Partial { message: empty(), calls: Vec::new() });
        for key in ["content", "additional_kwargs", "response_metadata", "usage_metadata"] {
            merge(&mut partial.message[key], &message[key], key);
        }
        merge_lists(&mut partial.calls, message["tool_call_chunks"].as_array().map_or(&[], Vec::as_slice));
        let call = |call: &Value| {
            let args =
                call["args"].as_str().and_then(|args| serde_json::from_str(args).ok()).unwrap_or_else(|| json!({}));
            json!({ "type": "tool_call", "id": call["id"], "name": call["name"], "args": args })
        };
        partial.message["tool_calls"] = partial.calls.iter().map(call).collect();
        Some(&partial.message)
    }
}

/// Text goes on, unless its key only names something. Blocks and calls are matched by their `index`.
fn merge(so_far: &mut Value, more: &Value, key: &str) {
    let is_name = matches!(key, "id" | "type" | "name" | "model_provider" | "model_name" | "finish_reason");
    match (so_far, more) {
        (_, Value::Null) => {}
        (_, Value::String(more)) if more.is_empty() => {}
        (Value::String(text), Value::String(more)) if !is_name => text.push_str(more),
        (Value::Array(items), Value::Array(more)) => merge_lists(items, more),
        (Value::Object(fields), Value::Object(more)) => {
            more.iter().for_each(|(key, more)| merge(fields.entry(key).or_insert(Value::Null), more, key));
        }
        (so_far, more) => *so_far = more.clone(),
    }
}

fn merge_lists(items: &mut Vec<Value>, more: &[Value]) {
    for item in more {
        match items.iter_mut().find(|known| !item["index"].is_null() && known["index"] == item["index"]) {
            Some(known) => merge(known, item, ""),
            None => items.push(item.clone()),
        }
    }
}
