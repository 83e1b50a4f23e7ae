//! The shapes of restored turns.

use everthread_core::{
    display::StepDisplay,
    id::{CallId, InterruptId},
    message::Todo,
    time::Millis,
};
use everthread_views::Detail;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TurnView<'a> {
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
    Tool(ToolStep<'a>),
    Subagent(SubagentStep<'a>),
    Plan {
        id: String,
        todos: Vec<Todo>,
        started_at: Millis,
        updated_at: Millis,
    },
    Reasoning {
        id: String,
        message_id: String,
        text: String,
        #[serde(flatten)]
        progress: Progress,
    },
}

#[derive(Serialize)]
pub(super) struct ToolStep<'a> {
    pub(super) id: CallId,
    pub(super) name: String,
    pub(super) args: String,
    #[serde(flatten)]
    pub(super) progress: Progress,
    #[serde(flatten)]
    pub(super) display: Option<StepDisplay>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) approval: Option<Approval<'a>>,
}

#[derive(Serialize)]
pub(super) struct SubagentStep<'a> {
    pub(super) id: CallId,
    pub(super) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) description: Option<String>,
    #[serde(flatten)]
    pub(super) progress: Progress,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<String>,
    pub(super) turn: Box<TurnView<'a>>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Progress {
    pub(super) status: StepStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) result: Option<String>,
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
