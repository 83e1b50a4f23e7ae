//! The protocol's events. An absent field is left out, since clients reject a null.

use std::borrow::Cow;

use everthread_core::{
    activity::ModelUsage,
    id::{CallId, InterruptId, MessageId, ThreadId},
    interrupt::Interrupt,
    json::Object,
    message::{Message, ModelName, Part, Source, Todo, Usage},
    time::Millis,
};
use everthread_views::{DisplayView, InterruptView};
use serde::Serialize;
use serde_json::{Value, json};

use super::Result;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AgUiEvent<'a> {
    #[serde(flatten)]
    pub(super) kind: Kind<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) subagent_run_id: Option<&'a CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) timestamp: Option<Millis>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
pub(super) enum Kind<'a> {
    RunStarted {
        thread_id: &'a ThreadId,
        run_id: &'a str,
        protocol_version: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        input: Option<&'a Value>,
    },
    RunFinished {
        thread_id: &'a ThreadId,
        run_id: &'a str,
        outcome: RunOutcome<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<&'a Value>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        usage: Vec<TokenUsage<'a>>,
    },
    RunError {
        message: String,
        code: &'static str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        usage: Vec<TokenUsage<'a>>,
    },
    TextMessageStart {
        message_id: &'a MessageId,
        role: &'static str,
    },
    TextMessageContent {
        message_id: &'a MessageId,
        delta: &'a str,
    },
    TextMessageEnd {
        message_id: &'a MessageId,
    },
    ReasoningStart {
        message_id: String,
    },
    ReasoningMessageStart {
        message_id: String,
        role: &'static str,
    },
    ReasoningMessageContent {
        message_id: String,
        delta: &'a str,
    },
    ReasoningMessageEnd {
        message_id: String,
    },
    ReasoningEnd {
        message_id: String,
    },
    ToolCallStart {
        tool_call_id: &'a CallId,
        tool_call_name: &'a str,
        parent_message_id: &'a MessageId,
    },
    ToolCallArgs {
        tool_call_id: &'a CallId,
        delta: &'a str,
    },
    ToolCallEnd {
        tool_call_id: &'a CallId,
    },
    ToolCallResult {
        message_id: String,
        tool_call_id: &'a CallId,
        content: Content<'a>,
    },
    ActivitySnapshot {
        message_id: String,
        activity_type: &'static str,
        replace: bool,
        content: Plan<'a>,
    },
    StateSnapshot {
        snapshot: &'a Object,
    },
    /// A JSON Patch.
    StateDelta {
        delta: Vec<Value>,
    },
    Custom(Custom<'a>),
    SubagentStarted {
        name: &'a str,
        parent_tool_call_id: &'a CallId,
        #[serde(skip_serializing_if = "Option::is_none")]
        parent_subagent_run_id: Option<&'a CallId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        description: Option<&'a str>,
    },
    SubagentFinished {
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<&'a str>,
        outcome: SubagentOutcome<'a>,
    },
    SubagentError {
        message: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        code: Option<&'static str>,
    },
}

#[derive(Serialize)]
#[serde(tag = "name", content = "value", rename_all_fields = "camelCase")]
pub(super) enum Custom<'a> {
    #[serde(rename = "b4.step")]
    Step {
        tool_call_id: &'a CallId,
        status: StepStatus,
        #[serde(flatten)]
        display: DisplayView<'a>,
    },
    #[serde(rename = "b4.content_parts_dropped")]
    PartsDropped { types: &'a [Value] },
    #[serde(rename = "everthread.forwarded_props_unused")]
    PropsUnused { keys: &'a [String] },
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum StepStatus {
    Running,
    Completed,
    Denied,
    Failed,
}

#[derive(Serialize)]
pub(super) struct Plan<'a> {
    pub(super) todos: &'a [Todo],
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(super) enum RunOutcome<'a> {
    Success {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pending_tool_call_ids: Vec<&'a CallId>,
    },
    Interrupt {
        interrupts: Vec<AgUiInterrupt<'a>>,
    },
    Cancelled,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(super) enum SubagentOutcome<'a> {
    Success,
    Suspended {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        interrupt_ids: Vec<&'a InterruptId>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AgUiInterrupt<'a> {
    id: &'a InterruptId,
    reason: &'static str,
    /// A question's text.
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    tool_call_id: &'a CallId,
    #[serde(skip_serializing_if = "Option::is_none")]
    subagent_run_id: Option<&'a CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<String>,
    response_schema: Value,
    metadata: InterruptView<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TokenUsage<'a> {
    #[serde(flatten)]
    model: Option<&'a ModelName>,
    #[serde(flatten, serialize_with = "counts")]
    usage: Usage,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Content<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<Value>),
}

impl<'a> AgUiInterrupt<'a> {
    pub(super) fn new(thread: &'a ThreadId, interrupt: &'a Interrupt) -> Self {
        let (metadata, question) = (InterruptView::new(thread, interrupt), interrupt.topic.question());
        Self {
            id: &interrupt.id,
            reason: metadata.kind,
            tool_call_id: &interrupt.call,
            subagent_run_id: interrupt.within.as_ref(),
            expires_at: interrupt.expires_at.map(|at| at.iso()),
            message: question.map(|question| &*question.text),
            response_schema: match question {
                Some(question) => question.schema.clone().unwrap_or_else(|| json!({ "type": "string" })),
                None => json!({ "type": "string", "enum": ["once", "always", "deny"] }),
            },
            metadata,
        }
    }
}

impl<'a> From<&'a ModelUsage> for TokenUsage<'a> {
    fn from(ModelUsage { model, usage }: &'a ModelUsage) -> Self {
        Self { model: model.as_ref(), usage: *usage }
    }
}

impl<'a> Content<'a> {
    pub(super) fn of(message: &'a Message) -> Self {
        if message.media().next().is_none() {
            return Self::Text(message.text());
        }
        let part = |part: &Part| match part {
            Part::Text(text) => Some(json!({ "type": "text", "text": text })),
            Part::Media(media) => {
                let family = ["image", "audio", "video"].into_iter().find(|name| media.mime_type.starts_with(name));
                let (kind, value) = match &media.source {
                    Source::Base64(data) => ("data", data),
                    Source::Url(url) => ("url", url),
                };
                let source = json!({ "type": kind, "value": value, "mimeType": media.mime_type });
                Some(json!({ "type": family.unwrap_or("document"), "source": source }))
            }
            Part::Reasoning(_) | Part::Call(_) | Part::Replay(_) => None,
        };
        Self::Parts(message.parts.iter().filter_map(part).collect())
    }
}

fn counts<S: serde::Serializer>(usage: &Usage, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([
        ("inputTokens", usage.input),
        ("outputTokens", usage.output),
        ("cachedInputTokens", usage.cache_read),
        ("cacheWriteInputTokens", usage.cache_write),
        ("reasoningTokens", usage.reasoning),
    ])
}
