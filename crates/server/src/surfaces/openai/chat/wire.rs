//! The shapes of a chat completion and of its chunks.

use std::borrow::Cow;

use everthread_core::{message::Usage, time::Seconds};
use serde::Serialize;

/// What a completion and all its chunks have in common.
#[derive(Serialize)]
pub(super) struct Head {
    pub(super) id: String,
    pub(super) created: Seconds,
    pub(super) model: String,
}

#[derive(Serialize)]
pub(super) struct Completion<'a> {
    #[serde(flatten)]
    pub(super) head: &'a Head,
    pub(super) object: &'static str,
    pub(super) choices: &'a [Choice<'a>],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) usage: Option<TokenUsage>,
}

#[derive(Serialize)]
pub(super) struct Choice<'a> {
    index: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Said<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delta: Option<Said<'a>>,
    finish_reason: Option<FinishReason>,
}

/// The assistant's message, or a piece of it.
#[derive(Default, Serialize)]
pub(super) struct Said<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) role: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reasoning_content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) refusal: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) tool_calls: Vec<ToolCall>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(super) struct ToolCall {
    pub(super) index: usize,
    pub(super) id: String,
    pub(super) function: Function,
}

#[derive(Serialize)]
pub(super) struct Function {
    pub(super) name: String,
    pub(super) arguments: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FinishReason {
    Stop,
    Length,
    ContentFilter,
    ToolCalls,
}

#[derive(Serialize)]
pub(super) struct TokenUsage {
    prompt_tokens: u64,
    completion_tokens: u64,
    total_tokens: u64,
    prompt_tokens_details: PromptDetails,
    completion_tokens_details: CompletionDetails,
}

#[derive(Serialize)]
struct PromptDetails {
    cached_tokens: u64,
}

#[derive(Serialize)]
struct CompletionDetails {
    reasoning_tokens: u64,
}

impl Head {
    pub(super) fn chunk<'a>(&'a self, choices: &'a [Choice<'a>], usage: Option<TokenUsage>) -> Completion<'a> {
        Completion { head: self, object: "chat.completion.chunk", choices, usage }
    }
}

impl<'a> Choice<'a> {
    pub(super) fn whole(message: Said<'a>, reason: FinishReason) -> Self {
        Self { index: 0, message: Some(message), delta: None, finish_reason: Some(reason) }
    }

    pub(super) fn delta(delta: Said<'a>, finish_reason: Option<FinishReason>) -> Self {
        Self { index: 0, message: None, delta: Some(delta), finish_reason }
    }
}

impl Said<'_> {
    /// Adds a piece, as a client does with a stream's.
    pub(super) fn extend(&mut self, more: Said<'_>) {
        let texts = [
            (&mut self.content, more.content),
            (&mut self.reasoning_content, more.reasoning_content),
            (&mut self.refusal, more.refusal),
        ];
        for (text, more) in texts {
            if let Some(more) = more {
                text.get_or_insert_default().to_mut().push_str(&more);
            }
        }
        self.role = self.role.or(more.role);
        self.tool_calls.extend(more.tool_calls);
    }
}

impl From<Usage> for TokenUsage {
    fn from(usage: Usage) -> Self {
        Self {
            prompt_tokens: usage.input,
            completion_tokens: usage.output,
            total_tokens: usage.total(),
            prompt_tokens_details: PromptDetails { cached_tokens: usage.cache_read },
            completion_tokens_details: CompletionDetails { reasoning_tokens: usage.reasoning },
        }
    }
}
