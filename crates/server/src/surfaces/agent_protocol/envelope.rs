//! Messages as LangChain serialises them, which is how this protocol shows them.

use std::borrow::Cow;

use everthread_core::{
    history::Entry,
    id::{CallId, MessageId},
    message::{CallResult, CallStatus, Message, Role},
};
use everthread_views::{DisplayView, choice_name};
use serde::Serialize;

use crate::wire::langchain::{Content, Further, ResponseMetadata};

#[derive(Serialize)]
pub(super) struct Envelope<'a> {
    lc: u8,
    r#type: &'static str,
    id: [&'static str; 3],
    kwargs: Kwargs<'a>,
}

#[derive(Serialize)]
struct Kwargs<'a> {
    id: &'a MessageId,
    content: Content<'a>,
    additional_kwargs: Additional<'a>,
    response_metadata: ResponseMetadata<'a>,
    #[serde(flatten)]
    further: Option<Further<'a>>,
}

#[derive(Serialize)]
struct Additional<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    b4_step: Option<Step<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    b4_subagent: Option<Subagent<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Subagent<'a> {
    name: &'a str,
    route_id: &'a str,
    depth: u32,
    checkpoint_ns: &'a CallId,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Cow<'a, str>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Step<'a> {
    status: &'static str,
    started_at: String,
    settled_at: String,
    #[serde(flatten)]
    display: DisplayView<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'static str>,
}

impl<'a> Envelope<'a> {
    /// `None` unless the entry is a message of the conversation.
    pub(super) fn of(entry: &'a Entry) -> Option<Self> {
        let message = entry.message().filter(|message| !message.is_fragment())?;
        let class = match message.role {
            Role::System => "SystemMessage",
            Role::User => "HumanMessage",
            Role::Assistant => "AIMessage",
            Role::Tool => "ToolMessage",
        };
        let kwargs = Kwargs {
            id: &message.id,
            content: Content::of(message),
            additional_kwargs: Additional {
                b4_step: message.result.as_ref().map(|result| Step::of(result, entry)),
                b4_subagent: Subagent::of(message),
            },
            response_metadata: ResponseMetadata::of(message),
            further: Further::of(message),
        };
        Some(Self { lc: 1, r#type: "constructor", id: ["langchain_core", "messages", class], kwargs })
    }
}

impl<'a> Step<'a> {
    fn of(CallResult { status, notes, .. }: &'a CallResult, entry: &Entry) -> Self {
        Self {
            status: match status {
                CallStatus::Completed => "completed",
                CallStatus::Denied | CallStatus::Declined => "denied",
                CallStatus::Failed | CallStatus::Unknown | CallStatus::Cancelled => "failed",
            },
            started_at: notes.started_at.unwrap_or(entry.at).iso(),
            settled_at: entry.at.iso(),
            display: notes.display.as_ref().map(DisplayView::from).unwrap_or_default(),
            decision: notes.decisions.last().map(|decision| choice_name(decision.answer.choice)),
        }
    }
}

impl<'a> Subagent<'a> {
    fn of(message: &'a Message) -> Option<Self> {
        let result = message.result.as_ref()?;
        let delegation = result.notes.delegation.as_ref()?;
        let (branch, failed) = (delegation.lane.branch()?, result.status.is_error());
        Some(Self {
            name: &branch.subagent,
            route_id: &branch.route_id,
            depth: branch.depth,
            checkpoint_ns: &branch.call,
            outcome: if failed { "failed" } else { "done" },
            description: delegation.description.as_deref(),
            error: failed.then(|| message.text()),
        })
    }
}
