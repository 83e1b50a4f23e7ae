//! What goes back with a reply besides its text and calls: encrypted reasoning, and the items that it was made of.
//!
//! It is stored as one [`Part::Replay`], `{"output": [...]}`, in the order of the response's items.

use everthread_core::message::{Message, Part};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const OUTPUT: &str = "output";

/// One item of a response. An `id` is kept only after encrypted reasoning: the service refuses either without the other.
#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Kept {
    Reasoning(Reasoning),
    /// Stands for the next `len` bytes of the reply's text.
    Message {
        id: Option<String>,
        phase: Option<String>,
        len: usize,
    },
    /// Stands for the reply's next call.
    FunctionCall {
        id: Option<String>,
    },
}

#[derive(Deserialize, Serialize)]
pub(super) struct Reasoning {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) id: Option<String>,
    pub(super) summary: Vec<Summary>,
    pub(super) encrypted_content: String,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename = "summary_text")]
pub(super) struct Summary {
    pub(super) text: String,
}

/// `None` if the reply's text and calls say it all.
pub(super) fn to_value(items: &[Kept]) -> Option<Value> {
    let matters = |item: &Kept| matches!(item, Kept::Reasoning(_) | Kept::Message { phase: Some(_), .. });
    items.iter().any(matters).then(|| json!({ OUTPUT: items }))
}

/// Empty for a message that came through another API.
pub(super) fn stored(message: &Message) -> Vec<Kept> {
    let read =
        |part: &Part| if let Part::Replay(value) = part { Vec::deserialize(value.get(OUTPUT)?).ok() } else { None };
    message.parts.iter().find_map(read).unwrap_or_default()
}
