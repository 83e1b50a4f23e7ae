//! The fields of LangChain's messages, which the Agent Protocol puts into envelopes and LangGraph shows flat.

use std::borrow::Cow;

use everthread_core::{
    graph::Log,
    history::History,
    id::CallId,
    json::Object,
    message::{Call, CallResult, Media, Message, Part, Role, Usage},
};
use everthread_engine::Error;
use serde::Serialize;
use serde_json::Value;

/// The fields that only an AI's or a tool's message has.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Further<'a> {
    Ai {
        name: &'static str,
        tool_calls: Vec<ToolCall<'a, Object>>,
        invalid_tool_calls: Vec<ToolCall<'a, &'a str>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        usage_metadata: Option<UsageMetadata>,
    },
    Tool {
        tool_call_id: &'a CallId,
        name: &'a str,
        status: &'static str,
    },
}

#[derive(Serialize)]
pub(crate) struct ToolCall<'a, Args> {
    id: &'a CallId,
    name: &'a str,
    args: Args,
    r#type: &'static str,
}

#[derive(Serialize)]
pub(crate) struct ResponseMetadata<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    model_provider: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model_name: Option<&'a str>,
}

#[derive(Serialize)]
pub(crate) struct UsageMetadata {
    input_tokens: u64,
    output_tokens: u64,
    total_tokens: u64,
}

/// A string where that tells all, and blocks otherwise.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Content<'a, B = Block<'a>> {
    Text(Cow<'a, str>),
    Blocks(Vec<B>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Block<'a> {
    Text { text: &'a str },
    Reasoning { reasoning: &'a str },
    ImageUrl { image_url: Link<'a> },
    File { file: File<'a> },
}

#[derive(Serialize)]
pub(crate) struct Link<'a> {
    url: Cow<'a, str>,
}

#[derive(Serialize)]
pub(crate) struct File<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<&'a str>,
    file_data: Cow<'a, str>,
}

impl<'a> ResponseMetadata<'a> {
    pub(crate) fn of(message: &'a Message) -> Self {
        let reply = message.reply.as_ref();
        Self { model_provider: reply.map(|reply| &*reply.provider), model_name: reply.map(|reply| &*reply.model) }
    }
}

impl<'a> Further<'a> {
    pub(crate) fn of(message: &'a Message) -> Option<Self> {
        match message.role {
            Role::System | Role::User => None,
            Role::Assistant => Some(Self::ai(message)),
            Role::Tool => message.result.as_ref().map(Self::tool),
        }
    }

    fn ai(message: &'a Message) -> Self {
        let (mut tool_calls, mut invalid_tool_calls) = (Vec::new(), Vec::new());
        for call @ Call { id, name, arguments } in message.calls() {
            match call.args() {
                Ok(args) => tool_calls.push(ToolCall { id, name, args, r#type: "tool_call" }),
                Err(_) => {
                    invalid_tool_calls.push(ToolCall { id, name, args: &**arguments, r#type: "invalid_tool_call" })
                }
            }
        }
        let usage_metadata = UsageMetadata::of(message);
        Self::Ai { name: "model", tool_calls, invalid_tool_calls, usage_metadata }
    }

    fn tool(result: &'a CallResult) -> Self {
        let status = if result.status.is_error() { "error" } else { "success" };
        Self::Tool { tool_call_id: &result.call, name: &result.tool, status }
    }
}

impl UsageMetadata {
    /// `None` unless a model wrote the message and counted its tokens.
    pub(crate) fn of(message: &Message) -> Option<Self> {
        message.reply.as_ref()?.usage.map(Self::from)
    }
}

impl From<Usage> for UsageMetadata {
    fn from(usage: Usage) -> Self {
        Self { input_tokens: usage.input, output_tokens: usage.output, total_tokens: usage.total() }
    }
}

impl<'a> Content<'a> {
    pub(crate) fn of(message: &'a Message) -> Self {
        let blocks: Vec<_> = message.parts.iter().filter_map(Block::of).collect();
        match blocks[..] {
            [] | [Block::Text { .. }] => Self::Text(message.text()),
            _ => Self::Blocks(blocks),
        }
    }
}

impl<'a> Block<'a> {
    fn of(part: &'a Part) -> Option<Self> {
        match part {
            Part::Text(text) => Some(Self::Text { text }),
            Part::Reasoning(reasoning) => Some(Self::Reasoning { reasoning }),
            Part::Media(media) if media.is_image() => Some(Self::ImageUrl { image_url: Link { url: media.url() } }),
            Part::Media(media @ Media { name, .. }) => {
                Some(Self::File { file: File { filename: name.as_deref(), file_data: media.url() } })
            }
            Part::Call(_) | Part::Replay(_) => None,
        }
    }
}

/// The state that a graph has shown last in a whole history.
pub(crate) fn graph_values(history: &History) -> Result<Option<Value>, Error> {
    Ok(Log::read(history)?.values()?)
}
