//! LangChain's flat messages, as a graph takes them and holds them in its state.
//!
//! A graph may hold anything, so nothing is refused here. What a thread has no form for stays the graph's alone.

use std::collections::HashSet;

use everthread_core::{
    id::{CallId, MessageId, ThreadId},
    message::{Call, CallStatus, Channel, Delta, Message, Part, Role, Usage},
};
use serde_json::{Value, json};

use super::content_parts;

pub fn role(message: &Value) -> Option<Role> {
    match message["type"].as_str().filter(|kind| *kind != "chat" && *kind != "message").or(message["role"].as_str())? {
        "human" | "user" => Some(Role::User),
        "ai" | "assistant" | "AIMessageChunk" => Some(Role::Assistant),
        "system" | "developer" => Some(Role::System),
        "tool" => Some(Role::Tool),
        _ => None,
    }
}

/// The id of the thread's copy of a message that has an id.
pub fn id(given: &str) -> MessageId {
    if ThreadId::from(given).is_acceptable() { given.into() } else { MessageId::derive(given) }
}

/// `None` if it is no message.
pub fn read(id: MessageId, message: &Value) -> Option<Message> {
    let (role, mut parts) = (role(message)?, parts(message));
    let bare = match role {
        Role::Tool => {
            let name = message["name"].as_str().unwrap_or_default().into();
            let call = Call { id: message["tool_call_id"].as_str()?.into(), name, arguments: String::new() };
            Message::result_of(
                &call,
                if message["status"] == "error" { CallStatus::Failed } else { CallStatus::Completed },
                "",
            )
        }
        _ => Message::new(role, Vec::new()),
    };
    let calls = message["tool_calls"].as_array().into_iter().flatten().filter(|_| role == Role::Assistant);
    parts.extend(calls.filter_map(call).map(Part::Call));
    Some(Message { id, parts, ..bare })
}

/// Those of a client's messages that have an id, with only the calls and results that belong together.
pub(super) fn conversation(listed: &[Value]) -> Vec<Message> {
    let mut messages = Vec::from_iter(listed.iter().filter_map(|message| read(id(message["id"].as_str()?), message)));
    let mut made = HashSet::<CallId>::new();
    messages.retain(|message| {
        made.extend(message.calls().map(|call| call.id.clone()));
        message.result.as_ref().is_none_or(|result| made.remove(&result.call))
    });
    let is_unanswered = |part: &Part| matches!(part, Part::Call(call) if made.contains(&call.id));
    messages.iter_mut().for_each(|message| message.parts.retain(|part| !is_unanswered(part)));
    messages
}

/// As LangChain writes it, or as OpenAI does.
pub fn call(call: &Value) -> Option<Call> {
    let name = call["name"].as_str().or(call["function"]["name"].as_str())?;
    let arguments = call["function"]["arguments"].as_str().map_or_else(|| call["args"].to_string(), Into::into);
    Some(Call { id: call["id"].as_str()?.into(), name: name.into(), arguments })
}

/// The reasoning and the text of a chunk.
pub fn deltas(chunk: &Value) -> impl Iterator<Item = Delta> + use<> {
    parts(chunk).into_iter().filter_map(|part| match part {
        Part::Text(text) => Some(Delta { channel: Channel::Text, text }),
        Part::Reasoning(text) => Some(Delta { channel: Channel::Reasoning, text }),
        _ => None,
    })
}

/// Reads a `usage_metadata`.
pub fn usage(counts: &Value) -> Usage {
    let count = |value: &Value| value.as_u64().unwrap_or_default();
    Usage {
        input: count(&counts["input_tokens"]),
        output: count(&counts["output_tokens"]),
        cache_read: count(&counts["input_token_details"]["cache_read"]),
        cache_write: count(&counts["input_token_details"]["cache_creation"]),
        reasoning: count(&counts["output_token_details"]["reasoning"]),
    }
}

/// One of the thread's messages, for a graph's input.
pub fn write(message: &Message) -> Value {
    let block = |part: &Part| match part {
        Part::Text(text) => Some(json!({ "type": "text", "text": text })),
        Part::Media(media) if media.is_image() => {
            Some(json!({ "type": "image_url", "image_url": { "url": media.url() } }))
        }
        Part::Media(media) => {
            let filename = media.name.as_deref().unwrap_or("file");
            Some(json!({ "type": "file", "file": { "filename": filename, "file_data": media.url() } }))
        }
        Part::Reasoning(_) | Part::Call(_) | Part::Replay(_) => None,
    };
    let has_media = message.media().next().is_some();
    let content = if has_media { message.parts.iter().filter_map(block).collect() } else { json!(message.text()) };
    let role = match message.role {
        Role::System if !message.untrusted => "system",
        Role::System | Role::User => "user",
        Role::Assistant => "assistant",
        Role::Tool => "tool",
    };
    let mut written = json!({ "role": role, "content": content, "id": message.id });
    if let Some(result) = &message.result {
        (written["tool_call_id"], written["name"]) = (json!(result.call), json!(result.tool));
        written["status"] = if result.status.is_error() { "error" } else { "success" }.into();
    } else if message.calls().next().is_some() {
        let call = |call: &Call| json!({ "id": call.id, "name": call.name, "args": call.args().unwrap_or_default() });
        written["tool_calls"] = message.calls().map(call).collect();
    }
    written
}

/// Each provider has its own blocks for reasoning.
fn parts(message: &Value) -> Vec<Part> {
    let blocks = message["content"].as_array().map_or(std::slice::from_ref(&message["content"]), Vec::as_slice);
    let thought = |text: &Value| text.as_str().map(|text| Part::Reasoning(text.into()));
    let mut parts = Vec::from_iter(thought(&message["additional_kwargs"]["reasoning_content"]));
    for block in blocks {
        match block["type"].as_str() {
            _ if let Some(text) = block.as_str() => parts.push(Part::Text(text.into())),
            Some("thinking") => parts.extend(thought(&block["thinking"])),
            Some("reasoning") if let Some(summary) = block["summary"].as_array() => {
                parts.extend(summary.iter().filter_map(|paragraph| thought(&paragraph["text"])));
            }
            _ => parts.extend(content_parts(&json!([block])).unwrap_or_default()),
        }
    }
    parts.retain(|part| !matches!(part, Part::Text(text) | Part::Reasoning(text) if text.is_empty()));
    parts
}
