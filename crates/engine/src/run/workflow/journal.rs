//! The `ctx` calls that a workflow made before, and which of them its replay has come to.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use everthread_core::{History, Journaled, Record};
use everthread_workers::Ask;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::Notify;

use super::{Answer, canonical};

/// Parallel branches may come to their calls in another order than before, so a call that does not match waits this
/// long for the recorded ones of its name to be claimed by the other branches.
const REORDER_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
#[error("workflow_changed: {0} was called with other arguments than before; put what varies into ctx.step")]
pub(super) struct Changed(String);

pub(super) struct Key {
    name: String,
    hash: String,
    /// Inside a step, code is free to vary.
    strict: bool,
}

pub(super) struct Journal {
    /// By name, in order of occurrence.
    unclaimed: Mutex<HashMap<String, VecDeque<Journaled>>>,
    claimed: Notify,
    steps: Mutex<HashMap<String, usize>>,
}

impl Key {
    pub(super) fn of(ask: &Ask) -> Self {
        let tool = ask.args.get("name").and_then(|name| name.as_str()).filter(|_| ask.method == "call_tool");
        let name = tool.map_or_else(|| ask.method.clone(), |tool| format!("tools.{tool}"));
        let target = ask.thread.as_ref().map_or("", |thread| thread.as_str());
        let digest = Sha256::digest(format!("{target} {}", canonical(&ask.args)));
        let hash = digest[..12].iter().map(|byte| format!("{byte:02x}")).collect();
        Self { name: format!("{}{name}", ask.scope), hash, strict: ask.scope.is_empty() }
    }

    pub(super) fn step(name: &str) -> Self {
        Self { name: name.into(), hash: String::new(), strict: false }
    }

    pub(super) fn answered(&self, answer: Answer) -> Journaled {
        Journaled { name: self.name.clone(), hash: self.hash.clone(), answer }
    }
}

impl Journal {
    pub(super) fn of(history: &History) -> Self {
        let mut unclaimed = HashMap::<_, VecDeque<_>>::new();
        for entry in history.current_turn() {
            if let Record::Journaled(journaled) = &entry.record {
                unclaimed.entry(journaled.name.clone()).or_default().push_back(journaled.clone());
            }
        }
        Self { unclaimed: Mutex::new(unclaimed), claimed: Notify::new(), steps: Mutex::default() }
    }

    /// A name for this occurrence of a step, which the names of the calls inside it begin with.
    pub(super) fn name_step(&self, scope: &str, name: &str) -> String {
        let name = format!("{scope}step {name:?}");
        let occurrence = *self.steps.lock().entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        format!("{name} {occurrence}/")
    }

    /// The recorded answer, or `None` for a call that is new.
    pub(super) async fn take(&self, key: &Key) -> Result<Option<Answer>, Changed> {
        loop {
            let claimed = self.claimed.notified();
            if let Some(settled) = self.try_take(key) {
                return Ok(settled);
            }
            tokio::time::timeout(REORDER_PATIENCE, claimed).await.map_err(|_| Changed(key.name.clone()))?;
        }
    }

    /// `None` while other calls of this name are recorded and not yet claimed.
    fn try_take(&self, key: &Key) -> Option<Option<Answer>> {
        let mut unclaimed = self.unclaimed.lock();
        let Some(recorded) = unclaimed.get_mut(&key.name) else { return Some(None) };
        match recorded.iter().position(|journaled| journaled.hash == key.hash) {
            Some(index) => {
                self.claimed.notify_waiters();
                Some(recorded.remove(index).map(|journaled| journaled.answer))
            }
            None => (recorded.is_empty() || !key.strict).then_some(None),
        }
    }
}
