//! A run's `input`: from the client's JSON to messages, and back for a viewer who reattaches.

use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

use everthread_app::Agent;
use everthread_core::{
    history::{Entry, Record},
    json::Object,
    message::{Message, Role},
};
use everthread_engine::RunRequest;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Result, envelope::Content};
use crate::{
    http::Fault,
    wire::{
        content,
        interrupts::{choice_name, resume_key},
        params,
    },
};

pub(super) fn request(agent: &Agent, input: Value) -> Result<RunRequest, Fault> {
    let mut input = if input.is_null() { Value::Object(Object::new()) } else { input };
    let params = params::of(agent, &input, "input")?;
    let is_workflow = agent.workflow.is_some();
    let messages = match listed_messages(&input).filter(|_| !is_workflow).map(convert).transpose()? {
        None if is_workflow => Vec::new(),
        Some(messages) => {
            // They are stored as messages, and not a second time.
            input["messages"].take();
            messages
        }
        None => Vec::from_iter(as_text(&input, &params).map(|text| Message::from_text(Role::User, text))),
    };
    Ok(RunRequest {
        route: agent.route.clone(),
        messages: messages.into_iter().map(Arc::new).collect(),
        params,
        input: (is_workflow || input != json!({ "messages": null })).then_some(input),
        idempotency: None,
    })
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

/// The input of a run in flight.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Given<'a> {
    Stored(&'a Value),
    Messages {
        messages: Vec<Plain<'a>>,
        #[serde(flatten)]
        rest: Object,
    },
    /// A resume's choices, by resume key.
    Answers(BTreeMap<String, &'static str>),
}

#[derive(Serialize)]
pub(super) struct Plain<'a> {
    role: &'static str,
    content: Content<'a>,
}

impl<'a> Given<'a> {
    /// `run` is the run's entries, from its start.
    pub(super) fn to(run: &'a [Arc<Entry>]) -> Self {
        let start = run
            .first()
            .and_then(|entry| if let Record::SegmentStarted(start) = &entry.record { Some(start) } else { None });
        if start.is_some_and(|start| start.resumes) {
            let answers = run.iter().filter_map(|entry| {
                if let Record::Decided(decision) = &entry.record { Some(&decision.answer) } else { None }
            });
            return Self::Answers(
                answers.map(|answer| (resume_key(&answer.interrupt), choice_name(answer.choice))).collect(),
            );
        }
        let mut rest = match start.and_then(|start| start.input.as_ref()) {
            Some(input) if input.get("messages") != Some(&Value::Null) => return Self::Stored(input),
            input => input.and_then(Value::as_object).cloned().unwrap_or_default(),
        };
        rest.shift_remove("messages");
        let plain = |entry: &'a Arc<Entry>| {
            let message = entry.message().filter(|message| message.reply.is_none())?;
            let role = match message.role {
                Role::System => "system",
                Role::User => "user",
                Role::Assistant => "assistant",
                Role::Tool => return None,
            };
            Some(Plain { role, content: Content::of(message) })
        };
        Self::Messages { messages: run.iter().skip(1).map_while(plain).collect(), rest }
    }
}
