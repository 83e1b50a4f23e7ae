//! The engine's events as this protocol's frames.

use std::{collections::HashMap, ops::ControlFlow};

use everthread_core::{
    event::Event,
    history::{Entry, History, OpenCall, Record, SegmentEnd},
    id::{CallId, MessageId, RouteKey, ThreadId},
    json::Object,
    message::{Branch, Call, CallNotes, CallResult, CallStatus, Channel, Delta, Lane, Message, Todo, Writing},
    run::Outcome,
};
use everthread_engine::Detached;
use serde::Serialize;

use super::{
    envelope::{Envelope, UsageMetadata},
    state::Values,
};
use crate::{
    http::sse::{Encoder, Frames},
    wire::interrupts::{DisplayView, InterruptView},
};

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
    todos: &'a [Todo],
    messages: [Envelope<'a>; 1],
}

/// The start or the end of a subagent's work.
#[derive(Serialize)]
pub(super) struct Bounds<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_call_id: Option<&'a CallId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    final_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl<'a> Frame<'a> {
    fn new(lane: &'a Lane, data: Data<'a>) -> Self {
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
    /// By a workflow.
    Returned(Option<&'a serde_json::Value>),
    Failed {
        error: String,
    },
    Cancelled {
        cancelled: bool,
    },
}

impl<'a> Output<'a> {
    pub(super) fn of(route: &RouteKey, end: &'a SegmentEnd, history: &'a History) -> Self {
        match (&end.outcome, end.outcome.error()) {
            (Outcome::Cancelled, _) => Self::Cancelled { cancelled: true },
            (_, Some(error)) => Self::Failed { error },
            (Outcome::Completed, _) if route.is_workflow() => Self::Returned(end.output.as_ref()),
            (_, None) => Self::Values(Values::of(history)),
        }
    }

    fn is_nothing(output: &Option<Self>) -> bool {
        matches!(output, Some(Self::Returned(None)))
    }
}

#[derive(Serialize)]
pub(super) struct Detachment {
    pub(super) reason: &'static str,
}

/// Encodes one run, up to its `done`.
pub(super) struct RunEncoder {
    thread: ThreadId,
    route: RouteKey,
    /// Calls that an earlier stream announced. Each is announced again, just before its result.
    parked: HashMap<CallId, OpenCall>,
}

impl RunEncoder {
    /// For a run that may continue calls which are open in `before`.
    pub(super) fn resuming(thread: ThreadId, route: &RouteKey, before: &History) -> Self {
        Self {
            thread,
            route: route.clone(),
            parked: before.open_calls().into_iter().map(|open| (open.call.id.clone(), open)).collect(),
        }
    }

    /// The frames for an event, other than the run's end.
    pub(super) fn frames<'a>(&'a self, event: &'a Event) -> Vec<Frame<'a>> {
        let entry = match event {
            Event::Delta(writing, delta) => return Vec::from_iter(self.of_delta(writing, delta)),
            Event::Stored(entry) if !self.route.is_workflow() || matches!(entry.record, Record::InterruptRaised(_)) => {
                entry
            }
            _ => return Vec::new(),
        };
        let in_lane = |data| Frame::new(&entry.lane, data);
        match &entry.record {
            Record::Message(message) => match &message.result {
                Some(result) => self.of_result(entry, message, result),
                None => of_reply(message).map(in_lane).collect(),
            },
            Record::CallStarted(start) => {
                let running = step(&start.call, &start.notes, "running").map(in_lane);
                running.into_iter().chain(bounds(&start.notes, Data::Start)).collect()
            }
            Record::InterruptRaised(interrupt) => {
                vec![Frame::Root(Data::Interrupt(Box::new(InterruptView::new(&self.thread, interrupt))))]
            }
            _ => Vec::new(),
        }
    }

    fn of_delta<'a>(&self, writing: &'a Writing, delta: &'a Delta) -> Option<Frame<'a>> {
        of_delta(writing, delta).filter(|_| !self.route.is_workflow()).map(|data| Frame::new(&writing.lane, data))
    }

    fn of_result<'a>(&'a self, entry: &'a Entry, message: &'a Message, result: &'a CallResult) -> Vec<Frame<'a>> {
        let CallResult { call, tool, status, notes } = result;
        let end = bounds(notes, |bounds| match (status, message.text()) {
            (CallStatus::Completed, text) => Data::End(Bounds { final_message: Some(text.into()), ..bounds }),
            (_, text) => {
                Data::End(Bounds { error: Some(text.trim_start_matches("subagent_failed: ").into()), ..bounds })
            }
        });
        let plan = notes.plan.as_deref();
        let own = [
            plan.map(|todos| Data::PlanUpdate { todos, tool_call_id: entry.lane.is_root().then_some(call) }),
            match status {
                CallStatus::Completed => step(call, notes, "completed"),
                _ => step(call, notes, "denied").filter(|_| status.is_refusal()),
            },
            self.parked.get(call).map(|open| announcement(&open.call, &open.message)),
            Envelope::of(entry).map(|envelope| {
                let output = match plan {
                    Some(todos) => {
                        ToolOutput::Command { lg_name: "Command", update: Update { todos, messages: [envelope] } }
                    }
                    None => ToolOutput::Message(envelope),
                };
                Data::ToolResult { id: call, name: tool, output: Box::new(output) }
            }),
        ];
        let end = end.filter(|_| *status != CallStatus::Cancelled);
        end.into_iter().chain(own.into_iter().flatten().map(|data| Frame::new(&entry.lane, data))).collect()
    }
}

fn of_delta<'a>(writing: &'a Writing, Delta { channel, text }: &'a Delta) -> Option<Data<'a>> {
    let message_id = &writing.id;
    let words = if writing.lane.is_root() { Words::Bare(text) } else { Words::Of { data: text, message_id } };
    match channel {
        Channel::Text => Some(Data::Chunk(words)),
        Channel::Reasoning => Some(Data::Reasoning(words)),
        Channel::Arguments { tool, .. } if [Call::TASK, Call::WRITE_TODOS].contains(&tool.as_str()) => None,
        Channel::Arguments { call, tool } => Some(Data::ToolCallArgs { id: call, name: tool, delta: text, message_id }),
    }
}

fn of_reply(message: &Message) -> impl Iterator<Item = Data<'_>> {
    let reply = message.reply.as_ref();
    let usage = reply.and_then(|reply| {
        Some(Data::Usage { provider: &reply.provider, model: &reply.model, usage_metadata: reply.usage?.into() })
    });
    let spoke = reply.is_some() && !(message.text().is_empty() && message.reasoning().is_empty());
    let end = spoke.then_some(Data::MessageEnd { message_id: &message.id });
    usage.into_iter().chain(end).chain(message.calls().map(|call| announcement(call, &message.id)))
}

fn announcement<'a>(call: &'a Call, message_id: &'a MessageId) -> Data<'a> {
    Data::ToolCall { id: &call.id, name: &call.name, input: call.args().unwrap_or_default(), message_id }
}

fn step<'a>(call: &'a CallId, notes: &'a CallNotes, status: &'static str) -> Option<Data<'a>> {
    notes.display.as_ref().map(|display| Data::Step { tool_call_id: call, status, display: display.into() })
}

/// The frame, in the subagent's own name, for a call that a subagent answers.
fn bounds<'a>(notes: &'a CallNotes, data: impl FnOnce(Bounds<'a>) -> Data<'a>) -> Option<Frame<'a>> {
    let delegation = notes.delegation.as_ref()?;
    let parent_call_id = delegation.lane.branch()?.outer_call.as_ref();
    let bounds =
        Bounds { parent_call_id, description: delegation.description.as_deref(), final_message: None, error: None };
    Some(Frame::new(&delegation.lane, data(bounds)))
}

impl Encoder for RunEncoder {
    fn event(&mut self, event: &Event, frames: &mut Frames) -> ControlFlow<()> {
        let send = |frame: Frame<'_>| frames.event(frame.name(), &frame);
        match event {
            // There is one for each token, so it is spared the list.
            Event::Delta(writing, delta) => self.of_delta(writing, delta).into_iter().for_each(send),
            _ => self.frames(event).into_iter().for_each(send),
        }
        let Event::Settled(end, history) = event else { return ControlFlow::Continue(()) };
        frames.event("done", &Done { output: Some(Output::of(&self.route, end, history)) });
        ControlFlow::Break(())
    }

    fn detached(&mut self, why: Detached, frames: &mut Frames) {
        let reason = match why {
            Detached::Overflow => "overflow",
            Detached::Capacity => "capacity",
            Detached::Handover => "handover",
            Detached::Deleted => "deleted",
        };
        frames.event("detached", &Detachment { reason });
    }
}
