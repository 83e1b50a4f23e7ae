//! The runs that a workflow starts, each in a child thread, and how the workflow hears of their ends.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{State, change::ThreadChange, item::Item};
use crate::{history::Record, id::RunId, message::Lane};

/// What a child thread knows of the workflow that made it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChildRun {
    /// The run that the thread was made for.
    pub id: RunId,
    /// The run of the parent's that started it.
    pub started_by: RunId,
}

/// The run that a workflow has started under a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyedRun(pub RunId);

impl Item for KeyedRun {
    const KIND: &'static str = "keyed_run";
}

impl ChildRun {
    pub const MAX_NESTING: u8 = 8;
    /// A workflow that must be replayed to hear of an end waits this long for each of its entries. More ends gather
    /// meanwhile, so that its replays do not come to the square of its children.
    const GATHERING: Duration = Duration::from_millis(1);
}

impl ThreadChange {
    /// Lets this thread's workflow know that `run`, which it may be waiting for, is over.
    pub fn note_child_ended(&mut self, run: &RunId) {
        let is_workflow = self.thread.route.as_ref().is_some_and(|route| route.is_workflow());
        if !is_workflow || (self.thread.lease().is_none() && !self.thread.awaits_children) {
            return;
        }
        if self.thread.runners_lease().is_some() {
            self.append(&Lane::ROOT, Record::ChildEnded(run.clone()));
            self.tell_runner();
        }
        let soon = self.now() + ChildRun::GATHERING.saturating_mul(self.thread.entries_of_run());
        match &mut self.thread.state {
            State::Running(segment) => segment.sleeps_until = segment.sleeps_until.map(|until| until.min(soon)),
            State::Settled(_) => self.thread.resumes_at = Some(self.thread.resumes_at.map_or(soon, |at| at.min(soon))),
            State::Fresh => {}
        }
    }
}
