//! A graph's parts as the runs API's events. They are not stored, and so have no ids.

use everthread_core::graph::{INTERRUPT, Part};
use serde_json::{Value, json};

use super::partial::Partials;
use crate::{
    http::sse::Frames,
    surfaces::langgraph::{
        interrupts::Ask,
        modes::{Mode, Modes},
        values::with_interrupts,
    },
};

#[derive(Default)]
pub(in crate::surfaces::langgraph) struct GraphEvents {
    /// The state as a client that has come late has found it, until the graph shows another.
    found: Option<Value>,
    partials: Partials,
}

impl GraphEvents {
    pub(in crate::surfaces::langgraph) fn after(found: Option<Value>) -> Self {
        Self { found, partials: Partials::default() }
    }

    pub(in crate::surfaces::langgraph) fn start(&self, modes: &Modes, frames: &mut Frames) {
        self.found.iter().filter(|_| modes.has(Mode::Values)).for_each(|values| frames.event(Part::VALUES, values));
    }

    pub(in crate::surfaces::langgraph) fn tell(
        &mut self,
        Part { ns, mode, data, metadata }: &Part,
        modes: &Modes,
        frames: &mut Frames,
    ) {
        // An event's name is one line, whatever a node is called.
        let name = |mode: &str| {
            ns.iter().fold(mode.to_owned(), |name, segment| name + "|" + &segment.replace(['\r', '\n'], " "))
        };
        if mode != Part::MESSAGES {
            self.found.take_if(|_| mode == Part::VALUES && ns.is_empty());
            if modes.has_named(mode) {
                frames.event(&name(mode), data);
            }
            return;
        }
        if modes.has(Mode::MessagesTuple) {
            frames.event(&name(mode), &(data, metadata));
        }
        if modes.has(Mode::Messages) {
            let id = data["id"].as_str().unwrap_or_default();
            if self.partials.is_new(id) {
                frames.event(&name("messages/metadata"), &json!({ id: { "metadata": metadata } }));
            }
            match self.partials.add(id, data) {
                Some(so_far) => frames.event(&name("messages/partial"), &[so_far]),
                None => frames.event(&name("messages/complete"), &[data]),
            }
        }
    }

    /// A client that has missed the graph's own word of its interrupts gets them here.
    pub(in crate::surfaces::langgraph) fn end(&mut self, asks: &[Ask], modes: &Modes, frames: &mut Frames) {
        let Some(values) = self.found.take().filter(|_| !asks.is_empty()) else { return };
        if modes.has(Mode::Updates) {
            frames.event(Part::UPDATES, &json!({ INTERRUPT: asks }));
        }
        if modes.has(Mode::Values) {
            frames.event(Part::VALUES, &with_interrupts(values, asks));
        }
    }
}
