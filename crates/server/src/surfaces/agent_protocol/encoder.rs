//! Activities as this protocol's frames.

use everthread_core::{
    activity::{Activity, CallEnd, Ending, MessageRef, MessageSource, ProjectedCall, RunEnd, Subagent, SubagentEnd},
    history::Entry,
    id::{RouteKey, ThreadId},
    message::{Call, CallNotes, CallResult, CallStatus, Channel, Message},
};
use everthread_views::InterruptView;

use super::{
    envelope::Envelope,
    frames::{Bounds, Data, Detachment, Done, Frame, Output, ToolOutput, Update, Words},
};
use crate::http::sse::{Encoder, Frames};

pub(super) struct RunEncoder {
    pub(super) thread: ThreadId,
    pub(super) route: RouteKey,
}

impl Encoder for RunEncoder {
    fn encode(&mut self, activity: Activity<'_>, frames: &mut Frames) {
        match activity {
            Activity::RunEnded(RunEnd { ending: Ending::Settled { outcome, output, history }, .. }) => {
                frames.event("done", &Done { output: Some(Output::of(&self.route, outcome, output, history)) });
            }
            Activity::RunEnded(RunEnd { ending: Ending::Detached(why), .. }) => {
                frames.event("detached", &Detachment::from(why))
            }
            _ => self.frames(activity, &mut |frame| frames.event(frame.name(), &frame)),
        }
    }
}

impl RunEncoder {
    /// The frames for an activity, other than the run's end.
    pub(super) fn frames(&self, activity: Activity<'_>, send: &mut impl FnMut(Frame<'_>)) {
        match activity {
            Activity::InterruptRaised { interrupt, .. } => {
                send(Frame::Root(Data::Interrupt(Box::new(InterruptView::new(&self.thread, interrupt)))));
            }
            _ if self.route.is_function() => {}
            // The calls behind a graph's questions.
            Activity::CallStarted(call) | Activity::CallEnded { call, .. } if call.lane.is_workflows() => {}
            Activity::PartDelta { message, channel, text, .. } if message.is_reply() => {
                of_delta(message, channel, text).into_iter().for_each(|data| send(Frame::new(message.lane, data)));
            }
            Activity::MessageEnded(MessageRef { lane, source: MessageSource::Stored(_, message), .. }) => {
                of_reply(message).for_each(|data| send(Frame::new(lane, data)));
            }
            // A call from before a park is announced again later, just before its result.
            Activity::CallStarted(call) if !call.resumed => send(Frame::new(&call.lane, announcement(call))),
            // The protocol repeats a subagent's start whenever its call runs, so this does for `SubagentStarted`.
            Activity::CallRunning { call, notes, .. } => {
                step(call, notes, "running").into_iter().for_each(|data| send(Frame::new(&call.lane, data)));
                if let Some(subagent) = notes.delegation.as_ref().and_then(Subagent::of) {
                    send(Frame::new(subagent.lane, Data::Start(bounds(subagent, None, None))));
                }
            }
            Activity::SubagentEnded { subagent, end: SubagentEnd::Returned(text) } => {
                send(Frame::new(subagent.lane, Data::End(bounds(subagent, Some(text), None))));
            }
            Activity::SubagentEnded { subagent, end: SubagentEnd::Failed(error) } => {
                send(Frame::new(subagent.lane, Data::End(bounds(subagent, None, Some(error)))));
            }
            Activity::PlanChanged { call, todos, .. } => {
                let tool_call_id = call.lane.is_root().then_some(&call.call.id);
                send(Frame::new(&call.lane, Data::PlanUpdate { todos, tool_call_id }));
            }
            Activity::CallEnded { call, end: CallEnd::Answered { entry, result, .. } } => {
                of_result(call, entry, result).for_each(|data| send(Frame::new(&call.lane, data)));
            }
            _ => {}
        }
    }
}

fn of_delta<'a>(message: MessageRef<'a>, channel: &'a Channel, text: &'a str) -> Option<Data<'a>> {
    let message_id = message.id;
    let words = if message.lane.is_root() { Words::Bare(text) } else { Words::Of { data: text, message_id } };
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
    usage.into_iter().chain(spoke.then_some(Data::MessageEnd { message_id: &message.id }))
}

fn of_result<'a>(call: &'a ProjectedCall, entry: &'a Entry, result: &'a CallResult) -> impl Iterator<Item = Data<'a>> {
    let closing_step = match result.status {
        CallStatus::Completed => step(call, &result.notes, "completed"),
        status => step(call, &result.notes, "denied").filter(|_| status.is_refusal()),
    };
    let answer = Envelope::of(entry).map(|envelope| {
        let output = match &result.notes.plan {
            Some(todos) => ToolOutput::Command { lg_name: "Command", update: Update { todos, messages: [envelope] } },
            None => ToolOutput::Message(envelope),
        };
        Data::ToolResult { id: &result.call, name: &result.tool, output: Box::new(output) }
    });
    [closing_step, call.resumed.then(|| announcement(call)), answer].into_iter().flatten()
}

fn announcement(ProjectedCall { call, message, .. }: &ProjectedCall) -> Data<'_> {
    Data::ToolCall { id: &call.id, name: &call.name, input: call.args().unwrap_or_default(), message_id: message }
}

fn step<'a>(call: &'a ProjectedCall, notes: &'a CallNotes, status: &'static str) -> Option<Data<'a>> {
    notes.display.as_ref().map(|display| Data::Step { tool_call_id: &call.call.id, status, display: display.into() })
}

fn bounds<'a>(subagent: Subagent<'a>, final_message: Option<&'a str>, error: Option<&'a str>) -> Bounds<'a> {
    Bounds {
        parent_call_id: subagent.branch.outer_call.as_ref(),
        description: subagent.description,
        final_message,
        error,
    }
}
