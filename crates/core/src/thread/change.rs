//! One atomic change to a thread.

use std::{sync::Arc, time::Duration};

use super::{
    Preview, State, Thread,
    decisions::DecisionRecord,
    horizon::RetiredCalls,
    input::Requester,
    item::{Item, Metadata, StoredValue, ThreadEnv},
    shared_state::SharedState,
};
use crate::{
    event::Event,
    file::{File, FilePath},
    history::{Entry, History, Journaled, Record},
    id::{CallId, MessageId, Revision, Seq, TenantId, ThreadId},
    message::{CallStatus, Feedback, Lane, Message},
    run::RunRecord,
    time::Micros,
};

/// A change in the making. The store applies it only if the thread is still at the revision it was made from, so
/// whatever its author checked still holds when it commits.
#[derive(Debug)]
pub struct ThreadChange {
    /// The head as it will be.
    pub thread: Thread,
    /// The revision that the store must find, or `None` if it must find no thread.
    pub base: Option<Revision>,
    pub changes: Vec<RowChange>,
    /// What viewers are told once the change is on disk.
    pub events: Vec<Event>,
    now: Micros,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RowChange {
    Append(Arc<Entry>),
    /// Overwrites the entry at the same position.
    Replace(Arc<Entry>),
    /// Removes a waiting entry. Those of the history keep their place.
    Remove(Seq),
    /// Removes the entries of the history from this position on.
    Cut(Seq),
    /// Copies in another thread's files, and its items of the [kinds that a fork keeps](Self::COPIED_KINDS).
    Copy(ThreadId),
    /// Writes a decision's record, in the place of any for its interrupt.
    Decision(Box<DecisionRecord>),
    /// Notes what came of a call in the records of this thread's decisions about it.
    CallOutcome(CallId, CallStatus),
    /// Lists a message's feedback, in the place of any that it had. That goes with the thread, and not with the message.
    Feedback(MessageId, Box<Feedback>),
    /// Sets an [`Item`], given as JSON, or removes it.
    Item {
        shelf: &'static str,
        key: String,
        value: Option<String>,
    },
    /// Writes a run's record, in the place of any with its id.
    Run(Box<RunRecord>),
    /// Writes a file, or removes it.
    File(FilePath, Option<File>),
    /// Files the thread and its runs under the tenant that its owner now has.
    Tenant,
    /// Removes the thread and all that it holds.
    Purge,
}

impl RowChange {
    pub const COPIED_KINDS: [&str; 5] =
        [StoredValue::KIND, SharedState::KIND, ThreadEnv::KIND, Metadata::KIND, RetiredCalls::KIND];
}

impl ThreadChange {
    pub fn create(thread: Thread) -> Self {
        Self { base: None, now: thread.created_at, thread, changes: Vec::new(), events: Vec::new() }
    }

    pub fn update(mut thread: Thread, now: Micros) -> Self {
        let base = std::mem::replace(&mut thread.revision, Revision::generate());
        Self { base: Some(base), now, thread, changes: Vec::new(), events: Vec::new() }
    }

    /// Keeps the owner's roles and context as they were when the owner last asked for work, since runs act with them.
    pub fn note_requester(&mut self, Requester { user, context }: &Requester) {
        if user.is(&self.thread.owner) {
            (self.thread.owner, self.thread.context) = (user.clone(), context.clone());
        }
    }

    pub fn move_to(&mut self, tenant: TenantId) {
        self.thread.owner.tenant = Some(tenant);
        self.changes.push(RowChange::Tenant);
    }

    pub fn now(&self) -> Micros {
        self.now
    }

    pub fn append(&mut self, lane: &Lane, record: Record) -> Arc<Entry> {
        self.thread.last_seq = self.thread.last_seq.next();
        let entry = Entry { seq: self.thread.last_seq, at: self.tick(), lane: lane.clone(), record };
        self.thread.preview = Preview::of(&entry).or(self.thread.preview.take());
        self.thread.opening = self.thread.opening.take().or_else(|| self.thread.preview.clone());
        self.thread.count_usage(entry.usage().unwrap_or_default());
        self.thread.run.iter_mut().filter(|run| !run.status.is_over()).for_each(|run| run.note(&entry));
        self.store(entry)
    }

    pub(crate) fn store(&mut self, entry: Entry) -> Arc<Entry> {
        let entry = Arc::new(entry);
        self.thread.count_in(&entry);
        self.changes.push(RowChange::Append(entry.clone()));
        self.events.push(Event::Stored(entry.clone()));
        entry
    }

    /// Puts `record` in the place of a stored entry's.
    pub(super) fn replace(&mut self, old: &Entry, record: Record) -> Arc<Entry> {
        let new = Arc::new(Entry { seq: old.seq, at: old.at, lane: old.lane.clone(), record });
        self.thread.count_out(old);
        self.thread.count_in(&new);
        self.changes.push(RowChange::Replace(new.clone()));
        new
    }

    pub fn say(&mut self, lane: &Lane, message: impl Into<Arc<Message>>) -> Arc<Entry> {
        let message = message.into();
        if message.reply.is_some() || message.result.is_some() {
            self.note_progress();
        }
        if let Some(result) = &message.result {
            if !result.notes.decisions.is_empty() {
                self.changes.push(RowChange::CallOutcome(result.call.clone(), result.status));
            }
            self.forget_interrupts_about(&result.call);
        }
        self.append(lane, Record::Message(message))
    }

    /// A call can go ahead, or fail, without the answer that it waited for, if the app has changed meanwhile.
    pub fn forget_interrupts_about(&mut self, call: &CallId) {
        if self.thread.segment().is_some() && self.thread.interrupts.iter().any(|interrupt| interrupt.call == *call) {
            self.thread.interrupts.retain(|interrupt| interrupt.call != *call);
            self.record_run();
        }
    }

    /// Makes the runner look at what this change has stored so far.
    pub(super) fn tell_runner(&mut self) {
        let news = self.thread.last_seq;
        if let Some(segment) = self.thread.segment_mut() {
            segment.news = news;
        }
    }

    /// Notes that the run's holder is about to give a handler the message in `entry`.
    pub fn note_handled(&mut self, entry: &Entry) {
        self.note_progress();
        if let Some(segment) = self.thread.segment_mut() {
            segment.handling = segment.lease.as_ref().map(|lease| lease.fence.clone());
        }
        self.append(&Lane::ROOT, Record::Handled(entry.seq));
    }

    pub fn note_handler_returned(&mut self) {
        if let Some(segment) = self.thread.segment_mut() {
            segment.handling = None;
        }
    }

    pub fn note_handler_cut_off(&mut self) {
        if let Some(segment) = self.thread.segment_mut() {
            (segment.handling, segment.cut_off) = (None, true);
        }
    }

    pub fn note_journaled(&mut self, lane: &Lane, journaled: Journaled) {
        self.note_progress();
        self.append(lane, Record::Journaled(journaled));
    }

    /// The run has got further, so its earlier losses no longer count.
    pub fn note_progress(&mut self) {
        if let Some(segment) = self.thread.segment_mut() {
            segment.losses = 0;
        }
    }

    pub fn put<I: Item>(&mut self, key: impl Into<String>, item: &I) {
        let value = serde_json::to_string(item).expect("items have only text keys, so they are always JSON");
        self.changes.push(RowChange::Item { shelf: I::KIND, key: key.into(), value: Some(value) });
    }

    pub fn remove<I: Item>(&mut self, key: impl Into<String>) {
        self.changes.push(RowChange::Item { shelf: I::KIND, key: key.into(), value: None });
    }

    pub fn write_file(&mut self, path: FilePath, file: Option<File>) {
        if !self.changes.iter().any(|change| matches!(change, RowChange::File(..))) {
            self.thread.files_version += 1;
        }
        self.changes.push(RowChange::File(path, file));
    }

    /// The files that it writes, with their sizes. `None` if it writes none, or also removes one.
    pub fn written_files(&self) -> Option<Vec<(FilePath, u64)>> {
        let written = self.changes.iter().filter_map(|change| match change {
            RowChange::File(path, file) => Some(file.as_ref().map(|file| (path.clone(), file.bytes.len() as u64))),
            _ => None,
        });
        written.collect::<Option<Vec<_>>>().filter(|written| !written.is_empty())
    }

    pub fn purge(&mut self) {
        self.changes.push(RowChange::Purge);
    }

    pub fn purges(&self) -> bool {
        self.changes.contains(&RowChange::Purge)
    }

    /// Brings a history that ends where this change began up to date with it.
    pub fn apply_to(&self, history: &mut History) {
        for change in &self.changes {
            match change {
                RowChange::Append(entry) if !entry.is_queued() => history.push(entry.clone()),
                RowChange::Replace(entry) => history.replace(entry.clone()),
                RowChange::Cut(seq) => history.cut(*seq),
                _ => {}
            }
        }
    }

    /// `history`, which ends where this change began, with what the change has added.
    pub fn projected(&self, history: &History) -> History {
        let mut history = history.clone();
        self.apply_to(&mut history);
        history
    }

    pub(crate) fn enter(&mut self, state: State) {
        self.thread.state = state;
        self.thread.since = self.tick();
        self.events.push(Event::Status(self.thread.status()));
    }

    /// Advances the thread's clock, by at least one unit so that time alone orders its messages.
    pub(crate) fn tick(&mut self) -> Micros {
        self.thread.updated_at = self.now.max(self.thread.updated_at + Duration::from_micros(1));
        self.thread.updated_at
    }
}
