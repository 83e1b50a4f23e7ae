//! A thread's history: entries under a sequence number. Every view of a thread is a projection of these.

mod call_index;
mod carried;
mod chunk;
mod entry;
mod journal;
mod sides;
mod step;
mod turns;

use std::sync::Arc;

pub(crate) use self::chunk::DICTIONARY_BYTES;
pub use self::{
    call_index::{CallIndex, CallState},
    carried::Carried,
    chunk::{Chunk, DamagedLog},
    entry::{Compaction, Entry, FailedAttempt, Journaled, Record, Rewind, SegmentEnd, SegmentStart, Spent, TimedStep},
    journal::JournalEntry,
    sides::{NextMove, Player, Sides},
    step::{OpenCall, Step},
    turns::Turn,
};
use crate::{
    id::{CallId, MessageId, SegmentId, Seq},
    message::{Lane, Message, Role, Todo},
};

/// Entries in order, with no gap but what a [`Rewind`] stands for. They may begin at the thread's horizon. Cloning shares them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    entries: Arc<Vec<Arc<Entry>>>,
}

impl History {
    pub fn entries(&self) -> &[Arc<Entry>] {
        &self.entries
    }

    /// The end of what lies before the first entry here. The default if nothing does.
    pub fn start(&self) -> Seq {
        self.entries.first().map(|first| Seq(first.first_seq().0 - 1)).unwrap_or_default()
    }

    /// The position of the last entry here. The default if there is none.
    pub fn end(&self) -> Seq {
        self.entries.last().map(|last| last.seq).unwrap_or_default()
    }

    /// The entry with which a segment starts.
    pub fn start_of(&self, segment: &SegmentId) -> Option<&Arc<Entry>> {
        self.entries.iter().rfind(|entry| entry.segment_start().is_some_and(|start| start.segment == *segment))
    }

    /// Whether the thread has entries before the first one here.
    pub fn is_truncated(&self) -> bool {
        self.start() != Seq::default()
    }

    pub fn get(&self, seq: Seq) -> Option<&Arc<Entry>> {
        self.entries.get(self.count_until(seq).checked_sub(1)?).filter(|entry| entry.seq == seq)
    }

    /// The entry of the message `id`.
    pub fn find(&self, id: &MessageId) -> Option<&Arc<Entry>> {
        self.entries.iter().rfind(|entry| entry.message().is_some_and(|message| message.id == *id))
    }

    /// Whether the entry at `seq` is a message, and so has not been deleted.
    pub fn has_message_at(&self, seq: Seq) -> bool {
        self.get(seq).is_some_and(|entry| entry.message().is_some())
    }

    /// The entries that follow `seq`.
    pub fn after(&self, seq: Seq) -> &[Arc<Entry>] {
        &self.entries[self.count_until(seq)..]
    }

    /// The history as it stood when `seq` was its end: a checkpoint.
    #[must_use]
    pub fn until(&self, seq: Seq) -> Self {
        self.entries[..self.count_until(seq)].iter().cloned().collect()
    }

    pub fn in_lane<'a>(&'a self, lane: &'a Lane) -> impl DoubleEndedIterator<Item = &'a Arc<Entry>> + Clone {
        self.entries.iter().filter(|entry| entry.lane.call() == lane.call())
    }

    /// The messages of one lane that are part of its conversation.
    pub fn messages<'a>(&'a self, lane: &'a Lane) -> impl DoubleEndedIterator<Item = &'a Arc<Message>> + Clone {
        self.in_lane(lane).filter_map(|entry| entry.message()).filter(|message| !message.is_fragment())
    }

    /// The ids of all calls, in every lane.
    pub fn call_ids(&self) -> impl Iterator<Item = &CallId> {
        self.entries.iter().filter_map(|entry| entry.message()).flat_map(|message| message.calls()).map(|call| &call.id)
    }

    /// Those, and the ids that entries still mention after their call was deleted.
    pub fn taken_call_ids(&self) -> impl Iterator<Item = &CallId> {
        self.entries.iter().flat_map(|entry| entry.call_ids())
    }

    pub(crate) fn push(&mut self, entry: Arc<Entry>) {
        Arc::make_mut(&mut self.entries).push(entry);
    }

    /// Removes the entries from `seq` on.
    pub(crate) fn cut(&mut self, seq: Seq) {
        Arc::make_mut(&mut self.entries).retain(|entry| entry.seq < seq);
    }

    /// Puts `entry` in the place of the one at its position, if that is here.
    pub(crate) fn replace(&mut self, entry: Arc<Entry>) {
        if let Ok(index) = self.entries.binary_search_by_key(&entry.seq, |entry| entry.seq) {
            Arc::make_mut(&mut self.entries)[index] = entry;
        }
    }

    /// The latest summary for this lane and speaker.
    pub fn compaction(&self, lane: &Lane, speaker: Role) -> Option<&Compaction> {
        self.entries().iter().rev().filter(|entry| entry.lane.call() == lane.call()).find_map(|entry| {
            match &entry.record {
                Record::Compacted(compaction) if compaction.speaker == speaker => Some(compaction),
                _ => None,
            }
        })
    }

    /// The plan that a lane wrote last.
    pub fn plan<'a>(&'a self, lane: &'a Lane) -> Option<&'a [Todo]> {
        self.messages(lane).rev().find_map(|message| message.result.as_ref()?.notes.plan.as_deref())
    }

    fn count_until(&self, seq: Seq) -> usize {
        self.entries.partition_point(|entry| entry.seq <= seq)
    }
}

impl FromIterator<Arc<Entry>> for History {
    fn from_iter<I: IntoIterator<Item = Arc<Entry>>>(entries: I) -> Self {
        Self { entries: Arc::new(entries.into_iter().collect()) }
    }
}
