//! Reads a run's `input`.

use std::{collections::HashMap, sync::Arc};

use everthread_app::{Agent, RouteInput, content_parts, langchain};
use everthread_core::{
    json::Object,
    message::{CallStatus, Message, Part, Role},
};
use everthread_engine::Input;
use serde_json::{Value, json};

use super::{Result, is_given, unsupported};
use crate::{http::Fault, wire::chat};

/// Agent Chat UI makes up results under such ids for the calls that a thread has left open. They are no results.
const MADE_UP: &str = "do-not-render-";

/// `settings` are the run's `context` and its `config.configurable`, which may hold the route's parameters.
pub(super) fn read(agent: &Agent, mut input: Value, settings: [&Value; 2]) -> Result<Input> {
    let mut params = Object::new();
    for (field, given) in [("config.configurable", settings[1]), ("context", settings[0]), ("input", &input)] {
        params.extend(agent.read_params(given, field).map_err(Fault::Invalid)?);
    }
    let listed = input.get_mut("messages").map(Value::take).filter(is_given);
    let messages = listed.map(read_messages).transpose()?.unwrap_or_default();
    if agent.route.is_function() {
        if let Some(listed) = input.get_mut("messages") {
            let said = messages.rsplit(|message| message.role != Role::User).next().unwrap_or_default();
            *listed = chat::workflow_input(said)["messages"].take();
        }
        let value = Some(if input.is_null() { json!({}) } else { input });
        return Ok(Input { messages, value, params, ..Input::default() });
    }
    let mut state = Object::new();
    if let Some(fields) = input.as_object_mut() {
        state.extend(agent.client_state.iter().filter_map(|key| fields.remove_entry(key)));
        fields.retain(|_, value| is_given(value));
    }
    if !messages.is_empty() || !is_given(&input) {
        return Ok(Input { messages, params, state, ..Input::default() });
    }
    let RouteInput { messages, value, .. } = agent.read_input(Some(input)).map_err(Fault::Invalid)?;
    Ok(Input { messages, value, params, state, ..Input::default() })
}

fn read_messages(listed: Value) -> Result<Vec<Arc<Message>>> {
    let listed = if let Value::Array(listed) = listed { listed } else { vec![listed] };
    let listed = Vec::from_iter(listed.into_iter().map(as_fields).enumerate());
    let listed = || listed.iter().filter(|(_, it)| !it["id"].as_str().is_some_and(|id| id.starts_with(MADE_UP)));
    let answered =
        HashMap::<_, _>::from_iter(listed().filter_map(|(index, it)| Some((it["tool_call_id"].as_str()?, *index))));
    let (mut messages, mut calls) = (Vec::new(), HashMap::new());
    for (index, fields) in listed() {
        let wrong = |what: &str| Fault::invalid(format!("`input.messages[{index}]{what}"));
        let content = if fields["content"].is_null() { Ok(Vec::new()) } else { content_parts(&fields["content"]) };
        let mut parts = content.map_err(|why| wrong(&format!(".content` {why}")))?;
        let message = match fields["type"].as_str().or(fields["role"].as_str()) {
            Some("human" | "user") => Message::new(Role::User, parts),
            Some("system" | "developer") => Message::new(Role::System, parts),
            Some("ai" | "assistant" | "AIMessageChunk") => {
                // A call with no result is one that the sender is still working on, such as its call to this agent.
                let made = fields["tool_calls"].as_array().into_iter().flatten().filter_map(langchain::call);
                let made = Vec::from_iter(made.filter(|call| answered.get(call.id.as_str()) > Some(index)));
                calls.extend(made.iter().map(|call| (call.id.clone(), call.clone())));
                parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
                parts.extend(made.into_iter().map(Part::Call));
                if parts.is_empty() {
                    continue;
                }
                Message::new(Role::Assistant, parts)
            }
            Some("tool") => {
                let call = fields["tool_call_id"].as_str().and_then(|id| calls.remove(id));
                let call = call.ok_or_else(|| {
                    wrong("` answers no call in `input.messages`; an interrupt is answered by `command.resume`")
                })?;
                let status = if fields["status"] == "error" { CallStatus::Failed } else { CallStatus::Completed };
                Message { parts, ..Message::result_of(&call, status, "") }
            }
            Some("remove") => return Err(unsupported("RemoveMessage", "edit the message, or delete it on /api")),
            _ => return Err(wrong("` needs a `type` or `role` of human, user, ai, assistant, system or tool")),
        };
        messages.push(Arc::new(Message { id: chat::message_id(fields["id"].as_str()), ..message }));
    }
    Ok(messages)
}

/// LangChain also takes a user's text, a pair of role and content, and a serialised class.
fn as_fields(mut message: Value) -> Value {
    match &mut message {
        Value::String(text) => json!({ "type": "human", "content": text }),
        Value::Array(pair) if pair.len() == 2 => json!({ "type": pair[0], "content": pair[1] }),
        Value::Object(fields) if fields.get("kwargs").is_some_and(Value::is_object) => {
            let class = message["id"].as_array().and_then(|path| path.last()?.as_str()).unwrap_or_default();
            let kind = class.trim_end_matches("Chunk").trim_end_matches("Message").to_lowercase();
            message["kwargs"]["type"] = kind.into();
            message["kwargs"].take()
        }
        _ => message,
    }
}
