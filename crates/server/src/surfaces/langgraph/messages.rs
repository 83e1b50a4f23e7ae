//! Messages as LangGraph's clients read them: flat, whole or in chunks.

use std::borrow::Cow;

use everthread_core::{
    history::{Entry, Record},
    id::{CallId, MessageId},
    message::{Channel, Media, Message, Part, Role, Source},
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{MODEL_NODE, TOOLS_NODE};
use crate::wire::{
    chat::output_text,
    langchain::{Content, Further, ResponseMetadata, UsageMetadata},
};

#[derive(Serialize)]
pub(super) struct Flat<'a> {
    r#type: &'static str,
    pub(super) id: &'a str,
    content: Content<'a, Block<'a>>,
    additional_kwargs: Additional<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_metadata: Option<ResponseMetadata<'a>>,
    #[serde(flatten)]
    further: Option<Further<'a>>,
}

/// LangChain's standard blocks, and not a provider's.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: &'a str },
    Image(File<'a>),
    File(File<'a>),
}

#[derive(Serialize)]
struct File<'a> {
    #[serde(flatten)]
    source: FileSource<'a>,
    mime_type: &'a str,
    /// The same again, since Agent Chat UI reads this key.
    #[serde(rename = "mimeType")]
    ui_mime_type: &'a str,
    metadata: Value,
}

#[derive(Serialize)]
#[serde(tag = "source_type", rename_all = "snake_case")]
enum FileSource<'a> {
    Base64 { data: &'a str },
    Url { url: &'a str },
}

/// A piece of a reply. Clients join those that have one id.
#[derive(Serialize)]
pub(super) struct Chunk<'a> {
    r#type: &'static str,
    id: &'a MessageId,
    content: &'a str,
    additional_kwargs: Additional<'a>,
    tool_call_chunks: Vec<CallChunk<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage_metadata: Option<UsageMetadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chunk_position: Option<&'static str>,
}

#[derive(Serialize)]
struct CallChunk<'a> {
    r#type: &'static str,
    index: usize,
    id: &'a CallId,
    name: &'a str,
    args: &'a str,
}

/// Reasoning stands apart, so that an answer's `content` is always text.
#[derive(Default, Serialize)]
struct Additional<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    reasoning_content: Cow<'a, str>,
}

impl<'a> Flat<'a> {
    /// `None` unless the entry is a message that the root's conversation shows, or holds what a workflow returned.
    pub(super) fn of(entry: &'a Entry) -> Option<Self> {
        match &entry.record {
            Record::Message(message) if entry.lane.is_root() && !message.silent && !message.is_fragment() => {
                Some(Self::from(&**message))
            }
            Record::SegmentEnded(end) => Some(Self::ai(end.segment.as_str(), output_text(end.output.as_ref()?), "")),
            _ => None,
        }
    }

    /// An AI's message with no calls.
    pub(super) fn ai(id: &'a str, text: impl Into<Cow<'a, str>>, reasoning: impl Into<Cow<'a, str>>) -> Self {
        let (content, additional_kwargs) =
            (Content::Text(text.into()), Additional { reasoning_content: reasoning.into() });
        Self { r#type: "ai", id, content, additional_kwargs, response_metadata: None, further: None }
    }

    /// The step that has made it.
    pub(super) fn node(&self) -> &'static str {
        if self.r#type == "tool" { TOOLS_NODE } else { MODEL_NODE }
    }
}

impl<'a> From<&'a Message> for Flat<'a> {
    fn from(message: &'a Message) -> Self {
        let (r#type, content) = match message.role {
            Role::System => ("system", content_of(message)),
            Role::User => ("human", content_of(message)),
            Role::Assistant => ("ai", Content::Text(message.text())),
            Role::Tool => ("tool", content_of(message)),
        };
        Self {
            r#type,
            id: message.id.as_str(),
            content,
            additional_kwargs: Additional { reasoning_content: message.reasoning() },
            response_metadata: Some(ResponseMetadata::of(message)),
            further: Further::of(message),
        }
    }
}

impl<'a> Chunk<'a> {
    pub(super) fn delta(id: &'a MessageId, channel: &Channel, text: &'a str) -> Self {
        let (content, reasoning) = if *channel == Channel::Reasoning { ("", text) } else { (text, "") };
        Self {
            r#type: "AIMessageChunk",
            id,
            content,
            additional_kwargs: Additional { reasoning_content: reasoning.into() },
            tool_call_chunks: Vec::new(),
            usage_metadata: None,
            chunk_position: None,
        }
    }

    /// What a stored reply has besides its text: its calls, each whole, and its usage.
    pub(super) fn last(reply: &'a Message) -> Self {
        let calls = reply.calls().enumerate().map(|(index, call)| {
            let args = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
            CallChunk { r#type: "tool_call_chunk", index, id: &call.id, name: &call.name, args }
        });
        Self {
            tool_call_chunks: calls.collect(),
            usage_metadata: UsageMetadata::of(reply),
            chunk_position: Some("last"),
            ..Self::delta(&reply.id, &Channel::Text, "")
        }
    }
}

fn content_of(message: &Message) -> Content<'_, Block<'_>> {
    match message.parts[..] {
        [] | [Part::Text(_)] => Content::Text(message.text()),
        _ => Content::Blocks(message.parts.iter().filter_map(Block::of).collect()),
    }
}

impl<'a> Block<'a> {
    fn of(part: &'a Part) -> Option<Self> {
        match part {
            Part::Text(text) => Some(Self::Text { text }),
            Part::Media(media) if media.is_image() => Some(Self::Image(media.into())),
            Part::Media(media) => Some(Self::File(media.into())),
            Part::Reasoning(_) | Part::Call(_) | Part::Replay(_) => None,
        }
    }
}

impl<'a> From<&'a Media> for File<'a> {
    fn from(Media { mime_type, name, source }: &'a Media) -> Self {
        let source = match source {
            Source::Base64(data) => FileSource::Base64 { data },
            Source::Url(url) => FileSource::Url { url },
        };
        let metadata = name.as_ref().map_or_else(|| json!({}), |name| json!({ "name": name, "filename": name }));
        Self { source, mime_type, ui_mime_type: mime_type, metadata }
    }
}
