//! What is said on a thread: messages, their parts, and tool calls.

mod attachment;
mod call;
mod delta;
mod denial;
mod feedback;
mod lane;
mod notice;
mod usage;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::{
    attachment::{Attachment, Media, Source},
    call::{Call, CallNotes, CallResult, CallStart, CallStatus, Delegation, Todo, TodoStatus, ToolSpec},
    delta::{Channel, Delta, ReplyDelta, Writing},
    feedback::Feedback,
    lane::{Branch, Lane},
    notice::Notice,
    usage::{ModelName, Usage},
};
use crate::{
    id::{MessageId, ThreadId, UserId},
    json::Object,
    time::Micros,
    user::User,
};

/// What the model is told of a subagent that failed, before the cause.
pub const SUBAGENT_FAILED: &str = "subagent_failed: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
}

/// One message: a list of typed parts, and where it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub role: Role,
    pub parts: Vec<Part>,
    /// Set when a model wrote the message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Reply>,
    /// Set when the message answers a tool call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<CallResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// Left out of ordinary lists, though the model sees it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub silent: bool,
    /// A system message whose sender may not instruct the model, and which therefore reaches it as a user's.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub untrusted: bool,
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub metadata: Object,
    /// It comes from users' code or a child thread, and so does not talk past an interrupt.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub from_code: bool,
    /// The child thread that it comes from or tells of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub child: Option<Box<Child>>,
    /// The user who sent it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<UserId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<Box<Feedback>>,
    /// Set when the server wrote the message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notice: Option<Notice>,
    /// What its text holds, once that has been checked against a schema.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "crate::present")]
    pub output: Option<Box<Value>>,
}

/// A child thread, as it stood at some moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Child {
    pub thread: ThreadId,
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub status: ChildStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChildStatus {
    Idle,
    Running,
    AwaitingHuman,
    Failed,
    Terminated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(String),
    Reasoning(String),
    Media(Media),
    Call(Call),
    /// What the provider wants back with this message, such as a signature. Only the adapter that made it reads
    /// it, and only for the model named in [`Reply`].
    Replay(Value),
}

/// How a model's message came about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub provider: String,
    pub model: String,
    pub started_at: Micros,
    pub finish: Finish,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Complete,
    /// The model reached its output limit.
    Length,
    /// The provider's content filter stopped it.
    Filtered,
    /// The run was stopped, and this is the text so far.
    Cancelled,
    /// The stream broke. The fragment is kept for diagnosis and is no part of the conversation.
    Failed,
}

impl Role {
    /// The role of the other side.
    #[must_use]
    pub fn opposite(self) -> Self {
        if self == Self::User { Self::Assistant } else { Self::User }
    }
}

impl Message {
    pub fn new(role: Role, parts: Vec<Part>) -> Self {
        Self {
            id: MessageId::generate(),
            role,
            parts,
            reply: None,
            result: None,
            attachments: Vec::new(),
            silent: false,
            untrusted: false,
            from_code: false,
            child: None,
            author: None,
            feedback: None,
            notice: None,
            output: None,
            metadata: Object::new(),
        }
    }

    /// The message as `sender` is entitled to send it.
    #[must_use]
    pub fn sent_by(self, sender: &User) -> Self {
        Self { untrusted: self.role == Role::System && !sender.admin, author: Some(sender.id.clone()), ..self }
    }

    pub fn from_text(role: Role, text: impl Into<String>) -> Self {
        Self::new(role, vec![Part::Text(text.into())])
    }

    /// The tool message that answers `call`.
    pub fn result_of(call: &Call, status: CallStatus, text: impl Into<String>) -> Self {
        let result = CallResult {
            call: call.id.clone(),
            tool: call.name.clone(),
            status,
            cause: None,
            notes: CallNotes::default(),
        };
        Self { result: Some(result), ..Self::from_text(Role::Tool, text) }
    }

    /// The tool message that tells the model of an error.
    pub fn error_of(call: &Call, status: CallStatus, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self::result_of(call, status, format!("Error: {cause}")).because(cause)
    }

    /// Adds to a result what viewers are shown of its call.
    #[must_use]
    pub fn noting(mut self, notes: CallNotes) -> Self {
        if let Some(result) = &mut self.result {
            result.notes = notes;
        }
        self
    }

    /// The visible text.
    pub fn text(&self) -> Cow<'_, str> {
        join(self.parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None }))
    }

    /// Puts `text` in the place of all its visible text.
    pub fn set_text(&mut self, text: String) {
        let first_text = self.parts.iter().position(|part| matches!(part, Part::Text(_) | Part::Call(_)));
        // What the provider signed, and what was checked, was the old text.
        self.output = None;
        self.parts.retain(|part| !matches!(part, Part::Text(_) | Part::Replay(_)));
        self.parts.insert(first_text.unwrap_or(usize::MAX).min(self.parts.len()), Part::Text(text));
    }

    /// Why the call failed that this is the result of, without the words that are meant for the model.
    pub fn cause(&self) -> Cow<'_, str> {
        self.result.as_ref().and_then(|result| result.cause.as_deref()).map_or_else(|| self.text(), Cow::Borrowed)
    }

    /// Adds to a result why its call failed.
    #[must_use]
    pub fn because(mut self, cause: impl Into<String>) -> Self {
        if let Some(result) = &mut self.result {
            result.cause = Some(cause.into());
        }
        self
    }

    pub fn reasoning(&self) -> Cow<'_, str> {
        join(self.parts.iter().filter_map(|part| if let Part::Reasoning(text) = part { Some(text) } else { None }))
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> + Clone {
        self.parts.iter().filter_map(|part| if let Part::Call(call) = part { Some(call) } else { None })
    }

    pub fn media(&self) -> impl Iterator<Item = &Media> {
        self.parts.iter().filter_map(|part| if let Part::Media(media) = part { Some(media) } else { None })
    }

    /// Its checked value, or else its text.
    pub fn output(&self) -> Value {
        self.output.as_deref().cloned().unwrap_or_else(|| self.text().into())
    }

    /// Whether this is the fragment of a reply whose stream broke.
    pub fn is_fragment(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.finish == Finish::Failed)
    }
}

fn join<'a>(pieces: impl Iterator<Item = &'a String>) -> Cow<'a, str> {
    pieces.fold(Cow::Borrowed(""), |whole, piece| whole + piece.as_str())
}
