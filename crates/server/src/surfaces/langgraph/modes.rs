//! The stream modes that a client asks for. They are kept with the run, for a client that rejoins without naming any.

use everthread_core::{graph::Part, json::Object};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{http::Fault, surfaces::langgraph::Result};

const NOTE: &str = "langgraph.stream_mode";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Mode {
    Values,
    Updates,
    /// Each reply so far, again and again.
    Messages,
    /// Deltas.
    MessagesTuple,
    Tools,
    Custom,
    // An agent has nothing to send in these. The hook asks for them by itself, and `RemoteGraph` passes them on.
    Checkpoints,
    Tasks,
    Events,
    Debug,
}

pub(super) struct Modes(Vec<Mode>);

impl Modes {
    /// From one mode or a list. `None` if that names none.
    pub(super) fn read(given: &Value) -> Result<Option<Self>> {
        let mut modes = Vec::new();
        for name in
            given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice).iter().filter(|name| !name.is_null())
        {
            let mode =
                Mode::deserialize(name).map_err(|wrong| Fault::invalid(format!("`stream_mode` has an {wrong}")))?;
            modes.extend(Some(mode).filter(|mode| !modes.contains(mode)));
        }
        Ok((!modes.is_empty()).then_some(Self(modes)))
    }

    /// From a query, in which a list is repeated parameters or JSON.
    pub(super) fn in_query(pairs: impl Iterator<Item = (String, String)>) -> Result<Option<Self>> {
        let given = pairs.filter(|(name, value)| name == "stream_mode" && !value.is_empty());
        let names = given.flat_map(|(_, value)| serde_json::from_str(&value).unwrap_or_else(|_| vec![value]));
        Self::read(&names.collect::<Vec<String>>().into())
    }

    /// Those of the run that has these notes. A run from another protocol has all that a chat needs.
    pub(super) fn noted(notes: &Object) -> Self {
        let noted = notes.get(NOTE).and_then(|modes| Vec::deserialize(modes).ok());
        Self(noted.unwrap_or_else(|| vec![Mode::Values, Mode::Updates, Mode::MessagesTuple]))
    }

    pub(super) fn notes(&self) -> Object {
        Object::from_iter([(NOTE.into(), json!(self.0))])
    }

    /// LangGraph's names for those that a graph streams only if it is asked to.
    pub(super) fn for_graph(&self) -> Vec<String> {
        let names = self.0.iter().filter_map(|mode| match mode {
            Mode::Messages | Mode::MessagesTuple => Some(Part::MESSAGES),
            Mode::Tools => Some("tools"),
            Mode::Checkpoints => Some("checkpoints"),
            Mode::Tasks => Some("tasks"),
            Mode::Debug => Some("debug"),
            Mode::Values | Mode::Updates | Mode::Custom | Mode::Events => None,
        });
        names.map(Into::into).collect()
    }

    pub(super) fn has_named(&self, name: &str) -> bool {
        Mode::deserialize(json!(name)).is_ok_and(|mode| self.has(mode))
    }

    pub(super) fn has(&self, mode: Mode) -> bool {
        self.0.contains(&mode)
    }
}

impl Default for Modes {
    fn default() -> Self {
        Self(vec![Mode::Values])
    }
}
