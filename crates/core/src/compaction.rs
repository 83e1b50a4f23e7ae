//! Summaries that stand in for the early part of a conversation. The messages themselves stay as they are.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{CallId, Entry, History, Item, Lane, Record, Role, RowChange, Seq, ThreadChange, Usage};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    /// Whose view it sums up. One side does not see the other's tool calls.
    pub speaker: Role,
    /// The model still gets the lane's messages from here on.
    pub keeps: Seq,
    /// Of all that came before, earlier summaries included.
    pub summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

/// The call ids that lie behind the thread's horizon, and so must not be used again. Under the empty key.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RetiredCalls(pub std::collections::BTreeSet<CallId>);

impl Item for RetiredCalls {
    const KIND: &'static str = "retired_calls";
}

impl History {
    /// The latest one for this lane and speaker.
    pub fn compaction(&self, lane: &Lane, speaker: Role) -> Option<&Compaction> {
        self.entries().iter().rev().filter(|entry| entry.lane.call() == lane.call()).find_map(|entry| {
            match &entry.record {
                Record::Compacted(compaction) if compaction.speaker == speaker => Some(compaction),
                _ => None,
            }
        })
    }
}

impl ThreadChange {
    /// Lets later turns skip what lies before `keeps`. The current turn always stays in sight.
    pub fn advance_horizon(&mut self, keeps: Seq, mut retired: RetiredCalls, history: &History) {
        let first_needed = history.current_run().first().map_or(keeps, |start| keeps.min(start.seq));
        let horizon = Seq(first_needed.0 - 1);
        if horizon > self.thread.horizon {
            retired.0.extend(history.until(horizon).taken_call_ids().cloned());
            self.put("", &retired);
            self.thread.horizon = horizon;
        }
    }

    /// Discards the summaries that may repeat what was said at `seq`. `history` is the whole of it.
    pub(crate) fn discard_summaries_of(&mut self, seq: Seq, history: &History) {
        for entry in history.after(seq) {
            if matches!(&entry.record, Record::Compacted(compaction) if compaction.keeps > seq) {
                let erased = Entry { record: Record::Deleted(None), ..Entry::clone(entry) };
                self.changes.push(RowChange::Replace(Arc::new(erased)));
                self.thread.horizon = Seq::default();
            }
        }
    }
}
