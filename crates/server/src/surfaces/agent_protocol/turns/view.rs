//! The shapes of restored turns.

use std::borrow::Cow;

use everthread_core::{
    id::{CallId, InterruptId, MessageId},
    message::Todo,
    time::Millis,
};
use serde::Serialize;

use crate::wire::interrupts::{Detail, DisplayView};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Turn<'a> {
    pub(super) run_id: String,
    pub(super) status: TurnStatus,
    pub(super) started_at: Millis,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) ended_at: Option<Millis>,
    pub(super) steps: Vec<Step<'a>>,
    pub(super) text: String,
    /// Those that sit on no tool step.
    pub(super) approvals: Vec<Approval<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
    pub(super) failed: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TurnStatus {
    Working,
    Awaiting,
    Done,
    Failed,
    Stopped,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(super) enum Step<'a> {
    Tool {
        id: &'a CallId,
        name: &'a str,
        args: &'a str,
        #[serde(flatten)]
        progress: Progress<'a>,
        #[serde(flatten)]
        display: DisplayView<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        approval: Option<Approval<'a>>,
    },
    Plan {
        id: String,
        todos: &'a [Todo],
        started_at: Millis,
        updated_at: Millis,
    },
    Reasoning {
        id: String,
        message_id: &'a MessageId,
        text: Cow<'a, str>,
        #[serde(flatten)]
        progress: Progress<'a>,
    },
    Subagent {
        id: &'a CallId,
        name: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        description: Option<&'a str>,
        #[serde(flatten)]
        progress: Progress<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<String>,
        turn: Box<Turn<'a>>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Progress<'a> {
    pub(super) status: StepStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) result: Option<Cow<'a, str>>,
    pub(super) started_at: Millis,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) settled_at: Option<Millis>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum StepStatus {
    Pending,
    Running,
    Awaiting,
    Paused,
    Done,
    Failed,
    Denied,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Approval<'a> {
    pub(super) interrupt_id: &'a InterruptId,
    pub(super) kind: &'static str,
    pub(super) detail: Detail<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) message: Option<&'a str>,
    pub(super) offers_always: bool,
}
