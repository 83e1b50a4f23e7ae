//! How much of a model's window things take. No tokenizer fits every model, so these are estimates.

use std::sync::Arc;

use serde_json::Value;

use crate::message::{Attachment, Message, Part, Source, ToolSpec, Usage};

/// What a message or a tool costs besides its content.
const OVERHEAD_TOKENS: u64 = 6;
/// For an image or a document, whose cost its size does not tell.
const MEDIA_TOKENS: u64 = 1_500;
/// The media in one conversation. Providers limit a request's bytes as well as its tokens.
const MEDIA_BYTES: u64 = 16 << 20;

/// What a conversation may take up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenBudget {
    pub tokens: u64,
    /// What the system prompt and the tools take besides.
    pub fixed: u64,
}

impl TokenBudget {
    /// A fifth of the window stays free for the reply and for errors of the estimate, or up to half for `output`.
    pub fn within(window: u32, output: Option<u32>, system: &str, tools: &[ToolSpec]) -> Self {
        let free = output.unwrap_or(0).clamp(window / 5, window / 2);
        let tool = |tool: &ToolSpec| tokens(&tool.name) + tokens(&tool.description) + json_tokens(&tool.parameters);
        let fixed = tokens(system) + tools.iter().map(|spec| tool(spec) + OVERHEAD_TOKENS).sum::<u64>();
        // If the prompt alone fills the window, summaries cannot help, and must not wipe the conversation out.
        Self { tokens: u64::from(window - free).saturating_sub(fixed).max((window / 10).into()), fixed }
    }

    /// The room to assume once a provider has refused these messages as too long.
    #[must_use]
    pub fn below(self, refused: &[Arc<Message>]) -> Self {
        Self { tokens: self.tokens.min(self.cost_of(refused)) * 2 / 3, ..self }
    }

    pub fn summary_tokens(self) -> u64 {
        (self.tokens / 8).clamp(50, 2_000)
    }

    /// How much of one result to show, so that a few of them fit.
    pub fn result_chars(self) -> usize {
        usize::try_from(self.tokens).unwrap_or(usize::MAX)
    }

    /// How much the skills that outlive a summary may take, in bytes.
    pub fn skill_bytes(self) -> usize {
        self.result_chars() / 4 * BYTES_PER_TOKEN
    }

    /// How much one message's text files may take, so that the turn which works on them has room too.
    pub(crate) fn attachment_tokens(self) -> u64 {
        self.tokens * 3 / 4
    }

    pub fn cost_of(self, messages: &[Arc<Message>]) -> u64 {
        messages.iter().map(|message| self.cost(message)).sum()
    }

    pub(crate) fn cost(self, message: &Message) -> u64 {
        let part = |part: &Part| match part {
            Part::Text(text) => tokens(text),
            Part::Call(call) => tokens(&call.name) + tokens(&call.arguments) + 2 * OVERHEAD_TOKENS,
            Part::Media(media) => match &media.source {
                Source::Base64(data) if media.is_text() => tokens(data) * 3 / 4,
                Source::Base64(data) => MEDIA_TOKENS.max((data.len() as u64).saturating_mul(self.tokens) / MEDIA_BYTES),
                Source::Url(_) => MEDIA_TOKENS,
            },
            // Most providers drop these from earlier turns. Where they count, the reported usage shows it.
            Part::Reasoning(_) | Part::Replay(_) => 0,
        };
        let attachment = |file: &Attachment| text_tokens(file).unwrap_or(MEDIA_TOKENS);
        OVERHEAD_TOKENS + message.parts.iter().map(part).chain(message.attachments.iter().map(attachment)).sum::<u64>()
    }
}

/// The counts for a model call whose provider gave none. `written` is the length of its reply, in bytes.
pub fn estimate_usage(system: &str, tools: &[ToolSpec], messages: &[Arc<Message>], written: usize) -> Usage {
    // With no window to share out, a file counts the same whatever its size.
    let unbounded = TokenBudget::within(0, None, system, tools);
    let output = written.div_ceil(BYTES_PER_TOKEN) as u64;
    Usage { input: unbounded.fixed + unbounded.cost_of(messages), output, ..Usage::default() }
}

/// Like [`estimate_usage`], where only the length of the prompt is known.
pub fn estimate_usage_by_size(read: usize, written: usize) -> Usage {
    let [input, output] = [read, written].map(|bytes| bytes.div_ceil(BYTES_PER_TOKEN) as u64);
    Usage { input, output, ..Usage::default() }
}

/// `None` for a file that is not text.
pub(crate) fn text_tokens(file: &Attachment) -> Option<u64> {
    file.is_text().then_some(file.size / BYTES_PER_TOKEN as u64)
}

/// Four bytes a token: that is four letters of English, and little more than one character of Chinese.
pub(crate) fn tokens(text: &str) -> u64 {
    text.len().div_ceil(BYTES_PER_TOKEN) as u64
}

pub(crate) const BYTES_PER_TOKEN: usize = 4;

fn json_tokens(value: &Value) -> u64 {
    match value {
        Value::String(text) => tokens(text) + 1,
        Value::Array(items) => items.iter().map(json_tokens).sum(),
        Value::Object(members) => members.iter().map(|(key, value)| tokens(key) + 1 + json_tokens(value)).sum(),
        Value::Null | Value::Bool(_) | Value::Number(_) => 1,
    }
}
