//! Reads the UI messages that a client sends.

use std::sync::Arc;

use everthread_app::content_parts;
use everthread_core::{
    id::{CallId, InterruptId, MessageId},
    interrupt::{Answer, Choice},
    json,
    message::{Message, Part, Role},
    thread::ClientResult,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Result;
use crate::{
    http::Fault,
    wire::{chat::message_id, check_metadata},
};

/// Where assistant-ui puts what a tool's `toModelOutput` has made of its result.
const MODEL_CONTENT: &str = "__aui_modelContent";

#[derive(Deserialize)]
pub(super) struct UiMessage {
    pub(super) id: MessageId,
    pub(super) role: Role,
    pub(super) parts: Vec<Value>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolPart {
    pub(super) tool_call_id: CallId,
    pub(super) state: ToolState,
    #[serde(default)]
    pub(super) provider_executed: bool,
    #[serde(default)]
    pub(super) output: Value,
    #[serde(default)]
    pub(super) error_text: String,
    pub(super) approval: Option<Approval>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ToolState {
    InputStreaming,
    ApprovalResponded,
    OutputAvailable,
    OutputError,
    OutputDenied,
    #[serde(other)]
    Waiting,
}

#[derive(Deserialize)]
pub(super) struct Approval {
    pub(super) id: InterruptId,
    approved: Option<bool>,
    reason: Option<String>,
}

/// The conversation in `transcript`, which ends with a user's message. `limit` is for each message that no answer
/// follows, in bytes. Only the last can be refused. A page keeps a refused message in its transcript, where it then only
/// marks its place.
pub(super) fn conversation(transcript: &[UiMessage], limit: usize) -> Result<Vec<Arc<Message>>> {
    let answered = transcript.iter().rposition(|said| said.role == Role::Assistant).map_or(0, |at| at + 1);
    let said = transcript.iter().enumerate().filter(|(_, said)| matches!(said.role, Role::User | Role::Assistant));
    let read = |(index, said): (usize, &UiMessage)| match index < answered {
        true => Ok(said.with_parts(said.content().flatten().collect())),
        false if index + 1 < transcript.len() => said.as_new(limit).or_else(|_| Ok(said.with_parts(Vec::new()))),
        false => said.as_new(limit),
    };
    said.map(|numbered| read(numbered).map(Arc::new)).collect()
}

impl UiMessage {
    pub(super) fn text(&self) -> String {
        let texts = self.parts.iter().filter(|part| part["type"] == "text").filter_map(|part| part["text"].as_str());
        Vec::from_iter(texts).join("\n")
    }

    /// The approvals that the user has answered, and that the client has heard no more of.
    pub(super) fn answers(&self) -> impl Iterator<Item = Answer> {
        self.tools().filter(|tool| tool.state == ToolState::ApprovalResponded).filter_map(|tool| {
            let Approval { id, approved, reason } = tool.approval?;
            let answer = Answer::new(id, if approved? { Choice::Once } else { Choice::Deny });
            Some(Answer { reason: reason.filter(|reason| !reason.trim().is_empty()), ..answer })
        })
    }

    /// The results of the client's own tools. The engine knows which of them it awaits.
    pub(super) fn results(&self) -> impl Iterator<Item = ClientResult> {
        self.tools().filter(|tool| !tool.provider_executed).filter_map(ToolPart::into_result)
    }

    fn tools(&self) -> impl Iterator<Item = ToolPart> {
        self.parts.iter().filter_map(ToolPart::of)
    }

    fn as_new(&self, limit: usize) -> Result<Message> {
        if json::size_of(&self.parts) > limit {
            return Err(Fault::TooLarge(limit, "limits.message_body"));
        }
        let invalid = |wrong: &str| Fault::invalid(format!("The message {} {wrong}", self.id));
        let parts: Vec<_> = self.content().collect::<Result<_, _>>().map_err(|wrong| invalid(&wrong))?;
        if parts.is_empty() {
            return Err(invalid("has neither text nor a file"));
        }
        let metadata = check_metadata(self.metadata.as_object().cloned().unwrap_or_default())?;
        Ok(Message { metadata, ..self.with_parts(parts) })
    }

    fn with_parts(&self, mut parts: Vec<Part>) -> Message {
        if let Some(quote) = self.quote().filter(|quote| parts.first() != Some(quote)) {
            parts.insert(0, quote);
        }
        Message { id: message_id(Some(self.id.as_str())), ..Message::new(self.role, parts) }
    }

    /// The passage that a user of assistant-ui replies to, as Markdown.
    fn quote(&self) -> Option<Part> {
        let quoted = self.metadata["custom"]["quote"]["text"].as_str()?;
        Some(Part::Text(format!("> {}\n\n", quoted.replace('\n', "\n> "))))
    }

    /// The parts that are for a model. `data-` parts are the page's own.
    fn content(&self) -> impl Iterator<Item = Result<Part, String>> {
        let is_for_model = |part: &&Value| !part["type"].as_str().is_some_and(|kind| kind.starts_with("data-"));
        self.parts.iter().filter(is_for_model).filter(|part| part["text"] != "").map(content_part)
    }
}

impl ToolPart {
    pub(super) fn of(part: &Value) -> Option<Self> {
        part.get("toolCallId").and_then(|_| Self::deserialize(part).ok())
    }

    fn into_result(self) -> Option<ClientResult> {
        let parts = match (self.state, self.output) {
            (ToolState::OutputError, _) => vec![Part::Text(format!("Error: {}", self.error_text))],
            (ToolState::OutputAvailable, Value::String(text)) => vec![Part::Text(text)],
            (ToolState::OutputAvailable, output) => {
                let for_model = output[MODEL_CONTENT].as_array();
                let parts = for_model.and_then(|parts| parts.iter().map(|part| content_part(part).ok()).collect());
                parts.unwrap_or_else(|| vec![Part::Text(output.to_string())])
            }
            _ => return None,
        };
        let failed = self.state == ToolState::OutputError;
        Some(ClientResult { id: MessageId::generate(), call: self.tool_call_id, parts, failed })
    }
}

/// The error completes a sentence that begins with the message.
fn content_part(part: &Value) -> Result<Part, String> {
    match (part["type"].as_str().unwrap_or_default(), part["text"].as_str()) {
        ("text", Some(text)) => Ok(Part::Text(text.into())),
        ("text", None) => Err("has a text part with no string `text`".into()),
        ("file", _) => {
            let url = part.get("url").unwrap_or(&part["data"]);
            let file =
                json!([{ "type": "file", "url": url, "media_type": part["mediaType"], "name": part["filename"] }]);
            let read = content_parts(&file).ok().and_then(|mut parts| parts.pop());
            read.ok_or_else(|| "has a file whose `url` is neither a base64 data: URL nor an http(s) URL".into())
        }
        (other, _) => Err(format!("has a part of the type {other:?}; a user's message takes text and file")),
    }
}
