//! What a workflow's replay is given of the `ctx` calls that it made before.
//!
//! That is all of them, except after a retry: the calls that made the run fail are left out, so that they are made anew.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use super::{
    History,
    entry::{Entry, Journaled, Record},
};
use crate::{id::Seq, message::CallStatus, run::Cause, time::Micros};

const SLEEP: &str = "sleep";
const SLEEP_ENDED: &str = "sleep ended";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JournalEntry<'a> {
    pub seq: Seq,
    pub journaled: &'a Journaled,
    /// It followed a failure that is being retried, or changed code made it, so the code may not come this way again.
    pub is_optional: bool,
}

impl History {
    /// The current run's journal, in order.
    pub fn journal(&self) -> Vec<JournalEntry<'_>> {
        let (mut journal, mut failed_calls) = (Vec::new(), HashSet::new());
        let mut before_segment = 0;
        for entry in self.current_run() {
            match &entry.record {
                Record::Journaled(journaled) => {
                    journal.push(JournalEntry { seq: entry.seq, journaled, is_optional: false });
                }
                Record::Message(message) => {
                    let failed = message.result.iter().filter(|result| !result.status.is_success());
                    failed_calls.extend(failed.map(|result| result.call.as_str()));
                }
                Record::Deleted(Some(call)) => _ = failed_calls.insert(call.as_str()),
                Record::SegmentStarted(_) => before_segment = journal.len(),
                // Only a retry goes on from here.
                Record::SegmentEnded(end) if end.outcome.failed_by(Cause::WorkflowChanged) => {
                    journal[before_segment..].iter_mut().for_each(|entry| entry.is_optional = true);
                }
                Record::SegmentEnded(end) if let Some(failure) = end.outcome.failure() => {
                    forget_errors(&mut journal, &failure.message);
                    forget_calls(&mut journal, &failed_calls);
                }
                _ => {}
            }
        }
        journal
    }

    /// The results of the subagents that the run's failure cut off, or that a failed workflow called and did not get
    /// over. Without its result such a call is open again, so that a retry goes on with its conversation and repeats none
    /// of its calls.
    ///
    /// A workflow whose code had changed uses nothing up, so all that its failure closed is open again too.
    pub(crate) fn results_to_reopen(&self) -> impl Iterator<Item = &Arc<Entry>> {
        let ended: HashSet<_> = self.journal().into_iter().map(|entry| entry.journaled.hash.as_str()).collect();
        let closed_from = self.closed_by_change().unwrap_or(Seq::MAX);
        self.current_run().iter().filter(move |entry| {
            let Some(result) = entry.message().and_then(|message| message.result.as_ref()) else { return false };

            match &result.notes.delegation {
                _ if entry.seq >= closed_from => true,
                Some(_) if entry.lane.is_workflows() => {
                    !result.status.is_success() && !ended.contains(result.call.as_str())
                }
                Some(_) => result.status == CallStatus::Unknown,
                None => false,
            }
        })
    }

    /// Where the results begin with which the run's calls were closed, if it failed because its workflow had changed.
    fn closed_by_change(&self) -> Option<Seq> {
        let mut from_end = self.current_run().iter().rev().skip_while(|entry| entry.segment_end().is_none());
        from_end.next()?.segment_end().filter(|end| end.outcome.failed_by(Cause::WorkflowChanged))?;
        let is_closing = |entry: &&Arc<Entry>| {
            let result = entry.message().and_then(|message| message.result.as_ref());
            result.is_some_and(|result| result.status == CallStatus::Unknown || result.notes.started_at.is_none())
        };
        from_end.take_while(is_closing).last().map(|entry| entry.seq)
    }
}

/// Leaves out the errors that the code did not get over: those after which it did nothing but fail or sleep, and its
/// last error if `failure` quotes that. What a forgotten step did is judged in the same way, by the step's error.
///
/// Any other error stays, since the code has acted on it, and would otherwise take a second branch after the first.
fn forget_errors(journal: &mut Vec<JournalEntry<'_>>, failure: &str) {
    let (mut is_blamed, mut blamed) = (true, BTreeSet::new());
    // The step whose last error is yet to be met, with the error that it ended in.
    let mut ended = Some(("", failure));
    for JournalEntry { seq, journaled, .. } in journal.iter().rev() {
        let Err(error) = &journaled.answer else {
            is_blamed &= journaled.is_sleep() || journaled.name == Journaled::VERSION;
            continue;
        };
        let is_last = ended.take_if(|(step, _)| journaled.name.starts_with(*step));
        is_blamed |= is_last.is_some_and(|(_, failure)| failure.contains(error));
        if is_blamed {
            blamed.insert(*seq);
            ended = journaled.is_step().then_some((journaled.name.as_str(), error.as_str())).or(ended);
        }
    }
    journal.retain_mut(|entry| {
        entry.is_optional |= blamed.first().is_some_and(|first| *first < entry.seq);
        !blamed.contains(&entry.seq)
    });
}

impl Journaled {
    /// The name of what `ctx.version` was told. Its hash is the version's own name.
    pub const VERSION: &str = "version";

    /// A step's name ends with a slash, and begins the name of each call inside it.
    fn is_step(&self) -> bool {
        self.name.ends_with('/')
    }

    fn is_sleep(&self) -> bool {
        matches!(self.method(), SLEEP | SLEEP_ENDED)
    }

    /// The due time of the sleep that it begins.
    pub(crate) fn begins_sleep(&self) -> Option<Micros> {
        self.answer.as_ref().ok()?.as_i64().filter(|_| self.method() == SLEEP).map(Micros)
    }

    /// The due time of the sleep that it ends.
    pub(crate) fn ends_sleep(&self) -> Option<Micros> {
        self.hash.parse().ok().filter(|_| self.method() == SLEEP_ENDED).map(Micros)
    }

    pub(crate) fn starts_child(&self) -> bool {
        self.method() == "start" && self.answer.is_ok()
    }

    pub(crate) fn collects_child(&self) -> bool {
        self.method() == "result"
    }

    /// Its name without the steps that it lies in.
    fn method(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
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
