//! A message, as the Standard Agents specification shapes it.

use std::borrow::Cow;

use everthread_core::{
    self as core,
    history::Entry,
    id::UserId,
    json::Object,
    message::{Finish, Lane, Part, Role, Todo, Writing},
};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{
    decision::Decision,
    feedback::Feedback,
    schema::{self, FinishReason, MessageRole, MessageStatus, StepStatus},
    usage::Usage,
};

/// Every field of the specification is always there. Those after `metadata` are additions, left out when empty.
#[derive(Serialize, ToSchema)]
pub struct Message<'a> {
    id: &'a str,
    #[schema(value_type = MessageRole)]
    role: &'static str,
    #[schema(required)]
    content: Option<Cow<'a, str>>,
    #[schema(required)]
    name: Option<&'a str>,
    /// JSON text of an array of `{id, type, function: {name, arguments}}`.
    #[schema(required)]
    tool_calls: Option<String>,
    #[schema(required)]
    tool_call_id: Option<&'a str>,
    #[schema(required)]
    tool_status: Option<&'static str>,
    #[schema(value_type = MessageStatus)]
    status: &'static str,
    #[schema(required)]
    attachments: Option<Vec<AttachmentRef<'a>>>,
    #[schema(required)]
    reasoning_content: Option<Cow<'a, str>>,
    #[schema(required)]
    reasoning_details: Option<String>,
    #[schema(required)]
    prompt: Option<&'a str>,
    /// Microseconds since the Unix epoch.
    created_at: i64,
    #[schema(required)]
    parent_id: Option<&'a str>,
    depth: u32,
    silent: bool,
    #[serde(flatten)]
    subagent: Subagent<'a>,
    #[schema(value_type = Object)]
    metadata: Cow<'a, Object>,
    /// The `task` call that a message below depth 0 works for.
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_call_id: Option<&'a str>,
    /// When the model was asked, or the tool started.
    #[serde(skip_serializing_if = "Option::is_none")]
    started_at: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Usage>,
    /// Why a model's reply ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<FinishReason>)]
    finish_reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<Step<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    decisions: Vec<Decision<'a>>,
    /// The user who sent it.
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    feedback: Option<Feedback<'a>>,
    /// The value in its text, if that has been checked against a schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a Value>,
}

#[derive(Default, Serialize, ToSchema)]
struct Subagent<'a> {
    subagent_id: Option<&'a str>,
    subagent_relationship: Option<&'a str>,
    subagent_name: Option<&'a str>,
    subagent_title: Option<&'a str>,
    subagent_description: Option<&'a str>,
    #[schema(value_type = Option<String>)]
    subagent_status: Option<core::message::ChildStatus>,
    subagent_thread_name: Option<&'a str>,
    subagent_spawn_group_id: Option<&'a str>,
    subagent_blocking: Option<bool>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct AttachmentRef<'a> {
    id: &'a str,
    r#type: &'static str,
    path: &'a str,
    name: &'a str,
    mime_type: &'a str,
    size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>)]
    width: Option<&'a serde_json::Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<f64>)]
    height: Option<&'a serde_json::Number>,
}

/// How a tool call went, more finely than `tool_status` says.
#[derive(Serialize, ToSchema)]
struct Step<'a> {
    #[schema(value_type = StepStatus)]
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    icon: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<schema::Todo>>)]
    todos: Option<&'a [Todo]>,
}

impl<'a> Message<'a> {
    /// `None` unless the entry is a message.
    pub fn of(entry: &'a Entry) -> Option<Self> {
        let message = entry.message()?;
        let (reply, result) = (message.reply.as_ref(), message.result.as_ref());
        let has_text = message.parts.iter().any(|part| matches!(part, Part::Text(_)));
        let calls: Vec<_> = message.calls().map(function_call).collect();
        let replay =
            message.parts.iter().filter_map(|part| if let Part::Replay(data) = part { Some(data) } else { None });
        let attachments: Vec<_> = message.attachments.iter().map(AttachmentRef::from).collect();
        Some(Self {
            role: role_name(message.role),
            content: has_text.then(|| message.text()),
            name: result.map(|result| &*result.tool),
            tool_calls: json_list(calls),
            tool_call_id: result.map(|result| result.call.as_str()),
            tool_status: result.map(|result| tool_status(result.status)),
            status: match () {
                () if entry.is_queued() => "pending",
                () if message.is_fragment() => "failed",
                () => "completed",
            },
            attachments: (!attachments.is_empty()).then_some(attachments),
            reasoning_content: Some(message.reasoning()).filter(|text| !text.is_empty()),
            reasoning_details: json_list(replay.cloned().collect()),
            silent: message.silent,
            subagent: message.child.as_deref().map(Subagent::from).unwrap_or_default(),
            metadata: Cow::Borrowed(&message.metadata),
            started_at: reply
                .map(|reply| reply.started_at)
                .or(result.and_then(|result| result.notes.started_at))
                .map(|at| at.0),
            model: reply.map(|reply| format!("{}/{}", reply.provider, reply.model)),
            usage: reply.and_then(|reply| reply.usage).map(Usage::from),
            finish_reason: reply.map(|reply| finish_name(reply.finish)),
            step: result.map(Step::from),
            decisions: result
                .into_iter()
                .flat_map(|result| &result.notes.decisions)
                .map(|decision| (&**decision).into())
                .collect(),
            author: message.author.as_ref().map(UserId::as_str),
            feedback: message.feedback.as_deref().map(Feedback::from),
            output: message.output.as_deref(),
            ..Self::blank(message.id.as_str(), &entry.lane, entry.at)
        })
    }

    /// A reply that has only just begun.
    pub fn opening(writing: &'a Writing) -> Self {
        Self {
            role: role_name(writing.role),
            content: Some("".into()),
            ..Self::blank(writing.id.as_str(), &writing.lane, writing.started_at)
        }
    }

    fn blank(id: &'a str, lane: &'a Lane, at: core::time::Micros) -> Self {
        let branch = lane.task();
        Self {
            id,
            role: "assistant",
            content: None,
            name: None,
            tool_calls: None,
            tool_call_id: None,
            tool_status: None,
            status: "pending",
            attachments: None,
            reasoning_content: None,
            reasoning_details: None,
            prompt: branch.map(|branch| &*branch.subagent),
            created_at: at.0,
            parent_id: branch.map(|branch| branch.message.as_str()),
            depth: lane.depth(),
            silent: false,
            subagent: Subagent::default(),
            metadata: Cow::Owned(Object::new()),
            parent_call_id: branch.map(|branch| branch.call.as_str()),
            started_at: None,
            model: None,
            usage: None,
            finish_reason: None,
            step: None,
            decisions: Vec::new(),
            author: None,
            feedback: None,
            output: None,
        }
    }
}

pub fn role_name(role: Role) -> &'static str {
    match role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
        Role::Tool => "tool",
    }
}

pub fn tool_status(status: core::message::CallStatus) -> &'static str {
    if status == core::message::CallStatus::Completed { "success" } else { "error" }
}

pub(crate) fn step_status(status: core::message::CallStatus) -> &'static str {
    match status {
        core::message::CallStatus::Completed => "completed",
        core::message::CallStatus::Failed => "failed",
        core::message::CallStatus::Unknown => "unknown",
        core::message::CallStatus::Cancelled => "cancelled",
        core::message::CallStatus::Denied | core::message::CallStatus::Declined => "denied",
    }
}

fn finish_name(finish: Finish) -> &'static str {
    match finish {
        Finish::Complete => "stop",
        Finish::Length => "length",
        Finish::Filtered => "content_filter",
        Finish::Cancelled => "cancelled",
        Finish::Failed => "error",
    }
}

fn function_call(call: &core::message::Call) -> Value {
    let arguments = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
    json!({ "id": call.id, "type": "function", "function": { "name": call.name, "arguments": arguments } })
}

fn json_list(items: Vec<Value>) -> Option<String> {
    (!items.is_empty()).then(|| Value::from(items).to_string())
}

impl<'a> From<&'a core::message::Attachment> for AttachmentRef<'a> {
    fn from(
        core::message::Attachment { id, path, name, mime_type, size, width, height, .. }: &'a core::message::Attachment,
    ) -> Self {
        Self {
            id,
            r#type: "file",
            path: path.as_str(),
            name,
            mime_type,
            size: *size,
            width: width.as_ref(),
            height: height.as_ref(),
        }
    }
}

impl<'a> From<&'a core::message::Child> for Subagent<'a> {
    fn from(child: &'a core::message::Child) -> Self {
        Self {
            subagent_id: Some(child.thread.as_str()),
            subagent_relationship: Some(&child.name),
            subagent_name: Some(&child.name),
            subagent_title: child.title.as_deref(),
            subagent_description: child.description.as_deref(),
            subagent_status: Some(child.status),
            subagent_blocking: Some(false),
            ..Self::default()
        }
    }
}

impl<'a> From<&'a core::message::CallResult> for Step<'a> {
    fn from(core::message::CallResult { status, notes, .. }: &'a core::message::CallResult) -> Self {
        let display = notes.display.as_ref();
        Self {
            status: step_status(*status),
            icon: display.and_then(|display| display.icon.as_deref()),
            label: display.and_then(|display| display.label.as_deref()),
            todos: notes.plan.as_deref(),
        }
    }
}
