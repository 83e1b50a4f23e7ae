//! One atomic change to a thread, and the rules by which a run begins, changes hands and ends.

use std::{sync::Arc, time::Duration};

use serde_json::Value;

use crate::{
    CallStatus, Cause, Entry, Event, History, Item, Lane, Lease, Message, Micros, OpenCall, Outcome, Record, ReplicaId,
    Revision, RouteKey, Run, RunEnd, RunId, RunStart, State, Thread,
};

/// The result of a call that started and was not seen to end.
pub const OUTCOME_UNKNOWN: &str = "Error: interrupted, outcome unknown. The call may or may not have had its effect.";

/// A change in the making. The store applies it only if the thread is still at the revision it was drafted from, so
/// whatever its author checked still holds when it commits.
#[derive(Debug)]
pub struct Draft {
    /// The head as it will be.
    pub thread: Thread,
    /// The revision that the store must find, or `None` if it must find no thread.
    pub base: Option<Revision>,
    pub changes: Vec<Change>,
    /// What viewers are told once the change is on disk.
    pub events: Vec<Event>,
    now: Micros,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Append(Arc<Entry>),
    /// Sets an [`Item`], given as JSON, or removes it.
    Item {
        shelf: &'static str,
        key: String,
        value: Option<String>,
    },
    /// Removes the thread and all that it holds.
    Purge,
}

impl Draft {
    pub fn create(thread: Thread) -> Self {
        Self { base: None, now: thread.created_at, thread, changes: Vec::new(), events: Vec::new() }
    }

    pub fn change(mut thread: Thread, now: Micros) -> Self {
        let base = std::mem::replace(&mut thread.revision, Revision::generate());
        Self { base: Some(base), now, thread, changes: Vec::new(), events: Vec::new() }
    }

    pub fn now(&self) -> Micros {
        self.now
    }

    pub fn append(&mut self, lane: &Lane, record: Record) -> Arc<Entry> {
        self.thread.last_seq = self.thread.last_seq.next();
        let entry = Arc::new(Entry { seq: self.thread.last_seq, at: self.tick(), lane: lane.clone(), record });
        self.changes.push(Change::Append(entry.clone()));
        self.events.push(Event::Stored(entry.clone()));
        entry
    }

    pub fn say(&mut self, lane: &Lane, message: impl Into<Arc<Message>>) -> Arc<Entry> {
        let message = message.into();
        if let Some(run) = self.thread.run_mut()
            && (message.reply.is_some() || message.result.is_some())
        {
            run.losses = 0;
        }
        self.append(lane, Record::Message(message))
    }

    pub fn put<I: Item>(&mut self, key: impl Into<String>, item: &I) {
        let value = serde_json::to_string(item).expect("items have only text keys, so they are always JSON");
        self.changes.push(Change::Item { shelf: I::SHELF, key: key.into(), value: Some(value) });
    }

    pub fn remove<I: Item>(&mut self, key: impl Into<String>) {
        self.changes.push(Change::Item { shelf: I::SHELF, key: key.into(), value: None });
    }

    pub fn purge(&mut self) {
        self.changes.push(Change::Purge);
    }

    pub fn purges(&self) -> bool {
        self.changes.contains(&Change::Purge)
    }

    /// Brings a history that ends where this draft began up to date with it.
    pub fn apply_to(&self, history: &mut History) {
        history.extend(self.changes.iter().filter_map(|change| match change {
            Change::Append(entry) => Some(entry.clone()),
            _ => None,
        }));
    }

    /// Starts a run, held by `replica`, on a thread that has none.
    pub fn begin_run(&mut self, route: RouteKey, input: Option<Value>, replica: &ReplicaId) -> Run {
        debug_assert!(self.thread.run().is_none(), "a thread has one run at a time");
        let run = Run {
            id: RunId::generate(),
            route: route.clone(),
            anchor: self.thread.last_seq,
            lease: Some(Lease::new(replica)),
            losses: 0,
            stopping: false,
        };
        self.thread.route = Some(route.clone());
        self.enter(State::Running(run.clone()));
        self.append(&Lane::ROOT, Record::RunStarted(RunStart { run: run.id.clone(), route, input }));
        run
    }

    /// Asks the run to stop. Its holder, or whoever claims it next, settles it.
    pub fn stop_run(&mut self) {
        if let Some(run) = self.thread.run_mut() {
            run.stopping = true;
        }
    }

    /// Gives the run up in good order, for another server to claim.
    pub fn release_run(&mut self) {
        if let Some(run) = self.thread.run_mut() {
            run.lease = None;
        }
    }

    /// Takes over a run that nobody is working on, or fails it if it has been lost too often.
    pub fn claim_run(&mut self, replica: &ReplicaId, history: &History) {
        let Some(run) = self.thread.run_mut() else { return };
        if run.lease.replace(Lease::new(replica)).is_some() {
            run.losses += 1;
        }
        if run.losses >= Run::MAX_LOSSES && !run.stopping {
            let message = format!("The run lost its server {} times in a row without making progress", run.losses);
            self.settle_run(Outcome::failed(Cause::Lost, message), history);
        }
    }

    /// Ends the run. Each call that is still open gets a result, so the thread can take its next message.
    /// `history` ends where this draft began.
    pub fn settle_run(&mut self, outcome: Outcome, history: &History) {
        let Some(run) = self.thread.run().map(|run| run.id.clone()) else { return };
        for open in self.projected(history).open_calls() {
            self.say(&open.lane, closing_result(&open, &outcome));
        }
        let end = RunEnd { run, outcome: outcome.clone() };
        self.append(&Lane::ROOT, Record::RunEnded(end.clone()));
        self.enter(State::Settled(outcome));
        self.events.push(Event::Settled(end, self.projected(history)));
    }

    fn projected(&self, history: &History) -> History {
        let mut history = history.clone();
        self.apply_to(&mut history);
        history
    }

    fn enter(&mut self, state: State) {
        self.thread.state = state;
        self.thread.since = self.tick();
    }

    /// Advances the thread's clock, by at least one unit so that time alone orders its messages.
    fn tick(&mut self) -> Micros {
        self.thread.updated_at = self.now.max(self.thread.updated_at + Duration::from_micros(1));
        self.thread.updated_at
    }
}

fn closing_result(open: &OpenCall, outcome: &Outcome) -> Message {
    let (status, text) = match (open.started.is_some(), outcome) {
        (true, Outcome::Cancelled) => {
            (CallStatus::Failed, "Error: the call was cancelled while it ran. It may have had some of its effect.")
        }
        (true, _) => (CallStatus::Unknown, OUTCOME_UNKNOWN),
        (false, Outcome::Cancelled) => (CallStatus::Failed, "Error: the call was cancelled before it started."),
        (false, _) => (CallStatus::Failed, "Error: the run ended before this call started."),
    };
    Message::result_of(&open.call, status, text).started(open.started)
}
