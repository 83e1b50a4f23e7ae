//! Shortens text without splitting a character.

use std::borrow::Cow;

use crate::{Call, CallId};

/// The first `chars` characters.
pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// The first `chars` characters, and `…` if there were more.
pub fn excerpt(text: &str, chars: usize) -> Cow<'_, str> {
    let kept = head(text, chars);
    if kept.len() == text.len() { text.into() } else { format!("{kept}…").into() }
}

/// Tells a model how to get the `left` characters of a call's result that follow `offset`.
pub fn reading_on(call: &CallId, offset: usize, left: usize) -> String {
    let args = serde_json::json!({ "call_id": call, "offset": offset });
    format!("\n[{left} more characters were left out. To read on, call {} with {args}]", Call::READ_RESULT)
}
