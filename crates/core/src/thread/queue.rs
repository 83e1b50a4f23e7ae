//! Messages that wait for a busy thread.
//!
//! A queued message is an entry whose position lies beyond any history. So it is listed, counted and paged with the
//! others, and sorts last, with no second table to keep in step.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::change::{RowChange, ThreadChange};
use crate::{
    history::{Entry, Record},
    id::Seq,
    message::{Lane, Message},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MessageQueue {
    #[serde(rename = "waiting")]
    pub queued: usize,
    /// How many positions have been handed out since it was last empty.
    used: i64,
}

impl ThreadChange {
    pub fn enqueue(&mut self, message: Arc<Message>) -> Arc<Entry> {
        let queue = &mut self.thread.queue;
        (queue.queued, queue.used) = (queue.queued + 1, queue.used + 1);
        let seq = Seq(Seq::QUEUE.0 + queue.used);
        let at = self.tick();
        self.store(Entry { seq, at, lane: Lane::ROOT, record: Record::Message(message) })
    }

    /// Moves all the queued messages into the history, where each gets its final time.
    pub fn join(&mut self, queued: &[Arc<Entry>]) {
        for entry in queued {
            self.remove_queued(entry);
            entry.message().into_iter().for_each(|message| _ = self.say(&Lane::ROOT, message.clone()));
        }
        self.thread.queue = MessageQueue::default();
    }

    pub fn delete_queued(&mut self, entry: &Entry) {
        self.thread.queue.queued = self.thread.queue.queued.saturating_sub(1);
        self.remove_queued(entry);
        entry.message().into_iter().for_each(|message| self.delete_files(message));
        self.announce_deletion([entry]);
    }

    fn remove_queued(&mut self, entry: &Entry) {
        self.thread.count_out(entry);
        self.changes.push(RowChange::Remove(entry.seq));
    }
}
