//! What Gemini wants back with its own message: thought signatures, and the ids that it gave to calls.
//!
//! It is stored as one [`Part::Replay`], `{"signatures": {"text": ..., "calls": [...]}}`.

use everthread_core::message::{Message, Part};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const SIGNATURES: &str = "signatures";

/// What Gemini accepts in place of a signature, on a call that another model made.
pub(super) const WAIVER: &str = "skip_thought_signature_validator";

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Signatures {
    /// The last that came with anything but a call.
    pub(super) text: Option<String>,
    /// One for each call, in order.
    pub(super) calls: Vec<CallMarks>,
}

#[derive(Default, Deserialize, Serialize)]
pub(super) struct CallMarks {
    pub(super) id: Option<String>,
    pub(super) signature: Option<String>,
}

impl Signatures {
    /// Empty for a message that came through another API.
    pub(super) fn stored(message: &Message) -> Self {
        let read = |part: &Part| {
            if let Part::Replay(value) = part { Self::deserialize(value.get(SIGNATURES)?).ok() } else { None }
        };
        message.parts.iter().find_map(read).unwrap_or_default()
    }

    pub(super) fn to_value(&self) -> Option<Value> {
        let has_any =
            self.text.is_some() || self.calls.iter().any(|call| call.id.is_some() || call.signature.is_some());
        has_any.then(|| json!({ SIGNATURES: self }))
    }
}
