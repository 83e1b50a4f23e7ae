//! The response object.

use everthread_core::{
    history::Entry,
    id::{SegmentId, ThreadId},
    json::Object,
    message::{Finish, Usage},
    run::{Outcome, RunStatus},
    time::Seconds,
};
use everthread_engine::Played;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::note::Note;
use crate::surfaces::openai::{ApiError, ids, item::Item, output::End};

/// All of a response but its output.
pub(super) struct Head {
    pub(super) id: String,
    pub(super) model: String,
    pub(super) note: Note,
    /// The notes of its run, until its start shows which of them is its own.
    pub(super) candidates: Vec<Note>,
    pub(super) metadata: Object,
    pub(super) store: bool,
    pub(super) is_queued: bool,
    pub(super) echo: Echo,
}

/// The parts of a request that are too large to keep for a retrieved response.
#[derive(Default)]
pub(super) struct Echo {
    pub(super) instructions: Option<String>,
    pub(super) tools: Vec<Value>,
    pub(super) tool_choice: Option<Value>,
    pub(super) text: Option<Value>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = OpenAiResponse)]
pub(super) struct ResponseObject<'a> {
    id: &'a str,
    object: &'static str,
    #[schema(value_type = i64)]
    created_at: Seconds,
    #[schema(value_type = Option<i64>)]
    completed_at: Option<Seconds>,
    #[schema(inline)]
    pub(super) status: Status,
    model: &'a str,
    #[schema(value_type = Vec<Object>)]
    output: &'a [Item],
    error: Option<ApiError>,
    #[schema(value_type = Option<Object>)]
    incomplete_details: Option<Incomplete>,
    #[schema(value_type = Option<Object>)]
    usage: Option<TokenUsage>,
    previous_response_id: Option<&'a str>,
    #[schema(value_type = Option<Object>)]
    conversation: Option<Conversation<'a>>,
    background: bool,
    store: bool,
    #[schema(value_type = Object)]
    metadata: &'a Object,
    instructions: Option<&'a str>,
    #[schema(value_type = Vec<Object>)]
    tools: &'a [Value],
    tool_choice: &'a str,
    parallel_tool_calls: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    text: Option<&'a Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = OpenAiResponseStatus)]
pub(super) enum Status {
    Queued,
    InProgress,
    Completed,
    Incomplete,
    Failed,
    Cancelled,
}

#[derive(Serialize)]
struct Incomplete {
    reason: &'static str,
}

#[derive(Serialize)]
struct Conversation<'a> {
    id: &'a ThreadId,
}

#[derive(Serialize)]
struct TokenUsage {
    input_tokens: u64,
    output_tokens: u64,
    total_tokens: u64,
    input_tokens_details: InputDetails,
    output_tokens_details: OutputDetails,
}

#[derive(Serialize)]
struct InputDetails {
    cached_tokens: u64,
    cache_write_tokens: u64,
}

#[derive(Serialize)]
struct OutputDetails {
    reasoning_tokens: u64,
}

impl Head {
    pub(super) fn stored(segment: &SegmentId, model: String, Played { thread, record, .. }: &Played) -> Self {
        Self {
            id: ids::response(segment),
            model,
            note: Note { at: record.created_at, ..Note::default() },
            candidates: Note::all_of(record),
            metadata: record.metadata.clone(),
            store: !thread.is_temporary,
            is_queued: record.status == RunStatus::Queued,
            echo: Echo::default(),
        }
    }

    /// Picks its note. `start` is its segment's first entry.
    pub(super) fn begin(&mut self, start: &Entry) {
        if let Some(note) = self.candidates.drain(..).rfind(|note| note.at <= start.at) {
            self.note = note;
        }
    }

    /// `end` is `None` while its segment goes on.
    pub(super) fn with<'a>(&'a self, output: &'a [Item], end: Option<&End>) -> ResponseObject<'a> {
        let error = end.and_then(|end| ApiError::of_outcome(&end.outcome));
        let (status, reason) = match end {
            None if self.is_queued => (Status::Queued, None),
            None => (Status::InProgress, None),
            Some(_) if error.is_some() => (Status::Failed, None),
            Some(End { outcome: Outcome::Cancelled, .. }) => (Status::Cancelled, None),
            Some(End { finish: Finish::Length, .. }) => (Status::Incomplete, Some("max_output_tokens")),
            Some(End { finish: Finish::Filtered, .. }) => (Status::Incomplete, Some("content_filter")),
            Some(_) => (Status::Completed, None),
        };
        let Self { note, echo, .. } = self;
        ResponseObject {
            id: &self.id,
            object: "response",
            created_at: note.at.seconds(),
            completed_at: end.and_then(|end| end.at).filter(|_| status == Status::Completed).map(|at| at.seconds()),
            status,
            model: &self.model,
            output,
            error,
            incomplete_details: reason.map(|reason| Incomplete { reason }),
            usage: end.map(|end| end.usage.into()),
            previous_response_id: note.previous_response_id.as_deref(),
            conversation: note.conversation.as_ref().map(|id| Conversation { id }),
            background: note.is_background,
            store: self.store,
            metadata: &self.metadata,
            instructions: echo.instructions.as_deref(),
            tools: &echo.tools,
            tool_choice: echo.tool_choice.as_ref().and_then(Value::as_str).unwrap_or("auto"),
            parallel_tool_calls: true,
            text: echo.text.as_ref(),
        }
    }
}

impl From<Usage> for TokenUsage {
    fn from(usage: Usage) -> Self {
        Self {
            input_tokens: usage.input,
            output_tokens: usage.output,
            total_tokens: usage.total(),
            input_tokens_details: InputDetails {
                cached_tokens: usage.cache_read,
                cache_write_tokens: usage.cache_write,
            },
            output_tokens_details: OutputDetails { reasoning_tokens: usage.reasoning },
        }
    }
}
