//! Tagged JSON, in which the shims write a graph's data.
//!
//! Plain data is itself. Any other value is `{"$": KIND, "v": VIEW}`, with whatever else its shim needs to get it back.
//! The keys directly under `v` are never a tag, so no data can pass for one.

use serde_json::{Value, json};

use crate::json::Object;

const KIND: &str = "$";
const VIEW: &str = "v";

/// What a client sees of a value.
pub fn view(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(view).collect(),
        Value::Object(mut fields) if fields.contains_key(KIND) => match fields.swap_remove(VIEW).unwrap_or_default() {
            Value::Object(shown) if fields[KIND] == "message" => with_defaults(view_fields(shown)).into(),
            Value::Object(shown) => view_fields(shown).into(),
            shown => view(shown),
        },
        Value::Object(fields) => view_fields(fields).into(),
        scalar => scalar,
    }
}

fn view_fields(mut fields: Object) -> Object {
    fields.values_mut().for_each(|value| *value = view(value.take()));
    fields
}

/// A shim leaves out the fields of a message that are empty.
fn with_defaults(mut message: Object) -> Object {
    let (lists, nulls): (&[_], &[_]) = match message.get("type").and_then(Value::as_str) {
        Some("ai") => (&["tool_calls", "invalid_tool_calls"], &["usage_metadata"]),
        Some("AIMessageChunk") => {
            (&["tool_calls", "invalid_tool_calls", "tool_call_chunks"], &["usage_metadata", "chunk_position"])
        }
        Some("tool") => (&[], &["artifact"]),
        _ => (&[], &[]),
    };
    let mut fill =
        |keys: &[&str], empty: Value| keys.iter().for_each(|key| _ = message.entry(*key).or_insert(empty.clone()));

    fill(&["content"], json!(""));
    fill(&["additional_kwargs", "response_metadata"], json!({}));
    fill(&["name", "id"], Value::Null);
    fill(lists, json!([]));
    fill(nulls, Value::Null);
    message
}
