//! A thread as the values of a graph: its messages, its shared state, and what its last answer holds.

use std::{collections::BTreeMap, sync::Arc};

use everthread_core::{
    activity::Activity,
    graph::INTERRUPT,
    history::{Entry, History, Record},
    id::RouteKey,
    json::Object,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Result, interrupts::Ask, messages::Flat};
use crate::wire::langchain::graph_values;

/// A key of the shared state that has one of these names is left out.
const OWN_KEYS: [&str; 4] = ["messages", "output", "structured_response", INTERRUPT];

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

/// The values of a thread, whatever its route.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum ThreadValues<'a> {
    Agent(Values<'a>),
    Graph(Value),
    /// Of a thread that has no assistant yet.
    Empty {},
}

impl<'a> ThreadValues<'a> {
    /// `history` is the whole of it.
    pub(super) fn of(
        route: Option<&RouteKey>,
        history: &'a History,
        state: &'a Object,
        asks: &'a [Ask],
    ) -> Result<Self> {
        Ok(match route.is_some_and(RouteKey::is_graph) {
            true => Self::Graph(with_interrupts(graph_values(history)?.unwrap_or_else(|| json!({})), asks)),
            false => Self::of_conversation(route, Values::new(history.entries(), state, asks)),
        })
    }

    pub(super) fn of_conversation(route: Option<&RouteKey>, values: Values<'a>) -> Self {
        if route.is_none() && values.messages.is_empty() { Self::Empty {} } else { Self::Agent(values) }
    }
}

/// A graph's state with what the graph asks. One that is no object gives way to that.
pub(super) fn with_interrupts(values: Value, asks: &[Ask]) -> Value {
    if asks.is_empty() {
        return values;
    }
    let mut values = if values.is_object() { values } else { json!({}) };
    values[INTERRUPT] = json!(asks);
    values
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
