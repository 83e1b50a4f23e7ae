//! The engine's events as this protocol's, for one run, live or replayed.
//!
//! Clients check that whatever is opened is closed, and that nothing refers to what was never opened. So the encoder
//! keeps track of what the client has been told, and stays silent about the rest.

mod reply;

use std::sync::Arc;

use everthread_core::{
    self as core,
    display::StepDisplay,
    history::{Entry, History, Record},
    id::{CallId, MessageId, ThreadId},
    interrupt::Interrupt,
    message::{Call, CallNotes, CallResult, CallStatus, Delegation, Lane, Message, Role},
    run::{Cause, Outcome},
};
use everthread_engine::Agent;
use serde_json::Value;

use self::reply::OpenReply;
use super::{
    VERSION,
    events::{AgUiInterrupt, Content, Custom, Event, Kind, Plan, RunOutcome, SubagentOutcome, TokenUsage},
};

/// Begins the id of each tool message that the server makes.
pub(super) const RESULT_PREFIX: &str = "tr:";

/// Takes the events as they are made.
pub(super) struct Out<'a>(pub(super) &'a mut dyn FnMut(Event<'_>));

pub(super) struct Encoder {
    thread: ThreadId,
    run: String,
    /// Tells the client's tools from the agent's. A replayed thread's agent may be gone.
    agent: Option<Arc<Agent>>,
    replies: Vec<OpenReply>,
    /// The calls that the client knows of, and has no result for.
    calls: Vec<CallId>,
    /// The `task` calls whose subagents are at work, outermost first.
    subagents: Vec<CallId>,
    usage: Vec<TokenUsage>,
    pub(super) interrupts: Vec<Arc<Interrupt>>,
    /// A replay shows a step as running only while it is parked.
    pub(super) live: bool,
    /// The client's own message, which it need not be told of when it joins the history.
    pub(super) said: Option<MessageId>,
}

impl Out<'_> {
    pub(super) fn send(&mut self, subagent: Option<&CallId>, kind: Kind<'_>) {
        self.0(Event { kind, subagent_run_id: subagent, timestamp: None });
    }

    fn step(&mut self, subagent: Option<&CallId>, call: &CallId, display: Option<&StepDisplay>, status: &'static str) {
        if let Some(display) = display {
            self.send(subagent, Kind::Custom(Custom::Step { tool_call_id: call, status, display: display.into() }));
        }
    }
}

fn subagent_of(lane: &Lane) -> Option<&CallId> {
    lane.task().map(|task| &task.call)
}

impl Encoder {
    pub(super) fn new(thread: ThreadId, run: String, agent: Option<Arc<Agent>>) -> Self {
        let (replies, calls, subagents, usage, interrupts) = Default::default();
        Self { thread, run, agent, replies, calls, subagents, usage, interrupts, live: true, said: None }
    }

    pub(super) fn start(&self, input: Option<Value>, out: &mut Out<'_>) {
        out.send(
            None,
            Kind::RunStarted { thread_id: &self.thread, run_id: &self.run, protocol_version: VERSION, input },
        );
    }

    /// Takes up the calls that are open in `before`. The client has been told of them, so they are not announced.
    pub(super) fn resume(&mut self, before: &History, out: &mut Out<'_>) {
        let mut open = before.open_calls();
        open.sort_by_key(|open| open.lane.depth());
        for open in open {
            if let Some(delegation) = open.started.as_ref().and_then(|notes| notes.delegation.as_ref()) {
                self.start_subagent(delegation, out);
            }
            if !is_plan(&open.lane, &open.call.name) {
                self.calls.push(open.call.id);
            }
        }
    }

    /// For all but the run's end, which is [`Self::finish`]'s.
    pub(super) fn event(&mut self, event: &core::event::Event, out: &mut Out<'_>) {
        match event {
            core::event::Event::Delta(writing, delta) if self.shows(&writing.lane) => self.delta(writing, delta, out),
            core::event::Event::Stored(entry) if self.shows(&entry.lane) && !entry.is_queued() => {
                self.entry(entry, out)
            }
            _ => {}
        }
    }

    pub(super) fn finish(&mut self, outcome: &Outcome, result: Option<&Value>, out: &mut Out<'_>) {
        std::mem::take(&mut self.replies).into_iter().for_each(|reply| reply.close(out));
        let parked = matches!(outcome, Outcome::Parked(_)) && !self.interrupts.is_empty();
        for interrupt in self.interrupts.iter().filter(|_| parked) {
            out.step(interrupt.within.as_ref(), &interrupt.call, interrupt.display.as_ref(), "running");
        }
        for call in self.subagents.iter().rev() {
            let own = self.interrupts.iter().filter(|interrupt| interrupt.within.as_ref() == Some(call));
            let outcome = SubagentOutcome::Suspended { interrupt_ids: own.map(|interrupt| &interrupt.id).collect() };
            let cut_off = Kind::SubagentError { message: "The run ended first", code: Some("unterminated") };
            out.send(Some(call), if parked { Kind::SubagentFinished { result: None, outcome } } else { cut_off });
        }
        if let Some(message) = outcome.error() {
            return out.send(None, Kind::RunError { message: &message, code: error_code(outcome), usage: &self.usage });
        }
        let outcome = match outcome {
            _ if parked => RunOutcome::Interrupt {
                interrupts: self
                    .interrupts
                    .iter()
                    .map(|interrupt| AgUiInterrupt::new(&self.thread, interrupt))
                    .collect(),
            },
            Outcome::Cancelled | Outcome::Parked(_) => RunOutcome::Cancelled,
            _ => RunOutcome::Success { pending_tool_call_ids: &self.calls },
        };
        let (thread_id, run_id, usage) = (&self.thread, &*self.run, &*self.usage);
        out.send(None, Kind::RunFinished { thread_id, run_id, outcome, result, usage });
    }

    fn shows(&self, lane: &Lane) -> bool {
        subagent_of(lane).is_none_or(|call| self.subagents.contains(call))
    }

    fn entry(&mut self, entry: &Entry, out: &mut Out<'_>) {
        match &entry.record {
            Record::Message(message) => match &message.result {
                Some(result) => self.result(&entry.lane, message, result, out),
                None if message.reply.is_some() || self.is_news(&entry.lane, message) => {
                    self.count(message);
                    self.message(&entry.lane, message, out);
                }
                None => {}
            },
            Record::CallStarted(start) => {
                if self.live && self.calls.contains(&start.call) {
                    out.step(subagent_of(&entry.lane), &start.call, start.notes.display.as_ref(), "running");
                }
                start.notes.delegation.iter().for_each(|delegation| self.start_subagent(delegation, out));
            }
            Record::InterruptRaised(interrupt) => self.interrupts.push(interrupt.clone()),
            _ => {}
        }
    }

    /// Whether a message that no model wrote belongs in the client's transcript and is not there yet.
    fn is_news(&self, lane: &Lane, message: &Message) -> bool {
        let is_own = self.said.as_ref().is_some_and(|said| message.id.is_copy_of(said));
        !(is_own || message.silent || message.role == Role::System || lane.task().is_some())
    }

    fn result(&mut self, lane: &Lane, message: &Message, result: &CallResult, out: &mut Out<'_>) {
        let CallResult { call, status, notes: CallNotes { plan, display, .. }, .. } = result;
        let subagent = subagent_of(lane);
        if remove(&mut self.subagents, call) {
            out.send(Some(call), subagent_end(*status, &message.text()));
        }
        if let Some(todos) = plan {
            let message_id = format!("b4:plan:{}", subagent.map_or(&*self.run, CallId::as_str));
            let content = Plan { todos };
            out.send(subagent, Kind::ActivitySnapshot { message_id, activity_type: "b4.plan", replace: true, content });
        }
        if !remove(&mut self.calls, call) {
            return;
        }
        let failed = !(*status == CallStatus::Completed || status.is_refusal());
        if !failed {
            out.step(subagent, call, display.as_ref(), if status.is_refusal() { "denied" } else { "completed" });
        }
        let message_id = format!("{RESULT_PREFIX}{}", message.id);
        out.send(subagent, Kind::ToolCallResult { message_id, tool_call_id: call, content: Content::of(message) });
        if failed {
            out.step(subagent, call, display.as_ref(), "failed");
        }
    }

    fn start_subagent(&mut self, Delegation { lane, description }: &Delegation, out: &mut Out<'_>) {
        let Some(task) = lane.task().filter(|task| !self.subagents.contains(&task.call)) else { return };
        self.subagents.push(task.call.clone());
        let started = Kind::SubagentStarted {
            name: &task.subagent,
            parent_tool_call_id: &task.call,
            parent_subagent_run_id: task.outer_call.as_ref(),
            description: description.as_deref(),
        };
        out.send(Some(&task.call), started);
    }

    fn count(&mut self, message: &Message) {
        let Some((reply, usage)) = message.reply.as_ref().and_then(|reply| Some((reply, reply.usage?))) else { return };
        match self.usage.iter_mut().find(|sum| sum.provider == reply.provider && sum.model == reply.model) {
            Some(sum) => sum.usage += usage,
            None => self.usage.push(TokenUsage { provider: reply.provider.clone(), model: reply.model.clone(), usage }),
        }
    }
}

/// The root's plan is shown as an activity, and not as a call.
fn is_plan(lane: &Lane, tool: &str) -> bool {
    tool == Call::WRITE_TODOS && lane.task().is_none()
}

fn remove(calls: &mut Vec<CallId>, call: &CallId) -> bool {
    calls.extract_if(.., |other| other == call).count() > 0
}

fn subagent_end(status: CallStatus, text: &str) -> Kind<'_> {
    match status {
        CallStatus::Completed => Kind::SubagentFinished { result: Some(text), outcome: SubagentOutcome::Success },
        _ => Kind::SubagentError {
            message: text.trim_start_matches("subagent_failed: "),
            code: (status == CallStatus::Cancelled).then_some("cancelled"),
        },
    }
}

fn error_code(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::StepLimit(_) => "step_limit",
        Outcome::TokenLimit(_) => "token_limit",
        Outcome::Failed(failure) if failure.cause == Cause::Model => "model_error",
        Outcome::Failed(failure) if failure.cause == Cause::Lost => "execution_lost",
        _ => "execution_error",
    }
}
