//! The horizon: the position before which a summary stands for the history, so that a run need not read it.

use serde::{Deserialize, Serialize};

use super::{change::ThreadChange, item::Item};
use crate::{
    history::{History, Record},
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
        let horizon = Seq(keeps.0 - 1).min(self.thread.run_anchor);
        if horizon > self.thread.horizon {
            let passed = history.until(horizon);
            retired.0.extend(passed.taken_call_ids().cloned());
            let bytes = passed.after(self.thread.horizon).iter().map(|entry| entry.size()).sum();
            self.move_horizon(horizon, bytes, &retired);
        }
    }

    /// Moves the horizon forward, past `bytes` of entries whose calls are among `retired`.
    pub fn move_horizon(&mut self, horizon: Seq, bytes: usize, retired: &RetiredCalls) {
        self.put("", retired);
        self.thread.horizon = horizon;
        self.thread.extent.behind_horizon += bytes;
    }

    /// Discards the summaries that may repeat what was said at `seq`. `history` is the whole of it.
    pub(crate) fn discard_summaries_of(&mut self, seq: Seq, history: &History) {
        for entry in history.after(seq) {
            if matches!(&entry.record, Record::Compacted(compaction) if compaction.keeps > seq) {
                self.replace(entry, Record::Deleted(None));
                self.forget_horizon();
            }
        }
    }

    /// Makes runs read the whole history again, until the next summary.
    pub(super) fn forget_horizon(&mut self) {
        (self.thread.horizon, self.thread.extent.behind_horizon) = (Seq::default(), 0);
    }
}
