//! What a run asks a person when it wants a value, and not consent.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
    /// A JSON Schema for the answer. With none, the answer is text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    /// A model asks it outside a workflow, so the user's next message is an answer too.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub takes_message: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of_graph: Option<Box<GraphAsk>>,
}

/// Why a graph has stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphAsk {
    /// LangGraph's id for the interrupt. `None` at `interrupt_before` and `interrupt_after`, which any answer passes.
    pub id: Option<String>,
    /// What `interrupt` was given, or else the nodes that are next.
    pub value: Value,
}

impl Question {
    /// A pending question is rewritten with its thread's head.
    pub const MAX_CHARS: usize = 16_000;

    /// The schema, unless it lets any answer pass.
    pub fn demands(&self) -> Option<&Value> {
        self.schema.as_ref().filter(|schema| schema.as_object().is_none_or(|keywords| !keywords.is_empty()))
    }
}
