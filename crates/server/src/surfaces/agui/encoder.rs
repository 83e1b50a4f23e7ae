//! Activities as this protocol's events, for one run, live or replayed.

use std::sync::Arc;

use everthread_core::{
    activity::{Activity, CallEnd, Ending, MessageRef, MessageSource, ProjectedCall, RunEnd, Subagent, SubagentEnd},
    display::StepDisplay,
    event::{Detached, StateChange},
    id::{CallId, MessageId, ThreadId},
    json::Object,
    message::{Call, CallResult, CallStatus, Channel, Lane, Message, Role},
    run::Outcome,
};
use everthread_engine::Agent;
use everthread_views::{DisplayView, error_code};
use serde_json::{Value, json};

use super::{
    VERSION,
    events::{
        AgUiEvent, AgUiInterrupt, Content, Custom, Kind, Plan, RunOutcome, StepStatus, SubagentOutcome, TokenUsage,
    },
};
use crate::{
    auth,
    http::sse::{Encoder, Frames},
    wire::{client_tools::bare_name, plan_id, reasoning_message_id, reasoning_span_id},
};

/// Begins the id of each tool message that the server makes.
pub(super) const RESULT_PREFIX: &str = "tr:";

pub(super) struct AgUiEncoder {
    pub(super) thread: ThreadId,
    pub(super) run: String,
    /// Tells the client's tools from the agent's. A replayed thread's agent may be gone.
    pub(super) agent: Option<Arc<Agent>>,
    /// The client's own messages, which it need not be told of.
    pub(super) said: Vec<MessageId>,
    /// The thread's state, which follows the run's start. `None` if there is none to send.
    pub(super) state: Option<Object>,
    pub(super) mode: Mode,
}

pub(super) enum Mode {
    Live(Unused),
    /// With the `RunAgentInput` that the run's start shows.
    Replay {
        input: Value,
    },
}

/// What a request held that goes nowhere.
pub(super) struct Unused {
    /// The types of its messages' parts.
    pub(super) parts: Vec<Value>,
    /// The keys of its `forwardedProps`.
    pub(super) props: Vec<String>,
}

/// Takes an event, with the call of the subagent that it belongs to.
type Out<'a> = dyn FnMut(Option<&CallId>, Kind<'_>) + 'a;

impl Encoder for AgUiEncoder {
    fn encode(&mut self, activity: Activity<'_>, frames: &mut Frames) {
        self.events(activity, &mut |subagent_run_id, kind| {
            frames.data(&AgUiEvent { kind, subagent_run_id, timestamp: None })
        });
    }
}

impl AgUiEncoder {
    pub(super) fn events(&self, activity: Activity<'_>, out: &mut Out<'_>) {
        match activity {
            Activity::RunStarted(_) => self.start(out),
            Activity::RunEnded(end) => out(None, self.end(end)),
            Activity::PartStarted { message, channel, is_empty } if self.shows(message, channel) => {
                self.start_part(message, channel, is_empty, out);
            }
            Activity::PartDelta { message, channel, text, .. } if self.shows(message, channel) => {
                out(subagent_of(message.lane), delta(message.id, channel, text));
            }
            Activity::PartEnded { message, channel } if self.shows(message, channel) => end_part(message, channel, out),
            // A replay shows a step as running only while it is parked.
            Activity::CallRunning { call, notes, .. } if matches!(self.mode, Mode::Live(_)) => {
                step(call, notes.display.as_ref(), StepStatus::Running, out);
            }
            Activity::CallEnded { call, end: CallEnd::Parked(Some(interrupt)) } => {
                step(call, interrupt.display.as_ref(), StepStatus::Running, out);
            }
            Activity::CallEnded { call, end: CallEnd::Answered { message, result, .. } } => {
                answer(call, message, result, out)
            }
            Activity::SubagentStarted(Subagent { branch, description, .. }) => {
                let (parent_tool_call_id, parent_subagent_run_id) = (&branch.call, branch.outer_call.as_ref());
                let name = &branch.subagent;
                out(
                    Some(&branch.call),
                    Kind::SubagentStarted { name, parent_tool_call_id, parent_subagent_run_id, description },
                );
            }
            Activity::SubagentEnded { subagent: Subagent { branch, .. }, end } => {
                out(Some(&branch.call), subagent_end(&branch.call, end))
            }
            Activity::StateChanged(change) => out(None, state_event(change)),
            Activity::PlanChanged { call, todos, .. } => {
                let subagent = subagent_of(&call.lane);
                let (message_id, content) = (plan_id(subagent.map_or(&*self.run, CallId::as_str)), Plan { todos });
                out(subagent, Kind::ActivitySnapshot { message_id, activity_type: "b4.plan", replace: true, content });
            }
            _ => {}
        }
    }

    fn start(&self, out: &mut Out<'_>) {
        let input = if let Mode::Replay { input } = &self.mode { Some(input) } else { None };
        out(None, Kind::RunStarted { thread_id: &self.thread, run_id: &self.run, protocol_version: VERSION, input });
        self.state.iter().for_each(|snapshot| out(None, Kind::StateSnapshot { snapshot }));
        let Mode::Live(Unused { parts, props }) = &self.mode else { return };
        if !parts.is_empty() {
            out(None, Kind::Custom(Custom::PartsDropped { types: parts }));
        }
        if !props.is_empty() {
            out(None, Kind::Custom(Custom::PropsUnused { keys: props }));
        }
    }

    fn end<'a>(&'a self, RunEnd { ending, interrupts, unanswered, usage, .. }: RunEnd<'a>) -> Kind<'a> {
        let usage = usage.iter().map(TokenUsage::from).collect();
        let (outcome, result) = match ending {
            Ending::Settled { outcome, output, history } => {
                let answer = history.current_run().iter().rev().find_map(|entry| entry.visible_message());
                (outcome, output.or_else(|| answer?.output.as_deref()))
            }
            Ending::Detached(Detached::Unauthenticated(lapse)) => {
                let message = format!("{}, so this stream ends. The run goes on", auth::lapsed(lapse));
                return Kind::RunError { message, code: "unauthenticated", usage };
            }
            // For any other reason, the end of the stream cancels the run.
            Ending::Detached(_) => (&Outcome::Cancelled, None),
        };
        if let Some(message) = outcome.error() {
            return Kind::RunError { message, code: error_code(outcome), usage };
        }
        let outcome = match outcome {
            _ if !interrupts.is_empty() => RunOutcome::Interrupt {
                interrupts: interrupts.iter().map(|interrupt| AgUiInterrupt::new(&self.thread, interrupt)).collect(),
            },
            Outcome::Cancelled | Outcome::Parked(_) => RunOutcome::Cancelled,
            _ => {
                let shown = unanswered.iter().filter(|open| !is_plan(&open.lane, &open.call.name));
                RunOutcome::Success { pending_tool_call_ids: shown.map(|open| &open.call.id).collect() }
            }
        };
        Kind::RunFinished { thread_id: &self.thread, run_id: &self.run, outcome, result, usage }
    }

    /// Whether a part belongs in the client's transcript, and is not there yet.
    fn shows(&self, message: MessageRef<'_>, channel: &Channel) -> bool {
        match (channel, message.source) {
            (Channel::Arguments { tool, .. }, _) => !is_plan(message.lane, tool),
            (_, MessageSource::Stored(_, stored)) if !message.is_reply() => {
                let is_own = self.said.iter().any(|said| stored.id.is_copy_of(said));
                !(is_own || stored.silent || stored.role == Role::System || message.lane.task().is_some())
            }
            _ => true,
        }
    }

    fn start_part(&self, message: MessageRef<'_>, channel: &Channel, is_empty: bool, out: &mut Out<'_>) {
        let mut send = |kind| out(subagent_of(message.lane), kind);
        match channel {
            Channel::Reasoning => {
                send(Kind::ReasoningStart { message_id: reasoning_span_id(message.id) });
                send(Kind::ReasoningMessageStart { message_id: reasoning_message_id(message.id), role: "reasoning" });
            }
            Channel::Text => {
                let role = if message.role == Role::User { "user" } else { "assistant" };
                send(Kind::TextMessageStart { message_id: message.id, role });
            }
            Channel::Arguments { call, tool } => {
                let tool_call_name = self.agent.as_ref().map_or(&**tool, |agent| bare_name(agent, tool));
                send(Kind::ToolCallStart { tool_call_id: call, tool_call_name, parent_message_id: message.id });
                if is_empty {
                    send(Kind::ToolCallArgs { tool_call_id: call, delta: "{}" });
                }
            }
        }
    }
}

fn delta<'a>(message_id: &'a MessageId, channel: &'a Channel, delta: &'a str) -> Kind<'a> {
    match channel {
        Channel::Reasoning => Kind::ReasoningMessageContent { message_id: reasoning_message_id(message_id), delta },
        Channel::Text => Kind::TextMessageContent { message_id, delta },
        Channel::Arguments { call, .. } => Kind::ToolCallArgs { tool_call_id: call, delta },
    }
}

fn end_part(message: MessageRef<'_>, channel: &Channel, out: &mut Out<'_>) {
    let mut send = |kind| out(subagent_of(message.lane), kind);
    match channel {
        Channel::Reasoning => {
            send(Kind::ReasoningMessageEnd { message_id: reasoning_message_id(message.id) });
            send(Kind::ReasoningEnd { message_id: reasoning_span_id(message.id) });
        }
        Channel::Text => send(Kind::TextMessageEnd { message_id: message.id }),
        Channel::Arguments { call, .. } => send(Kind::ToolCallEnd { tool_call_id: call }),
    }
}

fn answer(call: &ProjectedCall, message: &Message, result: &CallResult, out: &mut Out<'_>) {
    if is_plan(&call.lane, &call.call.name) {
        return;
    }
    let status = match result.status {
        CallStatus::Completed => StepStatus::Completed,
        CallStatus::Denied | CallStatus::Declined => StepStatus::Denied,
        CallStatus::Failed | CallStatus::Unknown | CallStatus::Cancelled => StepStatus::Failed,
    };
    let display = result.notes.display.as_ref();
    if status != StepStatus::Failed {
        step(call, display, status, out);
    }
    let (message_id, content) = (format!("{RESULT_PREFIX}{}", message.id), Content::of(message));
    out(subagent_of(&call.lane), Kind::ToolCallResult { message_id, tool_call_id: &result.call, content });
    if status == StepStatus::Failed {
        step(call, display, status, out);
    }
}

/// A client takes a call with a result for done. So a failure or a denial is told even if there is no label to show.
fn step(call: &ProjectedCall, display: Option<&StepDisplay>, status: StepStatus, out: &mut Out<'_>) {
    let is_due = display.is_some() || matches!(status, StepStatus::Denied | StepStatus::Failed);
    if is_due && !is_plan(&call.lane, &call.call.name) {
        let display = display.map(DisplayView::from).unwrap_or_default();
        out(subagent_of(&call.lane), Kind::Custom(Custom::Step { tool_call_id: &call.call.id, status, display }));
    }
}

fn state_event(StateChange { values, is_whole, .. }: &StateChange) -> Kind<'_> {
    let operation = |(key, value): (&String, &Value)| {
        let path = format!("/{}", key.replace('~', "~0").replace('/', "~1"));
        if value.is_null() {
            json!({ "op": "remove", "path": path })
        } else {
            json!({ "op": "add", "path": path, "value": value })
        }
    };
    if *is_whole {
        Kind::StateSnapshot { snapshot: values }
    } else {
        Kind::StateDelta { delta: values.iter().map(operation).collect() }
    }
}

fn subagent_end<'a>(call: &CallId, end: SubagentEnd<'a>) -> Kind<'a> {
    match end {
        SubagentEnd::Returned(text) => Kind::SubagentFinished { result: Some(text), outcome: SubagentOutcome::Success },
        SubagentEnd::Failed(message) => Kind::SubagentError { message, code: None },
        SubagentEnd::Cancelled(message) => Kind::SubagentError { message, code: Some("cancelled") },
        SubagentEnd::CutOff => Kind::SubagentError { message: "The run ended first", code: Some("unterminated") },
        SubagentEnd::Parked(interrupts) => {
            let own = interrupts.iter().filter(|interrupt| interrupt.within.as_ref() == Some(call));
            let outcome = SubagentOutcome::Suspended { interrupt_ids: own.map(|interrupt| &interrupt.id).collect() };
            Kind::SubagentFinished { result: None, outcome }
        }
    }
}

fn subagent_of(lane: &Lane) -> Option<&CallId> {
    lane.task().map(|task| &task.call)
}

/// The root's plan is shown as an activity, and not as a call.
fn is_plan(lane: &Lane, tool: &str) -> bool {
    tool == Call::WRITE_TODOS && lane.task().is_none()
}
