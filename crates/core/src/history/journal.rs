//! What a workflow's replay is given of the `ctx` calls that it made before.
//!
//! That is all of them, except after a retry: the calls that made the run fail are left out, so that they are made anew.

use std::collections::HashSet;

use super::{
    History,
    entry::{Journaled, Record},
};
use crate::id::Seq;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JournalEntry<'a> {
    pub seq: Seq,
    pub journaled: &'a Journaled,
    /// It followed a failure that is being retried, so the code may not come this way again.
    pub is_optional: bool,
}

impl History {
    /// The current run's journal, in order.
    pub fn journal(&self) -> Vec<JournalEntry<'_>> {
        let (mut journal, mut failed_calls) = (Vec::new(), HashSet::new());
        for entry in self.current_run() {
            match &entry.record {
                Record::Journaled(journaled) => {
                    journal.push(JournalEntry { seq: entry.seq, journaled, is_optional: false });
                }
                Record::Message(message) => {
                    let failed = message.result.iter().filter(|result| !result.status.is_success());
                    failed_calls.extend(failed.map(|result| result.call.as_str()));
                }
                // Only a retry goes on from here.
                Record::SegmentEnded(end) if let Some(failure) = end.outcome.failure() => {
                    forget_errors(&mut journal, &failure.message);
                    forget_calls(&mut journal, &failed_calls);
                }
                _ => {}
            }
        }
        journal
    }
}

/// Leaves out the errors that the code did not get over: those that nothing successful follows, and those that
/// `failure` quotes. Errors inside a step go too, since they count only if the step runs again.
fn forget_errors(journal: &mut Vec<JournalEntry<'_>>, failure: &str) {
    let is_outer_success = |entry: &&JournalEntry<'_>| !entry.journaled.nested && entry.journaled.answer.is_ok();
    let last_success = journal.iter().rfind(is_outer_success).map(|entry| entry.seq).unwrap_or_default();
    let mut has_failed = false;
    journal.retain_mut(|entry| {
        let Journaled { answer, nested, .. } = entry.journaled;
        let is_forgotten =
            answer.as_ref().is_err_and(|error| *nested || entry.seq > last_success || failure.contains(error));
        entry.is_optional |= has_failed;
        has_failed |= is_forgotten && !nested;
        !is_forgotten
    });
}

/// A tool call is journaled twice: its id is the answer to its beginning, and the hash of its end. This leaves out
/// the beginning of each call in `failed` whose end is not in the journal.
fn forget_calls(journal: &mut Vec<JournalEntry<'_>>, failed: &HashSet<&str>) {
    let ended: HashSet<_> = journal.iter().map(|entry| entry.journaled.hash.as_str()).collect();
    journal.retain(|entry| {
        let call = entry.journaled.answer.as_ref().ok().and_then(|answer| answer.as_str());
        call.is_none_or(|call| !failed.contains(call) || ended.contains(call))
    });
}
