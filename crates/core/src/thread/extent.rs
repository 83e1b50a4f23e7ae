//! How much a thread holds. The head keeps count, so that nothing has to be read to know it.

use serde::{Deserialize, Serialize};

use super::Thread;
use crate::{history::Entry, id::Seq};

/// Sizes are in bytes of stored entries. Files do not count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extent {
    /// The history, and the messages and runs that are queued.
    pub bytes: usize,
    /// The part of that which follows the latest run's anchor.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub of_run: usize,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub(super) behind_horizon: usize,
    /// For each depth of subagents, how many messages are shown and how many are silent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<[usize; 2]>,
}

impl Extent {
    /// What a run must read to ask its model.
    pub fn after_horizon(&self) -> usize {
        self.bytes.saturating_sub(self.behind_horizon)
    }

    /// How many messages a listing has on all its pages.
    pub fn messages(&self, max_depth: u32, include_silent: bool) -> usize {
        let within = self.messages.iter().zip(0..=max_depth);
        within.map(|([shown, silent], _)| shown + if include_silent { *silent } else { 0 }).sum()
    }
}

impl Thread {
    pub(super) fn count_in(&mut self, entry: &Entry) {
        self.recount(entry, usize::saturating_add);
    }

    pub(super) fn count_out(&mut self, entry: &Entry) {
        self.recount(entry, usize::saturating_sub);
    }

    fn recount(&mut self, entry: &Entry, change: fn(usize, usize) -> usize) {
        let (extent, size) = (&mut self.extent, entry.size());
        extent.bytes = change(extent.bytes, size);
        if entry.seq <= self.horizon {
            extent.behind_horizon = change(extent.behind_horizon, size);
        }
        if entry.seq > self.run_anchor && !entry.is_queued() {
            extent.of_run = change(extent.of_run, size);
        }
        if let Some(message) = entry.message() {
            let depth = entry.lane.depth() as usize;
            extent.messages.resize(extent.messages.len().max(depth + 1), [0; 2]);
            let count = &mut extent.messages[depth][usize::from(message.silent)];
            *count = change(*count, 1);
        }
    }

    /// How many entries the latest run has stored.
    pub fn entries_of_run(&self) -> u32 {
        u32::try_from(self.last_seq.0 - self.run_anchor.0).unwrap_or(u32::MAX)
    }

    /// Notes that a run begins after the entry at `anchor`.
    pub(super) fn anchor_run(&mut self, anchor: Seq) {
        (self.run_anchor, self.extent.of_run) = (anchor, 0);
    }
}
