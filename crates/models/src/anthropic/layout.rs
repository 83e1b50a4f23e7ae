//! The order of a reply's blocks, with its thinking whole, since both must go back unchanged.
//!
//! It is stored as one [`Part::Replay`] with the key `anthropic`. Text and calls are in the message already, so only
//! their places are kept.

use everthread_core::message::{Message, Part};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const KEY: &str = "anthropic";

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Slot {
    Thinking {
        thinking: String,
        signature: String,
    },
    RedactedThinking {
        data: String,
    },
    /// The next `len` bytes of the message's text.
    Text {
        len: usize,
    },
    /// The message's next call.
    Call,
}

/// A reply without thinking needs no layout.
pub(super) fn to_value(slots: &[Slot]) -> Option<Value> {
    let thinks = slots.iter().any(|slot| matches!(slot, Slot::Thinking { .. } | Slot::RedactedThinking { .. }));
    thinks.then(|| json!({ KEY: slots }))
}

pub(super) fn of(message: &Message) -> Vec<Slot> {
    let stored = message.parts.iter().find_map(|part| if let Part::Replay(it) = part { it.get(KEY) } else { None });
    stored.and_then(|slots| Vec::deserialize(slots).ok()).unwrap_or_default()
}
