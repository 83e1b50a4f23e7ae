//! Finds the bars in a turn's entries.

use std::{borrow::Cow, collections::HashMap, time::Duration};

use super::{Bar, BarKind, BarStatus};
use crate::{
    history::{Entry, FailedAttempt, Journaled, Record},
    id::{CallId, InterruptId},
    interrupt::{Choice, Decision, Interrupt},
    message::{Call, CallNotes, CallResult, CallStatus, Finish, Lane, Message, Reply, Role},
    run::Outcome,
    thread::Thread,
    time::Micros,
};

/// Entries that lie closer together than this are of one commit.
const ONE_COMMIT: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Bars<'a> {
    /// The turn is a workflow's, a graph's or a chain's, so no model is asked in its root's lane.
    is_code: bool,
    /// A graph does not say when a call starts.
    is_graph: bool,
    /// A handler has had the latest turn, so no model need be at work.
    has_handler: bool,
    /// How many more runs a workflow has started than it has collected.
    children: usize,
    bars: Vec<Bar<'a>>,
    /// The places of the bars that a later entry will end.
    open: HashMap<Opening<'a>, usize>,
    unanswered: HashMap<&'a CallId, Unanswered<'a>>,
    lanes: HashMap<Option<&'a CallId>, LaneState<'a>>,
    /// The time of the latest entry.
    last_at: Micros,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Opening<'a> {
    Call(&'a CallId),
    Interrupt(&'a InterruptId),
    /// By its due time.
    Sleep(i64),
    /// By its lane.
    Retry(Option<&'a CallId>),
}

struct Unanswered<'a> {
    call: &'a Call,
    lane: &'a Lane,
    /// When it was made, or last decided on.
    since: Micros,
    /// It only carries a question, whose bar says all.
    asks: bool,
}

struct LaneState<'a> {
    lane: &'a Lane,
    /// Since when it has been the model's move, once the lane's calls are answered.
    since: Option<Micros>,
    /// A reply's own start lies before its summary and its failed attempts. This lies after them.
    earliest: Micros,
    /// The latest attempt has failed for good, so a fragment of the reply adds nothing.
    has_failed: bool,
}

impl<'a> Bars<'a> {
    pub(super) fn new(is_code: bool, is_graph: bool) -> Self {
        Self { is_code, is_graph, ..Self::default() }
    }

    pub(super) fn take(&mut self, entry: &'a Entry) {
        let Entry { at, lane, record, .. } = entry;
        let at = *at;
        match record {
            Record::SegmentStarted(_) => {
                self.lanes.values_mut().for_each(|state| state.since = state.since.and(Some(at)));
                self.lane(lane).since = Some(at);
            }
            Record::Message(message) => self.take_message(lane, message, at),
            Record::AttemptFailed(attempt) => self.take_attempt(lane, attempt),
            Record::Compacted(_) => self.take_unseen_call(BarKind::Summary, entry),
            Record::Spent(_) if !(self.is_code && lane.is_root()) => self.take_unseen_call(BarKind::Model, entry),
            Record::CallStarted(start) => self.start_call(lane, &start.call, &start.tool, &start.notes, at),
            Record::InterruptRaised(interrupt) => self.take_interrupt(lane, interrupt, at),
            Record::Decided(decision) => self.take_decision(decision, at),
            Record::Journaled(journaled) => self.take_journaled(lane, journaled, at),
            Record::Handled(_) => self.has_handler = true,
            // The wait for that child lasts until the workflow has its result.
            Record::ChildEnded(_) => return,
            Record::SegmentEnded(end) if !matches!(end.outcome, Outcome::Parked(_)) => {
                if end.outcome == Outcome::Cancelled {
                    self.cut_off_model(None, at);
                }
                let status = BarStatus::at_end(&end.outcome);
                let is_telling =
                    self.bars.is_empty() || (status != BarStatus::Completed && at.since(self.last_at) > ONE_COMMIT);
                if let Some(bar) =
                    self.code_in_flight(self.children > 0 && status == BarStatus::Cancelled).filter(|_| is_telling)
                {
                    self.add(bar, at, status);
                }
                self.close_all(at, status);
                self.lanes.clear();
            }
            _ => {}
        }
        self.last_at = at;
    }

    /// For a turn that is over.
    pub(super) fn ended(mut self, at: Micros) -> Vec<Bar<'a>> {
        self.close_all(at, BarStatus::Unknown);
        self.bars
    }

    /// For the thread's latest turn, with the work in flight that no entry tells of yet.
    pub(super) fn ongoing(mut self, thread: &Thread) -> Vec<Bar<'a>> {
        let is_at_work = thread.segment().is_some_and(|segment| segment.sleeps_until.is_none());
        for (id, Unanswered { call, lane, since, asks }) in &self.unanswered {
            let waits_for_client = thread.awaits_client_for(id);
            if waits_for_client || (self.is_graph && is_at_work && !asks) {
                let status = if waits_for_client { BarStatus::Waiting } else { BarStatus::Running };
                let bar = Bar::new(BarKind::Tool, Some(call.name.as_str().into()), lane, *since);
                self.bars.push(Bar { status, call: Some(call), ..bar });
            }
        }
        if is_at_work || thread.awaits_children {
            self.bars.extend(self.code_in_flight(!is_at_work));
        }
        if !is_at_work {
            self.open.values().for_each(|at| self.bars[*at].status = BarStatus::Waiting);
            return self.bars;
        }
        for key in Vec::from_iter(self.lanes.keys().copied()) {
            let in_flight = self.model_in_flight(key);
            self.bars.extend(in_flight);
        }
        self.bars
    }

    fn take_message(&mut self, lane: &'a Lane, message: &'a Message, at: Micros) {
        if let Some(reply) = &message.reply {
            self.take_reply(lane, message, reply, at);
        }
        for call in message.calls() {
            self.unanswered.insert(&call.id, Unanswered { call, lane, since: at, asks: call.name == Call::ASK });
        }
        if let Some(result) = &message.result {
            self.take_result(lane, message, result, at);
        }
        let is_cut_off = message.result.as_ref().is_some_and(|result| result.status == CallStatus::Cancelled);
        let is_last_word = message.role == Role::Assistant || is_cut_off;
        self.lane(lane).since = (!is_last_word).then_some(at);
    }

    fn take_reply(&mut self, lane: &'a Lane, message: &'a Message, reply: &'a Reply, at: Micros) {
        let state = self.lane(lane);
        let start = reply.started_at.max(state.earliest);
        if std::mem::take(&mut state.has_failed) && message.is_fragment() {
            return;
        }
        self.close(Opening::Retry(lane.call()), start, BarStatus::Completed);
        self.has_handler &= !lane.is_root();
        let status = match reply.finish {
            Finish::Complete | Finish::Length | Finish::Filtered => BarStatus::Completed,
            Finish::Cancelled => BarStatus::Cancelled,
            Finish::Failed => BarStatus::Failed,
        };
        let bar = Bar::new(BarKind::Model, Some(format!("{}/{}", reply.provider, reply.model).into()), lane, start);
        self.add(Bar { message: Some(message), usage: reply.usage, ..bar }, at, status);
    }

    fn take_attempt(&mut self, lane: &'a Lane, attempt: &'a FailedAttempt) {
        let &FailedAttempt { ref model, ref reason, started_at, ended_at, retry_at } = attempt;
        self.close(Opening::Retry(lane.call()), started_at, BarStatus::Completed);
        let bar =
            |kind, start| Bar { error: Some(reason), ..Bar::new(kind, Some(model.to_string().into()), lane, start) };
        self.add(bar(BarKind::Model, started_at), ended_at, BarStatus::Failed);
        if retry_at.is_some_and(|at| at > ended_at) {
            self.begin(Opening::Retry(lane.call()), Bar { until: retry_at, ..bar(BarKind::Retry, ended_at) });
        }
        let state = self.lane(lane);
        state.earliest = retry_at.unwrap_or(ended_at);
        (state.since, state.has_failed) = (Some(state.earliest), retry_at.is_none());
    }

    /// For a model call that left no message.
    fn take_unseen_call(&mut self, kind: BarKind, entry: &'a Entry) {
        let state = self.lane(&entry.lane);
        let start = state.since.replace(entry.at).unwrap_or(entry.at);
        state.earliest = entry.at;
        self.close(Opening::Retry(entry.lane.call()), start, BarStatus::Completed);
        let bar = Bar::new(kind, entry.model().map(|model| model.to_string().into()), &entry.lane, start);
        self.add(Bar { usage: entry.usage(), ..bar }, entry.at, BarStatus::Completed);
    }

    /// A call that starts again, after a park or a crash, keeps its bar.
    fn start_call(&mut self, lane: &'a Lane, id: &'a CallId, tool: &'a str, notes: &'a CallNotes, at: Micros) {
        let made = self.unanswered.get(id);
        if made.is_some_and(|made| made.asks) {
            return;
        }
        let bar = match notes.delegation.as_ref().and_then(|delegation| delegation.lane.branch()) {
            Some(branch) => Bar::new(BarKind::Subagent, Some(branch.subagent.as_str().into()), lane, at),
            None => Bar::new(BarKind::Tool, Some(tool.into()), lane, at),
        };
        self.begin(Opening::Call(id), Bar { call: made.map(|made| made.call), ..bar });
    }

    fn take_result(&mut self, lane: &'a Lane, message: &'a Message, result: &'a CallResult, at: Micros) {
        let CallResult { call: id, tool, status, notes, .. } = result;
        if *status == CallStatus::Cancelled {
            self.cut_off_model(Some(id), at);
        }
        self.lanes.remove(&Some(id));
        // A call that has no start was run by a client or a graph, or else was never run.
        let ran_elsewhere = self.unanswered.get(id).filter(|_| self.is_graph || status.is_success());
        let start = notes.started_at.or(ran_elsewhere.map(|made| made.since));
        if start.is_some() || notes.decisions.is_empty() {
            self.start_call(lane, id, tool, notes, start.unwrap_or(at));
        }
        self.unanswered.remove(id);
        let status = match status {
            CallStatus::Completed => BarStatus::Completed,
            CallStatus::Failed => BarStatus::Failed,
            CallStatus::Unknown => BarStatus::Unknown,
            CallStatus::Cancelled => BarStatus::Cancelled,
            CallStatus::Denied | CallStatus::Declined => BarStatus::Denied,
        };
        self.close(Opening::Call(id), at, status).into_iter().for_each(|bar| bar.message = Some(message));
    }

    /// An interrupt that is raised again keeps its bar.
    fn take_interrupt(&mut self, lane: &'a Lane, interrupt: &'a Interrupt, at: Micros) {
        let is_question = interrupt.topic.question().is_some();
        let mut made = self.unanswered.get_mut(&interrupt.call);
        made.iter_mut().for_each(|made| made.asks |= is_question);
        let call = made.map(|made| made.call);
        let bar = match is_question {
            true => Bar::new(BarKind::Question, None, lane, at),
            false => Bar::new(BarKind::Approval, call.map(|call| call.name.as_str().into()), lane, at),
        };
        self.begin(Opening::Interrupt(&interrupt.id), Bar { call, interrupt: Some(interrupt), ..bar });
    }

    fn take_decision(&mut self, decision: &'a Decision, at: Micros) {
        self.unanswered.get_mut(&decision.call).into_iter().for_each(|made| made.since = at);
        let status = if decision.answer.choice == Choice::Deny { BarStatus::Denied } else { BarStatus::Completed };
        let closed = self.close(Opening::Interrupt(&decision.answer.interrupt), at, status);
        closed.into_iter().for_each(|bar| bar.decision = Some(decision));
    }

    fn take_journaled(&mut self, lane: &'a Lane, journaled: &'a Journaled, at: Micros) {
        if let Some(step) = &journaled.step {
            let status = if journaled.answer.is_ok() { BarStatus::Completed } else { BarStatus::Failed };
            self.add(Bar::new(BarKind::Step, Some(Cow::from(&step.name)), lane, step.started_at), at, status);
        } else if let Some(until) = journaled.begins_sleep() {
            self.begin(Opening::Sleep(until.0), Bar { until: Some(until), ..Bar::new(BarKind::Sleep, None, lane, at) });
        } else if let Some(until) = journaled.ends_sleep() {
            self.close(Opening::Sleep(until.0), at, BarStatus::Completed);
        } else if journaled.starts_child() {
            self.children += 1;
        } else if journaled.collects_child() {
            self.children = self.children.saturating_sub(1);
            // Results that come one after the other are one wait.
            let goes_on = self.bars.pop_if(|bar| bar.kind == BarKind::Children && bar.end == Some(self.last_at));
            let bar = goes_on.unwrap_or_else(|| Bar::new(BarKind::Children, None, lane, self.last_at));
            self.add(bar, at, BarStatus::Completed);
        }
    }

    /// What a workflow or a chain has been doing since its latest entry, unless another bar shows that.
    fn code_in_flight(&self, awaits_children: bool) -> Option<Bar<'a>> {
        let kind = if awaits_children { BarKind::Children } else { BarKind::Step };
        let is_unseen = self.is_code && !self.is_graph && self.open.is_empty() && self.last_at != Micros::default();
        is_unseen.then(|| Bar::new(kind, None, const { &Lane::ROOT }, self.last_at))
    }

    /// The call that a lane's model must be working on, if the run is. During the pause before a retry, its start is
    /// still to come.
    fn model_in_flight(&self, key: Option<&CallId>) -> Option<Bar<'a>> {
        let LaneState { lane, since, .. } = self.lanes.iter().find(|(found, _)| **found == key)?.1;
        let has_model = lane.task().is_some() || (lane.is_root() && !self.is_code && !self.has_handler);
        let is_its_move = has_model && self.unanswered.values().all(|made| made.lane.call() != key);
        since.filter(|_| is_its_move).map(|since| Bar::new(BarKind::Model, None, lane, since))
    }

    /// A model call that is stopped before its first word leaves no message.
    fn cut_off_model(&mut self, key: Option<&'a CallId>, at: Micros) {
        match self.model_in_flight(key).filter(|bar| bar.start <= at) {
            Some(bar) => {
                self.close(Opening::Retry(key), bar.start, BarStatus::Completed);
                self.add(bar, at, BarStatus::Cancelled);
            }
            None => _ = self.close(Opening::Retry(key), at, BarStatus::Cancelled),
        }
    }

    fn lane(&mut self, lane: &'a Lane) -> &mut LaneState<'a> {
        let state = LaneState { lane, since: None, earliest: Micros::default(), has_failed: false };
        self.lanes.entry(lane.call()).or_insert(state)
    }

    fn add(&mut self, mut bar: Bar<'a>, end: Micros, status: BarStatus) {
        bar.close(end, status);
        self.bars.push(bar);
    }

    /// Does nothing if that bar is open already.
    fn begin(&mut self, opening: Opening<'a>, bar: Bar<'a>) {
        self.open.entry(opening).or_insert_with(|| {
            self.bars.push(bar);
            self.bars.len() - 1
        });
    }

    fn close(&mut self, opening: Opening<'a>, at: Micros, status: BarStatus) -> Option<&mut Bar<'a>> {
        Some(self.bars[self.open.remove(&opening)?].close(at, status))
    }

    fn close_all(&mut self, at: Micros, status: BarStatus) {
        self.open.drain().for_each(|(_, place)| _ = self.bars[place].close(at, status));
    }
}
