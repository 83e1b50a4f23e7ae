//! Reads what a route is given, which has the same form in a request and in a schedule.

mod content;
pub mod langchain;

use std::{borrow::Cow, sync::Arc};

use everthread_core::{
    id::{MessageId, RouteKey},
    json::Object,
    message::{Message, Role},
};
use serde_json::{Value, json};

pub use self::content::{content_parts, decode_base64};

/// A parameter's value is rewritten with the thread's head at every step.
const MAX_PARAM_BYTES: usize = 1024;

#[derive(Clone, Debug)]
pub struct RouteInput {
    pub messages: Vec<Arc<Message>>,
    /// The input, where the messages do not tell all of it. A workflow, a graph or a chain gets this.
    pub value: Option<Value>,
    /// The values of the route's `[name]` segments.
    pub params: Object,
}

impl RouteInput {
    /// `names` are the route's parameters. The error names the field that is wrong.
    pub(super) fn read(names: &[String], route: &RouteKey, input: Option<Value>) -> Result<Self, String> {
        let is_function = route.is_function();
        let mut value = input.filter(|value| is_function || !value.is_null()).unwrap_or_else(|| Object::new().into());
        let params = read_params(names, &value, "input")?;
        if route.is_graph() {
            let messages = graphs_messages(&mut value);
            return Ok(Self {
                messages,
                value: Some(value).filter(|value| *value != json!({ "messages": null })),
                params,
            });
        }
        let messages = match listed_messages(&value).filter(|_| !is_function).map(convert).transpose()? {
            None if is_function => Vec::new(),
            Some(messages) => {
                // They are stored as messages, and not a second time.
                value["messages"].take();
                messages
            }
            None => Vec::from_iter(as_text(&value, &params).map(|text| Message::from_text(Role::User, text))),
        };
        let value = (is_function || value != json!({ "messages": null })).then_some(value);
        Ok(Self { messages: messages.into_iter().map(Arc::new).collect(), value, params })
    }
}

/// `field` is what the client calls `given`.
pub(super) fn read_params(names: &[String], given: &Value, field: &str) -> Result<Object, String> {
    let param = |name: &String| {
        let value = given.get(name)?;
        Some(if value.as_str().map_or_else(|| value.to_string().len(), str::len) > MAX_PARAM_BYTES {
            Err(format!("`{field}.{name}` is a route parameter, and may have {MAX_PARAM_BYTES} bytes"))
        } else {
            Ok((name.clone(), value.clone()))
        })
    };
    names.iter().filter_map(param).collect()
}

/// The thread's copy of the messages in a graph's input. The graph gets the input as it is, with an id in each message
/// by which the two are matched. Messages that the copy tells all of are taken out, so as not to be stored twice.
fn graphs_messages(input: &mut Value) -> Vec<Arc<Message>> {
    let Some(given) = input.get_mut("messages") else { return Vec::new() };
    let listed = if let Value::Array(listed) = given { &mut listed[..] } else { std::slice::from_mut(given) };
    let is_plain = |it: &Value| *it == json!({ "role": "user", "content": it["content"].as_str().unwrap_or_default() });
    let are_plain = !listed.is_empty() && listed.iter().all(is_plain);
    for message in listed.iter_mut().filter(|it| it.get("content").is_some() && it["id"].is_null()) {
        if langchain::role(message).is_some() {
            message["id"] = MessageId::generate().as_str().into();
        }
    }
    let messages = langchain::conversation(listed);
    if are_plain {
        given.take();
    }
    messages.into_iter().map(Arc::new).collect()
}

fn listed_messages(input: &Value) -> Option<&[Value]> {
    let listed = input.get("messages")?.as_array()?;
    (!listed.is_empty() && listed.iter().all(|message| message["role"].is_string())).then_some(listed)
}

/// Tool results and other roles are dropped, since a result without its call would be refused by the model.
fn convert(listed: &[Value]) -> Result<Vec<Message>, String> {
    let mut messages = Vec::new();
    for (index, message) in listed.iter().enumerate() {
        let role = match message["role"].as_str().map(str::to_ascii_lowercase).as_deref() {
            Some("user" | "human") => Role::User,
            Some("assistant" | "ai") if !message["content"].is_null() => Role::Assistant,
            Some("system" | "developer") => Role::System,
            _ => continue,
        };
        let parts =
            content_parts(&message["content"]).map_err(|wrong| format!("`input.messages[{index}].content` {wrong}"))?;
        messages.push(Message::new(role, parts));
    }
    if messages.is_empty() {
        return Err("`input.messages` has no message whose `role` is user, assistant or system".into());
    }
    Ok(messages)
}

/// Any other input is one user message: its single value, or a `key: value` line for each.
fn as_text(input: &Value, params: &Object) -> Option<String> {
    let Value::Object(fields) = input else { return Some(show(input).into_owned()) };
    let is_said = |(key, value): &(&String, &Value)| {
        let no_messages = *key == "messages" && value.as_array().is_some_and(Vec::is_empty);
        !params.contains_key(*key) && !no_messages
    };
    match fields.iter().filter(is_said).collect::<Vec<_>>()[..] {
        [] => None,
        [(_, value)] => Some(show(value).into_owned()),
        ref said => {
            Some(said.iter().map(|(key, value)| format!("{key}: {}", show(value))).collect::<Vec<_>>().join("\n"))
        }
    }
}

fn show(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}
