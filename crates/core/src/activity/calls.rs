//! The calls that have no result yet, and the subagents that work on them.

use std::sync::Arc;

use super::{Activity, CallEnd, MessageRef, ProjectedCall, Subagent, SubagentEnd};
use crate::{
    history::{Entry, History, OpenCall},
    id::CallId,
    interrupt::Interrupt,
    json::Object,
    message::{Branch, Call, CallResult, CallStart, CallStatus, Lane, Message},
    time::Micros,
};

/// An outer call always comes before the calls that its subagent makes.
#[derive(Default)]
pub(super) struct Calls {
    unanswered: Vec<ProjectedCall>,
    /// Whether they have been started. A park ends them all, and they start again when the run goes on.
    are_open: bool,
}

impl Calls {
    /// The calls that have no result in `history`, not yet started.
    pub(super) fn of(history: &History) -> Self {
        let mut open = history.open_calls();
        open.sort_by_key(|open| open.lane.depth());
        let mut calls = Self::default();
        for open in open {
            let edited_args = open.edited_args().cloned();
            let OpenCall { call, lane, message, started, .. } = open;
            if calls.show(&lane) {
                let delegation = started.and_then(|notes| notes.delegation);
                calls.unanswered.push(ProjectedCall { call, lane, message, resumed: true, edited_args, delegation });
            }
        }
        calls
    }

    pub(super) fn unanswered(&self) -> &[ProjectedCall] {
        &self.unanswered
    }

    /// False for the lane of a subagent that is not at work. What it says belongs to nothing that can be shown.
    pub(super) fn show(&self, lane: &Lane) -> bool {
        let works_on =
            |task: &Branch| self.find(&task.call).is_some_and(|index| self.unanswered[index].delegation.is_some());
        lane.task().is_none_or(works_on)
    }

    /// Starts the calls that were left from before, unless that has been done.
    pub(super) fn reopen(&mut self, out: &mut dyn FnMut(Activity<'_>)) {
        if std::mem::replace(&mut self.are_open, true) {
            return;
        }
        for call in &mut self.unanswered {
            call.resumed = true;
            out(Activity::CallStarted(call));
            subagent(call).into_iter().for_each(|subagent| out(Activity::SubagentStarted(subagent)));
        }
    }

    pub(super) fn start(&mut self, call: &Call, message: MessageRef<'_>, out: &mut dyn FnMut(Activity<'_>)) {
        self.reopen(out);
        let (lane, message) = (message.lane.clone(), message.id.clone());
        let call =
            ProjectedCall { call: call.clone(), lane, message, resumed: false, edited_args: None, delegation: None };
        out(Activity::CallStarted(&call));
        self.unanswered.push(call);
    }

    pub(super) fn run(
        &mut self,
        CallStart { call, notes, .. }: &CallStart,
        at: Micros,
        out: &mut dyn FnMut(Activity<'_>),
    ) {
        let Some(index) = self.find(call) else { return };
        self.reopen(out);
        let call = &mut self.unanswered[index];
        out(Activity::CallRunning { call, notes, at });
        if call.delegation.is_none() {
            call.delegation = notes.delegation.clone();
            subagent(call).into_iter().for_each(|subagent| out(Activity::SubagentStarted(subagent)));
        }
    }

    pub(super) fn edit(&mut self, call: &CallId, args: Option<&Object>) {
        if let Some((index, args)) = self.find(call).zip(args) {
            self.unanswered[index].edited_args = Some(args.clone());
        }
    }

    /// The calls at or below `call`: itself, those of its subagent, and theirs.
    pub(super) fn below(&self, call: &CallId) -> Vec<CallId> {
        let mut found = vec![call.clone()];
        for open in &self.unanswered {
            if open.lane.task().is_some_and(|task| found.contains(&task.call)) {
                found.push(open.call.id.clone());
            }
        }
        found
    }

    /// Ends a call with its result. Whatever its subagent has left open, as after a deletion, ends first.
    pub(super) fn answer(
        &mut self,
        entry: &Entry,
        message: &Message,
        result: &CallResult,
        out: &mut dyn FnMut(Activity<'_>),
    ) {
        if self.find(&result.call).is_none() {
            return;
        }
        self.reopen(out);
        let ending = self.below(&result.call);
        let ended: Vec<_> = self.unanswered.extract_if(.., |open| ending.contains(&open.call.id)).collect();
        let Some((call, left_open)) = ended.split_first() else { return };
        end_without_results(left_open, &[], out);
        if let Some(subagent) = subagent(call) {
            let text = if result.status == CallStatus::Failed { message.cause() } else { message.text() };
            let end = match result.status {
                CallStatus::Completed => SubagentEnd::Returned(&text),
                CallStatus::Cancelled => SubagentEnd::Cancelled(&text),
                _ => SubagentEnd::Failed(&text),
            };
            out(Activity::SubagentEnded { subagent, end });
        }
        if let Some(todos) = &result.notes.plan {
            out(Activity::PlanChanged { call, todos, at: entry.at });
        }
        out(Activity::CallEnded { call, end: CallEnd::Answered { entry, message, result } });
    }

    /// Ends all calls for now. `interrupts` are those that the run has parked on, if it has.
    pub(super) fn close(&mut self, interrupts: &[Arc<Interrupt>], out: &mut dyn FnMut(Activity<'_>)) {
        if std::mem::take(&mut self.are_open) {
            end_without_results(&self.unanswered, interrupts, out);
        }
    }

    /// Ends all calls for good.
    pub(super) fn clear(&mut self, out: &mut dyn FnMut(Activity<'_>)) {
        self.close(&[], out);
        self.unanswered = Vec::new();
    }

    fn find(&self, id: &CallId) -> Option<usize> {
        self.unanswered.iter().position(|open| open.call.id == *id)
    }
}

fn subagent(call: &ProjectedCall) -> Option<Subagent<'_>> {
    Subagent::of(call.delegation.as_ref()?)
}

/// Ends the calls to tools in their order, and then those to subagents from the innermost outward.
fn end_without_results(calls: &[ProjectedCall], interrupts: &[Arc<Interrupt>], out: &mut dyn FnMut(Activity<'_>)) {
    let to_tools = calls.iter().filter(|call| call.delegation.is_none());
    for call in to_tools.chain(calls.iter().rev().filter(|call| call.delegation.is_some())) {
        let about_it = interrupts.iter().find(|interrupt| interrupt.call == call.call.id).map(Arc::as_ref);
        let (subagent_end, end) = match interrupts {
            [] => (SubagentEnd::CutOff, CallEnd::Unanswered),
            _ => (SubagentEnd::Parked(interrupts), CallEnd::Parked(about_it)),
        };
        subagent(call).into_iter().for_each(|subagent| out(Activity::SubagentEnded { subagent, end: subagent_end }));
        out(Activity::CallEnded { call, end });
    }
}
