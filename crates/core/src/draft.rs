//! One atomic change to a thread.

use std::{sync::Arc, time::Duration};

use crate::{Entry, Event, File, FilePath, History, Item, Lane, Message, Micros, Record, Revision, State, Thread};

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
    /// Writes a file, or removes it.
    File(FilePath, Option<File>),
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

    pub fn write_file(&mut self, path: FilePath, file: Option<File>) {
        self.changes.push(Change::File(path, file));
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

    /// `history`, which ends where this draft began, with what the draft has added.
    pub fn projected(&self, history: &History) -> History {
        let mut history = history.clone();
        self.apply_to(&mut history);
        history
    }

    pub(crate) fn enter(&mut self, state: State) {
        self.thread.state = state;
        self.thread.since = self.tick();
    }

    /// Advances the thread's clock, by at least one unit so that time alone orders its messages.
    fn tick(&mut self) -> Micros {
        self.thread.updated_at = self.now.max(self.thread.updated_at + Duration::from_micros(1));
        self.thread.updated_at
    }
}
