//! The JSON object that a thread's code, its prompt and its client share.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{change::ThreadChange, item::Item};
use crate::{
    event::{Event, StateChange},
    json::{self, Object},
};

/// There is one, under the empty key, once [`Thread::has_state`](super::Thread::has_state).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SharedState(pub Object);

impl Item for SharedState {
    const KIND: &'static str = "state";
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("A thread's state may have {limit} bytes as JSON, and this would give it {0}", limit = SharedState::MAX_BYTES)]
pub struct StateTooLarge(usize);

impl SharedState {
    pub const MAX_BYTES: usize = 256 << 10;

    /// Replaces top-level keys, and deletes those that are null. Returns the part of `patch` that changed anything.
    fn apply(&mut self, patch: &Object) -> Object {
        let changes = |(key, value): &(&String, &serde_json::Value)| match value.is_null() {
            true => self.0.shift_remove(*key).is_some(),
            false => self.0.insert((*key).clone(), (*value).clone()).as_ref() != Some(value),
        };
        patch.iter().filter(changes).map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

impl ThreadChange {
    /// Applies `patch` to `state`, which is the thread's. Viewers are told what has changed, or all of the state if it
    /// is new or `in_full` is set.
    pub fn patch_state(&mut self, state: &mut SharedState, patch: &Object, in_full: bool) -> Result<(), StateTooLarge> {
        let changed = state.apply(patch);
        if changed.is_empty() {
            return Ok(());
        }
        let size = json::size_of(state);
        if size > SharedState::MAX_BYTES {
            return Err(StateTooLarge(size));
        }
        let is_whole = !std::mem::replace(&mut self.thread.has_state, true) || in_full;
        let values = if is_whole { state.0.clone() } else { changed };
        self.put("", state);
        self.events.push(Event::StateChanged(Arc::new(StateChange { values, is_whole, at: self.now() })));
        Ok(())
    }
}
