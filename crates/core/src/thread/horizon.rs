//! The horizon: the position before which a summary stands for the history, so that a run need not read it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    change::{RowChange, ThreadChange},
    item::Item,
};
use crate::{
    history::{Entry, History, Record},
    id::{CallId, Seq},
};

/// The call ids that lie behind the thread's horizon, and so must not be used again. Under the empty key.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RetiredCalls(pub std::collections::BTreeSet<CallId>);

impl Item for RetiredCalls {
    const KIND: &'static str = "retired_calls";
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
