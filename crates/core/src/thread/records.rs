//! Keeps the records of a thread's runs in step with it, and holds the runs that wait for their turn.

use serde::{Deserialize, Serialize};

use super::{
    State, Thread,
    change::{RowChange, ThreadChange},
    input::{QueuedRun, RunInput},
};
use crate::{
    event::Event,
    history::{Entry, Record},
    id::RunId,
    json,
    message::Role,
    run::{Outcome, RunRecord, RunStatus},
};

/// What the head knows of a [`QueuedRun`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueuePlace {
    pub run: RunId,
    /// The run before it is cancelled for its sake.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub preempts: bool,
}

impl Thread {
    pub fn has_queued(&self, id: &RunId) -> bool {
        self.queued_runs.iter().any(|place| place.run == *id)
    }

    /// The latest run that has started, if that is `id`.
    pub fn latest_run(&self, id: &RunId) -> Option<&RunRecord> {
        self.run.as_ref().filter(|run| run.id == *id)
    }

    /// What the head says of its latest run, with how the last segment ended.
    pub(super) fn run_status(&self) -> Option<(RunStatus, Option<&Outcome>)> {
        Some(match &self.state {
            State::Fresh => return None,
            State::Running(segment) if !self.interrupts.is_empty() && !segment.stopping => (RunStatus::Waiting, None),
            State::Running(segment) if segment.sleeps_until.is_some() => (RunStatus::Sleeping, None),
            State::Running(_) => (RunStatus::Running, None),
            State::Settled(_) if self.is_parked() => (RunStatus::Waiting, None),
            State::Settled(outcome) => (RunStatus::at_end(outcome), Some(outcome)),
        })
    }
}

impl RunRecord {
    /// Takes in an entry that the run has stored.
    pub(super) fn note(&mut self, entry: &Entry) {
        self.usage += entry.usage().unwrap_or_default();
        self.entries = Some((self.entries.map_or(entry.seq, |(first, _)| first), entry.seq));
        let is_answer = match &entry.record {
            Record::SegmentEnded(end) => end.output.is_some(),
            Record::Message(message) if entry.lane.is_root() && !self.route.is_function() => {
                let is_own = message.reply.is_some() || message.from_code;
                is_own && message.role == Role::Assistant && !message.silent && message.calls().next().is_none()
            }
            _ => false,
        };
        if is_answer {
            self.answer = Some(entry.seq);
        }
    }
}

impl QueuedRun {
    pub(super) fn record(&self) -> RunRecord {
        let RunInput { id, route, metadata, notes, .. } = &self.input;
        RunRecord {
            notes: notes.clone(),
            ..RunRecord::new(id.clone(), route.clone(), metadata.clone(), self.created_at)
        }
    }
}

impl ThreadChange {
    /// Queues a run behind all that wait.
    pub fn queue_run(&mut self, input: RunInput) {
        self.thread.queued_runs.push(QueuePlace { run: input.id.clone(), preempts: false });
        self.store_queued(input);
    }

    /// Asks the run in flight to stop, and queues this one ahead of all but those that asked the same before it.
    pub fn queue_run_first(&mut self, input: RunInput) {
        self.stop_run();
        let position = self.thread.queued_runs.iter().take_while(|place| place.preempts).count();
        self.thread.queued_runs.insert(position, QueuePlace { run: input.id.clone(), preempts: true });
        self.store_queued(input);
    }

    fn store_queued(&mut self, input: RunInput) {
        let queued = QueuedRun { input, created_at: self.tick() };
        self.put(queued.input.id.as_str(), &queued);
        self.thread.extent.bytes += json::size_of(&queued);
        self.write_record(queued.record());
    }

    /// Cancels a run that has not started. Nothing of its input is kept.
    pub fn cancel_queued_run(&mut self, queued: &QueuedRun) {
        self.unqueue(queued);
        queued.input.messages.iter().for_each(|message| self.delete_files(message));
        let mut record = queued.record();
        record.enter(RunStatus::Cancelled, None, self.tick());
        self.write_record(record);
        self.events.push(Event::Withdrawn(queued.input.id.clone()));
    }

    pub(super) fn unqueue(&mut self, queued: &QueuedRun) {
        let id = &queued.input.id;
        self.thread.extent.bytes = self.thread.extent.bytes.saturating_sub(json::size_of(queued));
        self.thread.queued_runs.retain(|place| place.run != *id);
        self.remove::<QueuedRun>(id.as_str());
    }

    /// Writes the latest run's record if the head now gives it another status. Every rule that may do so ends with this.
    pub(super) fn record_run(&mut self) {
        let Some(((status, outcome), run)) = self.thread.run_status().zip(self.thread.run.as_ref()) else { return };
        // A run that is over can go on, by a retry, but cannot end in another way.
        if run.status != status && !(run.status.is_over() && status.is_over()) {
            let mut run = run.clone();
            run.enter(status, outcome, self.now().max(self.thread.updated_at));
            self.write_record(run.clone());
            self.thread.run = Some(run);
        }
    }

    pub(super) fn write_record(&mut self, record: RunRecord) {
        self.changes.retain(|change| !matches!(change, RowChange::Run(earlier) if earlier.id == record.id));
        self.changes.push(RowChange::Run(Box::new(record)));
    }
}
