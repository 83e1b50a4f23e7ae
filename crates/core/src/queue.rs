//! Messages that wait for a busy thread, and messages that are taken back.
//!
//! A waiting message is an entry whose position lies beyond any history. So it is listed, counted and paged with the
//! others, and sorts last, with no second table to keep in step.

use std::{collections::HashSet, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{
    Entry, Event, History, Lane, Message, MessageId, Outcome, Preview, Record, RowChange, Seq, State, ThreadChange,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MessageQueue {
    #[serde(rename = "waiting")]
    pub queued: usize,
    /// How many positions have been handed out since it was last empty.
    used: i64,
}

impl Seq {
    /// Waiting messages lie after this.
    pub const QUEUE: Self = Self(1 << 62);
}

impl Entry {
    pub fn is_queued(&self) -> bool {
        self.seq > Seq::QUEUE
    }
}

impl ThreadChange {
    pub fn enqueue(&mut self, message: Arc<Message>) -> Arc<Entry> {
        let queue = &mut self.thread.queue;
        (queue.queued, queue.used) = (queue.queued + 1, queue.used + 1);
        let seq = Seq(Seq::QUEUE.0 + queue.used);
        let at = self.tick();
        self.store(Entry { seq, at, lane: Lane::ROOT, record: Record::Message(message) })
    }

    /// Moves all the waiting messages into the history, where each gets its final time.
    pub fn join(&mut self, queued: &[Arc<Entry>]) {
        for entry in queued {
            self.changes.push(RowChange::Remove(entry.seq));
            entry.message().into_iter().for_each(|message| _ = self.say(&Lane::ROOT, message.clone()));
        }
        self.thread.queue = MessageQueue::default();
    }

    pub fn delete_queued(&mut self, entry: &Entry) {
        self.thread.queue.queued = self.thread.queue.queued.saturating_sub(1);
        self.changes.push(RowChange::Remove(entry.seq));
        self.delete_files(entry);
    }

    /// Deletes a message with the results of its calls and all that its subagents said. False if there is none such.
    /// `history` is the whole of it.
    pub fn delete_message(&mut self, id: &MessageId, history: &History) -> bool {
        let (mut calls, mut found) = (HashSet::new(), false);
        for entry in history.entries() {
            let Some(message) = entry.message() else { continue };
            let answered = message.result.as_ref().map(|result| &result.call);
            if message.id == *id || answered.into_iter().chain(entry.lane.call()).any(|call| calls.contains(call)) {
                if !std::mem::replace(&mut found, true) {
                    self.discard_summaries_of(entry.seq, history);
                }
                calls.extend(message.calls().map(|call| &call.id));
                self.changes.push(RowChange::Replace(Arc::new(Entry {
                    record: Record::Deleted(answered.cloned()),
                    ..Entry::clone(entry)
                })));
                self.delete_files(entry);
            }
        }
        self.renew_previews(history);
        self.thread.interrupts.retain(|interrupt| !calls.contains(&interrupt.call));
        self.keep_client_calls(|call| !calls.contains(call));
        if self.thread.interrupts.is_empty() && matches!(self.thread.state, State::Settled(Outcome::Parked(_))) {
            self.give_up_on_client(history);
            self.close_calls(&Outcome::Cancelled, history);
            self.enter(State::Settled(Outcome::Completed));
        }
        found
    }

    /// Puts `message` in the place of the one in `entry`.
    pub fn update_message(&mut self, entry: &Entry, message: Message, history: &History) -> Arc<Entry> {
        let updated = Arc::new(Entry { record: Record::Message(Arc::new(message)), ..entry.clone() });
        self.changes.push(RowChange::Replace(updated.clone()));
        self.events.push(Event::Updated(updated.clone()));
        self.renew_previews(history);
        updated
    }

    fn renew_previews(&mut self, history: &History) {
        let history = self.projected(history);
        let previews = history.entries().iter().filter_map(|entry| Preview::of(entry));
        (self.thread.opening, self.thread.preview) = (previews.clone().next(), previews.clone().next_back());
    }

    fn delete_files(&mut self, entry: &Entry) {
        let Some(message) = entry.message() else { return };
        let copy = message.result.iter().flat_map(|result| &result.notes.file);
        for path in message.attachments.iter().map(|attachment| &attachment.path).chain(copy) {
            self.write_file(path.clone(), None);
        }
    }
}
