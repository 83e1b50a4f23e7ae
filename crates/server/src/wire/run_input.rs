//! Reads the `route` and `input` of a run, as the Agent Protocol shapes them.

use std::{borrow::Cow, sync::Arc};

use everthread_app::Agent;
use everthread_core::{
    json::Object,
    message::{Message, Role},
};
use everthread_engine::{Caller, Catalog, Input, Submission};
use serde_json::{Value, json};

use super::{content, params};
use crate::http::Fault;

/// Takes `route` and `input` out of a request's body.
pub(crate) fn read_run(catalog: &Catalog, caller: &mut Caller, body: &mut Value) -> Result<Submission, Fault> {
    let route = body["route"].as_str().ok_or_else(|| {
        Fault::invalid(r#"The request body must be an object with a string `route`, such as "/support#agent""#)
    })?;
    let agent = &catalog.root_for(caller, &route.into())?.definition;
    refuse_misplaced_input(body)?;
    let input = read_input(agent, body.get_mut("input").map(Value::take))?;
    caller.note_params(&input.params);
    Ok(Submission { route: Some(agent.route.clone()), input, ..Submission::default() })
}

/// Other fields are left to the app's middleware. These can only be input that would go unheard.
fn refuse_misplaced_input(body: &Value) -> Result<(), Fault> {
    let says_more = |messages: &Value| *messages != json!([]) && *messages != body["input"]["messages"];
    if body.get("messages").is_some_and(says_more) {
        return Err(Fault::invalid(r#"`messages` belongs inside `input`: {"route": …, "input": {"messages": […]}}"#));
    }
    let mut keys = body.as_object().into_iter().flat_map(Object::keys).filter(|_| body.get("input").is_none());
    match keys.find(|key| everthread_app::nearest(key, ["input", "messages"]).is_some() && *key != "messages") {
        Some(key) => {
            Err(Fault::invalid(format!("`{key}` is not a field of a run; what the route is given goes in `input`")))
        }
        None => Ok(()),
    }
}

fn read_input(agent: &Agent, input: Option<Value>) -> Result<Input, Fault> {
    let is_workflow = agent.workflow.is_some();
    let mut value = input.filter(|value| is_workflow || !value.is_null()).unwrap_or_else(|| Object::new().into());
    let params = params::of(agent, &value, "input")?;
    let messages = match listed_messages(&value).filter(|_| !is_workflow).map(convert).transpose()? {
        None if is_workflow => Vec::new(),
        Some(messages) => {
            // They are stored as messages, and not a second time.
            value["messages"].take();
            messages
        }
        None => Vec::from_iter(as_text(&value, &params).map(|text| Message::from_text(Role::User, text))),
    };
    let value = (is_workflow || value != json!({ "messages": null })).then_some(value);
    Ok(Input { messages: messages.into_iter().map(Arc::new).collect(), value, params, ..Input::default() })
}

fn listed_messages(input: &Value) -> Option<&[Value]> {
    let listed = input.get("messages")?.as_array()?;
    (!listed.is_empty() && listed.iter().all(|message| message["role"].is_string())).then_some(listed)
}

/// Tool results and other roles are dropped, since a result without its call would be refused by the model.
fn convert(listed: &[Value]) -> Result<Vec<Message>, Fault> {
    let mut messages = Vec::new();
    for (index, message) in listed.iter().enumerate() {
        let role = match message["role"].as_str().map(str::to_ascii_lowercase).as_deref() {
            Some("user" | "human") => Role::User,
            Some("assistant" | "ai") if !message["content"].is_null() => Role::Assistant,
            Some("system" | "developer") => Role::System,
            _ => continue,
        };
        let parts = content::parts(&message["content"])
            .map_err(|wrong| Fault::invalid(format!("`input.messages[{index}].content` {wrong}")))?;
        messages.push(Message::new(role, parts));
    }
    if messages.is_empty() {
        return Err(Fault::invalid("`input.messages` has no message whose `role` is user, assistant or system"));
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
