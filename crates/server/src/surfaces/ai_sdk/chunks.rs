//! The frames of a UI message stream, which the AI SDK calls chunks.

use std::borrow::Cow;

use everthread_core::{
    id::{CallId, InterruptId},
    json::Object,
    message::{Media, Usage},
};
use serde::Serialize;
use serde_json::Value;

/// `providerExecuted` marks a call that the client has nothing to do for.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(super) enum Chunk<'a> {
    /// Without an id, the client makes no message until it gets a part.
    Start {
        #[serde(skip_serializing_if = "Option::is_none")]
        message_id: Option<&'a str>,
    },
    Finish {
        finish_reason: FinishReason,
        #[serde(skip_serializing_if = "Option::is_none")]
        message_metadata: Option<Metadata<'a>>,
    },
    Abort,
    Error {
        error_text: &'a str,
    },

    StartStep,
    FinishStep,

    TextStart {
        id: &'a str,
    },
    TextDelta {
        id: &'a str,
        delta: &'a str,
    },
    TextEnd {
        id: &'a str,
    },
    ReasoningStart {
        id: &'a str,
    },
    ReasoningDelta {
        id: &'a str,
        delta: &'a str,
    },
    ReasoningEnd {
        id: &'a str,
    },
    File(File<'a>),

    ToolInputStart {
        tool_call_id: &'a CallId,
        tool_name: &'a str,
        provider_executed: bool,
    },
    ToolInputDelta {
        tool_call_id: &'a CallId,
        input_text_delta: &'a str,
    },
    ToolInputAvailable {
        tool_call_id: &'a CallId,
        tool_name: &'a str,
        input: Object,
        provider_executed: bool,
    },
    /// From `ai` 6.
    ToolApprovalRequest {
        approval_id: &'a InterruptId,
        tool_call_id: &'a CallId,
        reason: String,
        approval_descriptor: Value,
    },
    ToolOutputAvailable {
        tool_call_id: &'a CallId,
        output: Value,
        provider_executed: bool,
    },
    ToolOutputError {
        tool_call_id: &'a CallId,
        error_text: &'a str,
        provider_executed: bool,
    },
    /// From `ai` 6.
    ToolOutputDenied {
        tool_call_id: &'a CallId,
        /// A stream's client has the approval already, and a stored message needs it.
        #[serde(skip)]
        approval_id: &'a InterruptId,
    },

    #[serde(untagged)]
    Data(Data<'a>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct File<'a> {
    url: Cow<'a, str>,
    media_type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<&'a str>,
}

/// What the protocol has no frame for.
#[derive(Serialize)]
pub(super) struct Data<'a> {
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    data: Value,
    /// It goes to `onData`, and is no part of the message.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) transient: bool,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum FinishReason {
    Stop,
    Length,
    ContentFilter,
    ToolCalls,
}

#[derive(Serialize)]
pub(super) struct Metadata<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) usage: Option<TokenUsage>,
    /// What a workflow returned, or an answer's checked value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) output: Option<&'a Value>,
}

/// Under the names that assistant-ui looks for.
#[derive(Serialize)]
pub(super) struct TokenUsage {
    #[serde(rename = "inputTokens")]
    input: u64,
    #[serde(rename = "outputTokens")]
    output: u64,
    #[serde(rename = "totalTokens")]
    total: u64,
    #[serde(rename = "reasoningTokens")]
    reasoning: u64,
    #[serde(rename = "cachedInputTokens")]
    cached_input: u64,
}

impl<'a> From<&'a Media> for File<'a> {
    fn from(media: &'a Media) -> Self {
        Self { url: media.url(), media_type: &media.mime_type, filename: media.name.as_deref() }
    }
}

impl<'a> Data<'a> {
    /// The name of the part that comes with an interrupt which is put in words.
    pub(super) const INTERRUPT: &'static str = "interrupt";

    pub(super) fn is_interrupt(part: &Value) -> bool {
        part["type"].as_str().and_then(|kind| kind.strip_prefix("data-")) == Some(Self::INTERRUPT)
    }

    pub(super) fn part(name: &str, id: &'a str, data: Value) -> Self {
        Self { r#type: format!("data-{name}"), id: Some(id), data, transient: false }
    }

    pub(super) fn event(name: &str, data: Value) -> Self {
        Self { r#type: format!("data-{name}"), id: None, data, transient: true }
    }
}

impl From<Usage> for TokenUsage {
    fn from(usage: Usage) -> Self {
        let Usage { input, output, reasoning, cache_read, .. } = usage;
        Self { input, output, total: usage.total(), reasoning, cached_input: cache_read }
    }
}
