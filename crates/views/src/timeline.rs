//! A turn, with where its time went.

use std::borrow::Cow;

use everthread_core::{
    history::Turn,
    message::Message,
    text::excerpt,
    time::Micros,
    timeline::{self, Bar},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{decision::Decision, usage::Usage};

const TITLE_CHARS: usize = 200;
/// How much is shown of each text that went into a bar or came out of it.
const SHOWN_CHARS: usize = 2_000;

#[derive(Serialize, ToSchema)]
pub struct TimedTurn<'a> {
    id: String,
    /// The beginning of the message that opened it, or the names of its files.
    #[schema(required)]
    title: Option<String>,
    /// The background subagent whose report opened it.
    #[serde(skip_serializing_if = "Option::is_none")]
    report_of: Option<&'a str>,
    /// In order of their starts, with each subagent's followed by those that it holds.
    bars: Vec<BarView<'a>>,
}

/// Its times are in microseconds since the Unix epoch.
#[derive(Serialize, ToSchema)]
#[schema(as = Bar)]
struct BarView<'a> {
    kind: BarKind,
    /// Of the model, the tool, the subagent or the step. Work in flight may have none yet.
    #[schema(required)]
    name: Option<Cow<'a, str>>,
    depth: u32,
    status: BarStatus,
    started_at: i64,
    /// Null while it goes on.
    #[schema(required)]
    ended_at: Option<i64>,
    /// When a sleep or the pause before a retry is due to end.
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    /// Of the model's reply, or of the call's result.
    #[serde(skip_serializing_if = "Option::is_none")]
    message_id: Option<&'a str>,
    /// The arguments that a call was made with, or a question.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<String>,
    /// The text of that reply or result.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    /// Why a model call has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<Decision<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Usage>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum BarKind {
    Model,
    Retry,
    Summary,
    Tool,
    Subagent,
    Approval,
    Question,
    Step,
    Sleep,
    Children,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum BarStatus {
    Running,
    Waiting,
    Completed,
    Failed,
    Cancelled,
    Denied,
    Unknown,
}

impl<'a> TimedTurn<'a> {
    pub fn new(turn: &Turn<'a>, bars: Vec<Bar<'a>>) -> Self {
        Self {
            id: turn.id(),
            title: turn.opening().map(title_of),
            report_of: turn.opening().and_then(|message| message.child.as_deref()).map(|child| &*child.name),
            bars: bars.into_iter().map(BarView::from).collect(),
        }
    }
}

fn title_of(message: &Message) -> String {
    let names = || Vec::from_iter(message.attachments.iter().map(|file| &*file.name)).join(", ").into();
    excerpt(&Some(message.text()).filter(|text| !text.is_empty()).unwrap_or_else(names), TITLE_CHARS).into_owned()
}

impl<'a> From<Bar<'a>> for BarView<'a> {
    fn from(bar: Bar<'a>) -> Self {
        let shown = |text: &str| Some(excerpt(text, SHOWN_CHARS).into_owned()).filter(|text| !text.is_empty());
        let question = bar.interrupt.and_then(|interrupt| interrupt.topic.question()).map(|question| &*question.text);
        let micros = |at: Micros| at.0;
        Self {
            kind: bar.kind.into(),
            name: bar.name,
            depth: bar.lane.depth(),
            status: bar.status.into(),
            started_at: bar.start.0,
            ended_at: bar.end.map(micros),
            until: bar.until.map(micros),
            tool_call_id: bar.call.map(|call| call.id.as_str()),
            message_id: bar.message.map(|message| message.id.as_str()),
            input: question.or(bar.call.map(|call| &*call.arguments)).and_then(shown),
            output: bar.message.and_then(|message| shown(&message.text())),
            error: bar.error,
            decision: bar.decision.map(Decision::from),
            usage: bar.usage.map(Usage::from),
        }
    }
}

impl From<timeline::BarKind> for BarKind {
    fn from(kind: timeline::BarKind) -> Self {
        match kind {
            timeline::BarKind::Model => Self::Model,
            timeline::BarKind::Retry => Self::Retry,
            timeline::BarKind::Summary => Self::Summary,
            timeline::BarKind::Tool => Self::Tool,
            timeline::BarKind::Subagent => Self::Subagent,
            timeline::BarKind::Approval => Self::Approval,
            timeline::BarKind::Question => Self::Question,
            timeline::BarKind::Step => Self::Step,
            timeline::BarKind::Sleep => Self::Sleep,
            timeline::BarKind::Children => Self::Children,
        }
    }
}

impl From<timeline::BarStatus> for BarStatus {
    fn from(status: timeline::BarStatus) -> Self {
        match status {
            timeline::BarStatus::Running => Self::Running,
            timeline::BarStatus::Waiting => Self::Waiting,
            timeline::BarStatus::Completed => Self::Completed,
            timeline::BarStatus::Failed => Self::Failed,
            timeline::BarStatus::Cancelled => Self::Cancelled,
            timeline::BarStatus::Denied => Self::Denied,
            timeline::BarStatus::Unknown => Self::Unknown,
        }
    }
}
