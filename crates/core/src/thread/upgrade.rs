//! Brings a thread that was stored in format 1 to format 2.

use std::sync::Arc;

use super::{
    Thread,
    change::{RowChange, ThreadChange},
};
use crate::{
    history::{Entry, History, Record},
    json::Object,
    message::{CallStatus, Message, SUBAGENT_FAILED},
    run::{RunRecord, RunStatus},
};

impl ThreadChange {
    /// Gives each run in `history`, which is the whole of the thread's, its record, and each failed call to a subagent
    /// its cause. The thread keeps its revision and its times, and doing this twice changes nothing more.
    pub fn upgrade_from_format_1(thread: Thread, history: &History) -> Self {
        let mut change = Self::create(thread);
        change.base = Some(change.thread.revision.clone());
        let mut runs = runs_in(history);
        if let Some((latest, (status, outcome))) = runs.last_mut().zip(change.thread.run_status())
            && !(latest.status.is_over() && status.is_over())
        {
            latest.enter(status, outcome, change.thread.since);
        }
        change.thread.run = runs.last().cloned();
        change.changes.extend(runs.into_iter().map(|run| RowChange::Run(Box::new(run))));
        change.changes.extend(history.entries().iter().filter_map(|entry| with_cause(entry)).map(RowChange::Replace));
        change
    }
}

/// Each run as it stands if it never goes on.
fn runs_in(history: &History) -> Vec<RunRecord> {
    let mut runs = Vec::<RunRecord>::new();
    for entry in history.entries() {
        if let Some(start) = entry.segment_start().filter(|start| !start.resumes) {
            runs.push(RunRecord::new(start.segment.as_str().into(), start.route.clone(), Object::new(), entry.at));
        }
        let Some(run) = runs.last_mut() else { continue };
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
    runs
}

/// Format 1 had the cause only in the text that the model reads.
fn with_cause(entry: &Entry) -> Option<Arc<Entry>> {
    let message = entry.message()?;
    let result = message.result.as_ref().filter(|result| result.status == CallStatus::Failed)?;
    let text = result.notes.delegation.as_ref().filter(|_| result.cause.is_none()).map(|_| message.text())?;
    let message = Message::clone(message).because(text.strip_prefix(SUBAGENT_FAILED)?);
    Some(Arc::new(Entry { record: Record::Message(Arc::new(message)), ..entry.clone() }))
}
