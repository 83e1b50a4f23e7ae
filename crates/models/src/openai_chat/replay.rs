//! What a service wants back with its own message: OpenRouter's `reasoning_details` and Gemini's thought signatures.
//!
//! It is stored as one [`Part::Replay`] with up to two keys: `reasoning_details`, the merged list, and
//! `extra_content`, an object from a call's position in the message to what came with that call.

use std::{borrow::Cow, collections::BTreeMap};

use everthread_core::{
    json::{self, Object},
    message::{Message, Part},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json, value::RawValue};

use crate::failure::Failure;

const DETAILS: &str = "reasoning_details";
const EXTRA: &str = "extra_content";

const MAX_DEPTH: usize = 16;
const MAX_DETAILS: usize = 1_024;

/// Gathers replay data from a stream. Each method returns how many bytes it added.
#[derive(Default)]
pub(super) struct Collector {
    details: Vec<Object>,
    extras: BTreeMap<usize, Value>,
}

impl Collector {
    /// A signature covers a block's whole text, so the block's pieces are put together again.
    pub(super) fn details(&mut self, pieces: &RawValue) -> Result<usize, Failure> {
        let mut added = 0;
        for piece in parse::<Vec<Object>>(pieces).unwrap_or_default() {
            let same = |block: &Object| ["type", "index"].iter().all(|key| block.get(*key) == piece.get(*key));
            let open = self.details.iter().rposition(same).filter(|&at| continues(&self.details[at], &piece));
            let at = open.unwrap_or(self.details.len());
            if at == MAX_DETAILS {
                return Err(Failure::outage(format!("the reply has more than {MAX_DETAILS} reasoning blocks")));
            } else if open.is_none() {
                self.details.push(Object::new());
            }
            added += merge(&mut self.details[at], piece);
        }
        Ok(added)
    }

    /// Keeps the first signature given for the call at position `call`.
    pub(super) fn extra_content(&mut self, call: usize, extra: &RawValue) -> usize {
        if self.extras.contains_key(&call) || !extra.get().contains("thought_signature") {
            return 0;
        }
        self.extras.extend(parse(extra).map(|extra| (call, extra)));
        extra.get().len()
    }

    /// `calls` is how many calls the reply has.
    pub(super) fn into_value(mut self, calls: usize) -> Option<Value> {
        self.extras.retain(|call, _| *call < calls);
        let details = (!self.details.is_empty()).then(|| (DETAILS, json!(self.details)));
        let extras = (!self.extras.is_empty()).then(|| (EXTRA, json!(self.extras)));
        (details.is_some() || extras.is_some()).then(|| details.into_iter().chain(extras).collect())
    }
}

fn parse<T: DeserializeOwned>(raw: &RawValue) -> Option<T> {
    json::parse_within(raw.get().as_bytes(), MAX_DEPTH).ok()
}

/// Indexes repeat: an encrypted block always comes whole, and text after a signature is a new block's.
fn continues(block: &Object, piece: &Object) -> bool {
    let has = |object: &Object, key| object.get(key).is_some_and(|value| !is_blank(value));
    !(has(block, "data") && has(piece, "data") || has(block, "signature") && has(piece, "text"))
}

fn merge(block: &mut Object, piece: Object) -> usize {
    let mut added = 0;
    for (key, value) in piece {
        match (block.get_mut(&key), value) {
            (Some(Value::String(text)), Value::String(more)) if matches!(key.as_str(), "text" | "summary") => {
                added += more.len();
                text.push_str(&more);
            }
            (Some(known), value) if *known == value || is_blank(&value) => {}
            (_, value) => {
                added += key.len() + value.to_string().len();
                block.insert(key, value);
            }
        }
    }
    added
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// The replay data of a stored message.
#[derive(Clone, Copy, Default)]
pub(super) struct Stored<'a>(Option<&'a Value>);

impl<'a> Stored<'a> {
    pub(super) fn of(message: &'a Message) -> Self {
        Self(message.parts.iter().find_map(|part| if let Part::Replay(value) = part { Some(value) } else { None }))
    }

    pub(super) fn reasoning_details(self) -> Option<&'a Value> {
        self.0?.get(DETAILS)
    }

    pub(super) fn extra_content(self, call: usize) -> Option<&'a Value> {
        self.0?.get(EXTRA)?.get(call.to_string())
    }
}

/// What Gemini accepts in place of a signature, on a call that another model made.
pub(super) fn waiver<'a>() -> Cow<'a, Value> {
    Cow::Owned(json!({ "google": { "thought_signature": "skip_thought_signature_validator" } }))
}
