//! Brings a thread that was stored in format 1 to format 2.

use std::{collections::HashMap, sync::Arc};

use super::{
    Extent, Thread,
    change::{RowChange, ThreadChange},
    decisions::DecisionRecord,
};
use crate::{
    history::{Entry, Record},
    id::{CallId, Seq},
    json::Object,
    ledger::{Charge, Tally},
    message::{Call, CallStatus, Message, SUBAGENT_FAILED},
    run::{RunRecord, RunStatus},
};

/// Gives each of a thread's runs and decisions its record, each failed call to a subagent its cause, and the head its
/// counts. It also finds what the thread's model calls add to the ledger.
///
/// It takes the entries one at a time, since all of them may not fit in memory. The thread keeps its revision and its
/// times, and upgrading it twice changes nothing more.
pub struct Upgrade {
    change: ThreadChange,
    /// Each as it stands if it never goes on.
    runs: Vec<RunRecord>,
    charges: Vec<Charge>,
    /// Those that have no result so far.
    calls: HashMap<CallId, Call>,
}

impl Upgrade {
    pub fn of(thread: Thread) -> Self {
        let base = Some(thread.revision.clone());
        let mut change =
            ThreadChange::create(Thread { extent: Extent::default(), run_anchor: Seq::default(), ..thread });
        change.base = base;
        Self { change, runs: Vec::new(), charges: Vec::new(), calls: HashMap::new() }
    }

    /// To be given the whole history in order, and the queued messages.
    pub fn take(&mut self, entry: &Entry) {
        if let Some(start) = entry.segment_start().filter(|start| !start.resumes) {
            self.runs.push(RunRecord::new(start.segment.as_str().into(), start.route.clone(), Object::new(), entry.at));
            self.change.thread.anchor_run(Seq(entry.seq.0 - 1));
        }
        self.change.thread.count_in(entry);
        if let Some(message) = with_cause(entry) {
            self.change.replace(entry, Record::Message(Arc::new(message)));
        }
        self.take_decisions(entry);
        let Some(run) = self.runs.last_mut().filter(|_| !entry.is_queued()) else { return };
        if let Some(usage) = entry.usage() {
            let agent = entry.lane.task().map_or(run.route.agent_id(), |task| task.route_id.trim_start_matches('/'));
            let model = entry.model().map(|model| model.to_string()).unwrap_or_default();
            let tally = Tally::counted(usage, None);
            self.charges.push(Charge::new(&self.change.thread.owner, agent, model, tally, entry.at));
        }
        if entry.segment_start().is_some() {
            run.enter(RunStatus::Running, None, entry.at);
        }
        if !run.status.is_over() {
            run.note(entry);
        }
        if let Some(end) = entry.segment_end() {
            run.enter(RunStatus::at_end(&end.outcome), Some(&end.outcome), entry.at);
        }
    }

    fn take_decisions(&mut self, entry: &Entry) {
        let Self { change: ThreadChange { thread, changes, .. }, runs, calls, .. } = self;
        if let Some(decision) = entry.decision() {
            let run = runs.last();
            let record = DecisionRecord::new(thread, run.map(|run| &run.id), decision, calls.get(&decision.call));
            changes.push(RowChange::Decision(Box::new(DecisionRecord {
                route: run.map(|run| run.route.clone()),
                ..record
            })));
        }
        let Some(message) = entry.message() else { return };
        calls.extend(message.calls().map(|call| (call.id.clone(), call.clone())));
        if let Some(result) = &message.result {
            calls.remove(&result.call);
            changes.extend(
                (!result.notes.decisions.is_empty())
                    .then(|| RowChange::CallOutcome(result.call.clone(), result.status)),
            );
        }
    }

    pub fn finish(self) -> (ThreadChange, Vec<Charge>) {
        let Self { mut change, mut runs, charges, .. } = self;
        if let Some((latest, (status, outcome))) = runs.last_mut().zip(change.thread.run_status())
            && !(latest.status.is_over() && status.is_over())
        {
            latest.enter(status, outcome, change.thread.since);
        }
        change.thread.run = runs.last().cloned();
        change.changes.extend(runs.into_iter().map(|run| RowChange::Run(Box::new(run))));
        (change, charges)
    }
}

/// Format 1 had the cause only in the text that the model reads.
fn with_cause(entry: &Entry) -> Option<Message> {
    let message = entry.message()?;
    let result = message.result.as_ref().filter(|result| result.status == CallStatus::Failed)?;
    let text = result.notes.delegation.as_ref().filter(|_| result.cause.is_none()).map(|_| message.text())?;
    Some(Message::clone(message).because(text.strip_prefix(SUBAGENT_FAILED)?))
}
