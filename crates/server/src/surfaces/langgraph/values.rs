//! A thread as the values of a graph: its messages, its shared state, and what its last answer holds.

use std::{collections::BTreeMap, sync::Arc};

use everthread_core::{
    activity::Activity,
    history::{Entry, Record},
    json::Object,
};
use serde::Serialize;
use serde_json::Value;

use super::{interrupts::Ask, messages::Flat};

/// A key of the shared state that has one of these names is left out.
const OWN_KEYS: [&str; 4] = ["messages", "output", "structured_response", "__interrupt__"];

#[derive(Serialize)]
pub(super) struct Values<'a> {
    #[serde(flatten)]
    state: BTreeMap<&'a str, &'a Value>,
    pub(super) messages: Vec<Flat<'a>>,
    /// What a workflow has returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a Value>,
    /// The value that was checked against the agent's schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    structured_response: Option<&'a Value>,
    #[serde(rename = "__interrupt__", skip_serializing_if = "<[_]>::is_empty")]
    interrupts: &'a [Ask],
}

impl<'a> Values<'a> {
    pub(super) fn new(entries: &'a [Arc<Entry>], state: &'a Object, interrupts: &'a [Ask]) -> Self {
        let (output, structured_response) =
            match entries.iter().rfind(|entry| Flat::of(entry).is_some()).map(|it| &it.record) {
                Some(Record::SegmentEnded(end)) => (end.output.as_ref(), None),
                Some(Record::Message(message)) => (None, message.output.as_deref()),
                _ => (None, None),
            };
        let state = state.iter().map(|(key, value)| (key.as_str(), value)).filter(|(key, _)| !OWN_KEYS.contains(key));
        let messages = entries.iter().filter_map(|entry| Flat::of(entry)).collect();
        Self { state: state.collect(), messages, output, structured_response, interrupts }
    }
}

/// Brings a stream's copy of the shared state up to date, since each of its values holds all of that.
pub(super) fn follow_state(state: &mut Object, activity: Activity<'_>) {
    let Activity::StateChanged(change) = activity else { return };
    if change.is_whole {
        state.clear();
    }
    state.extend(change.values.clone());
    state.retain(|_, value| !value.is_null());
}
