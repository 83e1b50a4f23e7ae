//! Interrupts, in the shapes that all surfaces and the app's events share.

use std::sync::Arc;

use everthread_core::{
    display::StepDisplay,
    history::Entry,
    id::{CallId, InterruptId, TenantId, ThreadId, UserId},
    interrupt::{Interrupt, Question, Subject, Topic},
    json::Object,
    text::excerpt,
    thread::Thread,
};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::message::role_name;

/// How much of each message an approver is shown.
const SHARED_CHARS: usize = 10_000;

/// An interrupt as an `interrupt` frame shows it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Interrupt)]
pub struct InterruptView<'a> {
    #[schema(value_type = String)]
    pub interrupt_id: &'a InterruptId,
    r#type: &'static str,
    // `InterruptTopic` describes these two together.
    #[schema(ignore)]
    pub kind: &'static str,
    #[schema(ignore, value_type = Object)]
    pub detail: Detail<'a>,
    #[schema(value_type = String)]
    tool_call_id: &'a CallId,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    call_id: Option<&'a CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    thread_id: Option<&'a ThreadId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<DisplayView<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    allow_always: Option<bool>,
    /// The rule that `always` saves would not cover this very call, so the same call would ask again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    pattern_falls_short: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    #[schema(required = false)]
    by: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detail<'a> {
    #[serde(flatten)]
    about: About<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggested_pattern: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(crate) enum About<'a> {
    Question {
        question: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        schema: Option<&'a Value>,
        /// What a graph has given to `interrupt`.
        #[serde(skip_serializing_if = "Option::is_none")]
        value: Option<&'a Value>,
    },
    Command {
        command: &'a str,
    },
    Path {
        operation: &'static str,
        path: &'a str,
    },
    Tool {
        tool_name: &'a str,
        args_preview: &'a str,
    },
    Subagent {
        parent_route_id: &'a str,
        subagent_name: &'a str,
        subagent_route_id: &'a str,
        input_preview: &'a str,
    },
    Memory {
        namespace: &'a str,
        identity: &'a str,
        old_id: &'a str,
        old_content: &'a str,
        new_content: &'a str,
    },
}

/// A step's icon and label.
#[derive(Clone, Copy, Default, Serialize, ToSchema)]
#[schema(as = Shown)]
pub struct DisplayView<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    icon: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
}

/// An interrupt as a list of those that are pending shows it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pending<'a> {
    #[schema(value_type = String)]
    interrupt_id: &'a InterruptId,
    resume_key: String,
    value: InterruptView<'a>,
}

#[derive(Serialize, ToSchema)]
pub struct ListedInterrupt<'a> {
    #[serde(flatten)]
    pending: Pending<'a>,
    #[serde(rename = "threadId", skip_serializing_if = "Option::is_none")]
    thread_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<&'a str>,
    /// The call's whole arguments. A thread's own list leaves them out where `detail` has them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    args: Option<&'a Object>,
    /// Only in the inbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    asked_at: Option<String>,
    /// The turn so far, and what the owner has queued since. Only in the inbox, where the rule has `share`.
    #[serde(skip_serializing_if = "Option::is_none")]
    messages: Option<Vec<SharedMessage<'a>>>,
}

/// What an approver may read of a message.
#[derive(Serialize, ToSchema)]
struct SharedMessage<'a> {
    id: &'a str,
    role: &'static str,
    content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<&'a str>,
    created_at: String,
}

impl<'a> SharedMessage<'a> {
    /// `None` unless the entry has visible text.
    fn of(entry: &'a Entry) -> Option<Self> {
        let message = entry.visible_message().filter(|message| !message.text().is_empty())?;
        Some(Self {
            id: message.id.as_str(),
            role: role_name(message.role),
            content: excerpt(&message.text(), SHARED_CHARS).into_owned(),
            author: message.author.as_ref().map(UserId::as_str),
            created_at: entry.at.iso(),
        })
    }
}

impl<'a> ListedInterrupt<'a> {
    pub fn on_thread(thread: &'a Thread, interrupt: &'a Interrupt, args: &'a Object) -> Self {
        let adds_to_detail = match interrupt.topic.subject() {
            Some(Subject::Tool { args_preview: preview, .. } | Subject::Subagent { input_preview: preview, .. }) => {
                preview.ends_with('…')
            }
            subject => subject.is_some(),
        };
        Self {
            pending: Pending::new(&thread.id, interrupt),
            thread_id: None,
            agent_id: None,
            user_id: None,
            tenant: None,
            args: adds_to_detail.then_some(args),
            asked_at: None,
            messages: None,
        }
    }

    /// `said` is shown if the interrupt shares its turn.
    pub fn in_inbox(thread: &'a Thread, interrupt: &'a Interrupt, args: &'a Object, said: &'a [Arc<Entry>]) -> Self {
        Self {
            thread_id: Some(thread.id.as_str()),
            agent_id: thread.route.as_ref().map(|route| route.agent_id()),
            user_id: Some(thread.owner.id.as_str()),
            tenant: thread.owner.tenant.as_ref().map(TenantId::as_str),
            args: Some(args),
            asked_at: Some(interrupt.asked_at.iso()),
            messages: interrupt.shares_turn.then(|| said.iter().filter_map(|entry| SharedMessage::of(entry)).collect()),
            ..Self::on_thread(thread, interrupt, args)
        }
    }
}

impl<'a> InterruptView<'a> {
    pub fn new(thread: &'a ThreadId, interrupt: &'a Interrupt) -> Self {
        let about = About::from(&interrupt.topic);
        Self {
            interrupt_id: &interrupt.id,
            r#type: if interrupt.topic.question().is_some() { "question" } else { "permission-request" },
            kind: interrupt.topic.kind(),
            thread_id: matches!(about, About::Subagent { .. }).then_some(thread),
            detail: Detail { about, suggested_pattern: interrupt.rule.as_ref().map(|rule| &*rule.pattern) },
            tool_call_id: &interrupt.call,
            call_id: interrupt.within.as_ref(),
            step: interrupt.display.as_ref().map(DisplayView::from),
            allow_always: (interrupt.rule.is_some() && !interrupt.offers_always).then_some(false),
            pattern_falls_short: interrupt.rule_falls_short,
            message: interrupt.note.as_deref(),
            by: &interrupt.by,
            expires_at: interrupt.expires_at.map(|at| at.iso()),
        }
    }
}

impl<'a> From<&'a Topic> for About<'a> {
    fn from(topic: &'a Topic) -> Self {
        let subject = match topic {
            Topic::Question(Question { text, schema, of_graph, .. }) => {
                return Self::Question {
                    question: text,
                    schema: schema.as_ref(),
                    value: of_graph.as_ref().map(|ask| &ask.value),
                };
            }
            Topic::Consent(subject) => subject,
        };
        match subject {
            Subject::Command { command } => Self::Command { command },
            Subject::Path { operation, path } => Self::Path { operation: operation.rule_key().name(), path },
            Subject::Tool { name, args_preview } => Self::Tool { tool_name: name, args_preview },
            Subject::Subagent { parent_route_id, name, route_id, input_preview } => {
                Self::Subagent { parent_route_id, subagent_name: name, subagent_route_id: route_id, input_preview }
            }
            Subject::Memory { namespace, identity, old_id, old_content, new_content } => {
                Self::Memory { namespace, identity, old_id, old_content, new_content }
            }
        }
    }
}

impl<'a> From<&'a StepDisplay> for DisplayView<'a> {
    fn from(display: &'a StepDisplay) -> Self {
        Self { icon: display.icon.as_deref(), label: display.label.as_deref() }
    }
}

impl<'a> Pending<'a> {
    pub fn new(thread: &'a ThreadId, interrupt: &'a Interrupt) -> Self {
        Self {
            interrupt_id: &interrupt.id,
            resume_key: resume_key(&interrupt.id),
            value: InterruptView::new(thread, interrupt),
        }
    }

    pub fn all(thread: &'a ThreadId, interrupts: &'a [Arc<Interrupt>]) -> Vec<Self> {
        interrupts.iter().map(|interrupt| Self::new(thread, interrupt)).collect()
    }
}

/// The 32 hex digits of the id's UUID.
pub fn resume_key(id: &InterruptId) -> String {
    id.as_str().split('-').skip(1).collect()
}
