//! Cuts a history into turns, which is how clients restore a conversation.
//!
//! A turn begins with a user's message, or with a run that has none. So a run is one turn, unless more messages join it.

use std::sync::Arc;

use super::{
    History,
    entry::{Entry, Record, SegmentEnd},
};
use crate::{id::Seq, message::Message, time::Micros};

#[derive(Clone, Copy, Debug)]
pub struct Turn<'a> {
    /// Never empty. They may end with the start of the next run, which comes before that run's messages.
    pub entries: &'a [Arc<Entry>],
    /// Nothing follows it in the history.
    pub is_latest: bool,
}

impl History {
    /// What comes before the first turn's beginning is left out if it is cut off or holds no reply, unless it is all
    /// there is.
    pub fn turns(&self) -> Vec<Turn<'_>> {
        let (mut turns, mut rest) = (Vec::new(), self.entries());
        while !rest.is_empty() {
            let length = (1..rest.len()).find(|at| begins_turn(&rest[*at..])).unwrap_or(rest.len());
            let (entries, is_latest) = (&rest[..length], length == rest.len());
            let has_reply = entries.iter().any(|entry| entry.message().is_some_and(|message| message.reply.is_some()));
            if begins_turn(rest) || is_latest || (has_reply && !self.is_truncated()) {
                turns.push(Turn { entries, is_latest });
            }
            rest = &rest[length..];
        }
        turns
    }

    /// The entry with which the turn of the one at `seq` begins. `None` if that is not here.
    pub fn turn_beginning(&self, seq: Seq) -> Option<&Arc<Entry>> {
        let (entries, at) = (self.entries(), self.count_until(seq));
        (0..at).rfind(|at| begins_turn(&entries[*at..])).map(|at| &entries[at])
    }

    /// What the user and the assistant have said in the current run, since the user last spoke.
    pub fn said_in_turn(&self) -> impl DoubleEndedIterator<Item = &Arc<Entry>> {
        let run = self.current_run();
        let opening = run.iter().rposition(|entry| entry.opens_turn() && entry.visible_message().is_some());
        run[opening.unwrap_or(0)..].iter().filter(|entry| entry.visible_message().is_some())
    }

    /// The history up to the end of the turn of the entry at `seq`, and without the next run's start.
    #[must_use]
    pub fn until_turn_end(&self, seq: Seq) -> Self {
        // A chunk of a graph's log reaches past the messages that the graph writes, so none of those can end it.
        let in_graph =
            self.until(seq).entries().iter().rev().find_map(|entry| Some(entry.segment_start()?.route.is_graph()));
        let is_graphs =
            |entry: &Entry| in_graph == Some(true) && entry.message().is_some_and(|message| message.from_code);
        let next =
            self.after(seq).iter().find(|entry| (entry.opens_turn() && !is_graphs(entry)) || starts_other_turn(entry));
        next.map_or_else(|| self.clone(), |next| self.until(Seq(next.seq.0 - 1)))
    }
}

impl<'a> Turn<'a> {
    /// The user's message that it begins with, if any.
    pub fn opening(&self) -> Option<&'a Message> {
        self.entries.first().filter(|first| first.opens_turn())?.message().map(Arc::as_ref)
    }

    /// The id of its opening message, or else its position.
    pub fn id(&self) -> String {
        self.opening().map_or_else(|| self.entries[0].seq.to_string(), |message| message.id.to_string())
    }

    pub fn started_at(&self) -> Micros {
        self.entries[0].at
    }

    /// The time of its last entry.
    pub fn last_at(&self) -> Micros {
        self.own_entries().next_back().map_or(self.started_at(), |entry| entry.at)
    }

    /// How and when its last segment ended. `None` if that went on into the next turn, or is still going.
    pub fn end(&self) -> Option<(&'a SegmentEnd, Micros)> {
        let bound =
            self.own_entries().rfind(|entry| entry.segment_start().is_some() || entry.segment_end().is_some())?;
        Some((bound.segment_end()?, bound.at))
    }

    /// Without the start of the next run, and without what stands for a rewind.
    pub(crate) fn own_entries(&self) -> impl DoubleEndedIterator<Item = &'a Arc<Entry>> + use<'a> {
        self.entries.iter().filter(|entry| !starts_other_turn(entry) && entry.rewind().is_none())
    }
}

/// Whether a turn begins at the first of `entries`.
fn begins_turn(entries: &[Arc<Entry>]) -> bool {
    let Some((first, rest)) = entries.split_first() else { return false };
    let is_input = |entry: &&Arc<Entry>| match &entry.record {
        Record::Message(message) => entry.lane.is_root() && message.reply.is_none() && message.result.is_none(),
        other => matches!(other, Record::Deleted(None)),
    };
    first.opens_turn()
        || (starts_other_turn(first) && !rest.iter().take_while(is_input).any(|entry| entry.opens_turn()))
}

/// Whether the entry starts a run that does not go on with the turn before it.
fn starts_other_turn(entry: &Entry) -> bool {
    entry.segment_start().is_some_and(|start| !start.resumes && !start.same_turn)
}
