//! The shapes of this protocol's frames.

use everthread_core::{
    event::Detached,
    history::History,
    id::{CallId, MessageId, RouteKey},
    json::Object,
    message::{Branch, Lane, Todo},
    run::Outcome,
};
use everthread_views::{DisplayView, InterruptView};
use serde::Serialize;
use serde_json::Value;

use super::{
    envelope::Envelope,
    state::{Values, with_envelopes},
};
use crate::wire::langchain::{UsageMetadata, graph_values};

/// A frame of a turn. It serialises as its data; [`Frame::name`] is its event type.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Frame<'a> {
    Root(Data<'a>),
    Subagent {
        #[serde(flatten)]
        data: Data<'a>,
        call_id: &'a CallId,
        subagent: &'a str,
        route_id: &'a str,
        depth: u32,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Data<'a> {
    Chunk(Words<'a>),
    Reasoning(Words<'a>),
    #[serde(rename_all = "camelCase")]
    ToolCallArgs {
        id: &'a CallId,
        name: &'a str,
        delta: &'a str,
        message_id: &'a MessageId,
    },
    Usage {
        provider: &'a str,
        model: &'a str,
        usage_metadata: UsageMetadata,
    },
    #[serde(rename_all = "camelCase")]
    MessageEnd {
        message_id: &'a MessageId,
    },
    #[serde(rename_all = "camelCase")]
    ToolCall {
        id: &'a CallId,
        name: &'a str,
        input: Object,
        message_id: &'a MessageId,
    },
    Step {
        tool_call_id: &'a CallId,
        status: &'static str,
        #[serde(flatten)]
        display: DisplayView<'a>,
    },
    PlanUpdate {
        todos: &'a [Todo],
        #[serde(skip_serializing_if = "Option::is_none")]
        tool_call_id: Option<&'a CallId>,
    },
    ToolResult {
        id: &'a CallId,
        name: &'a str,
        output: Box<ToolOutput<'a>>,
    },
    Interrupt(Box<InterruptView<'a>>),
    Start(Bounds<'a>),
    End(Bounds<'a>),
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(super) enum Words<'a> {
    Bare(&'a str),
    Of { data: &'a str, message_id: &'a MessageId },
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum ToolOutput<'a> {
    Message(Envelope<'a>),
    /// Of a tool that changes the thread's values.
    Command {
        lg_name: &'static str,
        update: Update<'a>,
    },
}

#[derive(Serialize)]
pub(super) struct Update<'a> {
    pub(super) todos: &'a [Todo],
    pub(super) messages: [Envelope<'a>; 1],
}

/// The start or the end of a subagent's work.
#[derive(Serialize)]
pub(super) struct Bounds<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) parent_call_id: Option<&'a CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) final_message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) error: Option<&'a str>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(lane: &'a Lane, data: Data<'a>) -> Self {
        match lane.branch() {
            None => Self::Root(data),
            Some(Branch { call, subagent, route_id, depth, .. }) => {
                Self::Subagent { data, call_id: call, subagent, route_id, depth: *depth }
            }
        }
    }

    pub(super) fn name(&self) -> &'static str {
        let (Self::Root(data) | Self::Subagent { data, .. }) = self;
        let nested = match data {
            Data::Chunk(Words::Bare(_)) => return "chunk",
            Data::Chunk(_) => "subagent.token",
            Data::Reasoning(_) => "subagent.reasoning",
            Data::ToolCallArgs { .. } => "subagent.tool_call_args",
            Data::Usage { .. } => "subagent.usage",
            Data::MessageEnd { .. } => "subagent.message_end",
            Data::ToolCall { .. } => "subagent.tool_call",
            Data::Step { .. } => "subagent.step",
            Data::PlanUpdate { .. } => "subagent.plan_update",
            Data::ToolResult { .. } => "subagent.tool_result",
            Data::Interrupt(_) => "interrupt",
            Data::Start(_) => "subagent.start",
            Data::End(_) => "subagent.end",
        };
        if matches!(self, Self::Root(_)) { nested.trim_start_matches("subagent.") } else { nested }
    }
}

#[derive(Serialize)]
pub(super) struct Done<'a> {
    #[serde(skip_serializing_if = "Output::is_nothing")]
    pub(super) output: Option<Output<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Output<'a> {
    Values(Values<'a>),
    /// A graph's.
    State(Value),
    /// By a workflow or a chain.
    Returned(Option<&'a serde_json::Value>),
    Failed {
        error: String,
    },
    Cancelled {
        cancelled: bool,
    },
}

impl<'a> Output<'a> {
    pub(super) fn of(route: &RouteKey, outcome: &Outcome, output: Option<&'a Value>, history: &'a History) -> Self {
        match (outcome, outcome.error()) {
            (Outcome::Cancelled, _) => Self::Cancelled { cancelled: true },
            (_, Some(error)) => Self::Failed { error },
            (Outcome::Completed, _) if route.is_function() => Self::Returned(output),
            _ if route.is_graph() => match graph_values(history) {
                Ok(state) => Self::State(with_envelopes(state.unwrap_or_default(), history)),
                Err(damage) => Self::Failed { error: damage.to_string() },
            },
            (_, None) => Self::Values(Values::of(history)),
        }
    }

    fn is_nothing(output: &Option<Self>) -> bool {
        matches!(output, Some(Self::Returned(None)))
    }
}

#[derive(Serialize)]
pub(super) struct Detachment {
    reason: &'static str,
}

impl From<Detached> for Detachment {
    fn from(why: Detached) -> Self {
        let reason = match why {
            Detached::Overflow => "overflow",
            Detached::Capacity => "capacity",
            Detached::Moved => "handover",
            Detached::Deleted => "deleted",
            Detached::Withdrawn => "cancelled",
            Detached::HandedBack => "handed_back",
            Detached::Unauthenticated(lapse) => lapse.name(),
        };
        Self { reason }
    }
}
