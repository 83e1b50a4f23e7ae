//! The `ctx` calls that a workflow made before, and which of them its replay has come to.
//!
//! Answers are handed out in the order in which they were recorded, and new ones only after all of those. So parallel
//! branches interleave as they did before, and a race has the same winner.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    time::Duration,
};

use everthread_core::{
    history::{History, JournalEntry, Journaled},
    id::Seq,
    time::Micros,
};
use everthread_workers::Ask;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::watch;

use super::{Answer, canonical};
use crate::error::Result;

/// How long the replay waits for code to come to a recorded call, before it takes that call to be gone.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
#[error("workflow_changed: {0} was called with other arguments than before; put what varies into ctx.step")]
pub(super) struct Changed(String);

pub(super) struct Key {
    name: String,
    hash: String,
    nested: bool,
    /// Another hash under this name means that the code has changed.
    strict: bool,
}

pub(super) struct Journal {
    replay: watch::Sender<Replay>,
    steps: Mutex<HashMap<String, usize>>,
    /// The ends of the sleeps that are not over.
    timers: watch::Sender<BTreeSet<Micros>>,
}

#[derive(Default)]
struct Replay {
    /// By name, in order of occurrence.
    unclaimed: HashMap<String, VecDeque<(Seq, Journaled)>>,
    /// The answers outside steps that are yet to be handed out.
    owed: BTreeSet<Seq>,
    /// The answers that the code need not come to.
    optional: BTreeSet<Seq>,
}

/// Keeps later sleeps from ending while it lives.
pub(super) struct Timer<'a> {
    journal: &'a Journal,
    pub(super) until: Micros,
}

impl Key {
    pub(super) fn of(ask: &Ask) -> Self {
        let tool = ask.args.get("name").and_then(|name| name.as_str()).filter(|_| ask.method == "call_tool");
        let name = tool.map_or_else(|| ask.method.clone(), |tool| format!("tools.{tool}"));
        let target = ask.thread.as_ref().map_or("", |thread| thread.as_str());
        let digest = Sha256::digest(format!("{target} {}", canonical(&ask.args)));
        let hash = digest[..12].iter().map(|byte| format!("{byte:02x}")).collect();
        let nested = !ask.scope.is_empty();
        Self { name: format!("{}{name}", ask.scope), hash, nested, strict: !nested }
    }

    /// For the step `name`, which lies within `scope`.
    pub(super) fn step(scope: &str, name: &str) -> Self {
        Self { name: name.into(), hash: String::new(), nested: !scope.is_empty(), strict: false }
    }

    /// For the end of a call that takes time, whose beginning is recorded under this key with `token`.
    pub(super) fn ending(&self, token: impl ToString) -> Self {
        Self { name: format!("{} ended", self.name), hash: token.to_string(), nested: self.nested, strict: false }
    }

    pub(super) fn answered(&self, answer: Answer) -> Journaled {
        Journaled { name: self.name.clone(), hash: self.hash.clone(), answer, nested: self.nested }
    }
}

impl Journal {
    pub(super) fn of(history: &History) -> Self {
        let mut replay = Replay::default();
        for JournalEntry { seq, journaled, is_optional } in history.journal() {
            replay.unclaimed.entry(journaled.name.clone()).or_default().push_back((seq, journaled.clone()));
            replay.owed.extend((!journaled.nested && !is_optional).then_some(seq));
            replay.optional.extend(is_optional.then_some(seq));
        }
        Self { replay: watch::Sender::new(replay), steps: Mutex::default(), timers: Default::default() }
    }

    /// A name for this occurrence of a step, which the names of the calls inside it begin with.
    pub(super) fn name_step(&self, scope: &str, name: &str) -> String {
        let name = format!("{scope}step {name:?}");
        let occurrence = *self.steps.lock().entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        format!("{name} {occurrence}/")
    }

    pub(super) fn timer(&self, until: Micros) -> Timer<'_> {
        self.timers.send_modify(|timers| _ = timers.insert(until));
        Timer { journal: self, until }
    }

    /// The recorded answer, or `None` for a call that is new, once it is that call's turn.
    pub(super) async fn take(&self, key: &Key) -> Result<Option<Answer>, Changed> {
        let mut claimed = None;
        self.replay.send_modify(|replay| claimed = replay.claim(key));
        let (position, mut changes) = (claimed.as_ref().map_or(Seq::MAX, |(seq, _)| *seq), self.replay.subscribe());
        while !key.nested && changes.borrow_and_update().owed.first().is_some_and(|first| *first < position) {
            if tokio::time::timeout(PATIENCE, changes.changed()).await.is_err() {
                self.replay.send_modify(Replay::skip_unclaimed);
            }
        }
        if claimed.is_none() && key.strict && self.replay.borrow().has_unclaimed(&key.name) {
            return Err(Changed(key.name.clone()));
        }
        self.replay.send_if_modified(|replay| replay.owed.remove(&position));
        Ok(claimed.map(|(_, journaled)| journaled.answer))
    }
}

impl Replay {
    fn claim(&mut self, key: &Key) -> Option<(Seq, Journaled)> {
        let recorded = self.unclaimed.get_mut(&key.name)?;
        recorded.remove(recorded.iter().position(|(_, journaled)| journaled.hash == key.hash)?)
    }

    fn has_unclaimed(&self, name: &str) -> bool {
        self.unclaimed.get(name).is_some_and(|recorded| recorded.iter().any(|(seq, _)| !self.optional.contains(seq)))
    }

    fn skip_unclaimed(&mut self) {
        self.unclaimed.values().flatten().for_each(|(seq, _)| _ = self.owed.remove(seq));
    }
}

impl Timer<'_> {
    /// Sleeps that all ended while the run was away still end in the order of their times.
    pub(super) async fn turn(&self) {
        let _ = self
            .journal
            .timers
            .subscribe()
            .wait_for(|timers| timers.first().is_none_or(|first| *first >= self.until))
            .await;
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.journal.timers.send_modify(|timers| _ = timers.remove(&self.until));
    }
}
