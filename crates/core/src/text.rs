//! Shortens text without splitting a character.

use std::borrow::Cow;

/// The first `chars` characters.
pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// The first `chars` characters, and `…` if there were more.
pub fn excerpt(text: &str, chars: usize) -> Cow<'_, str> {
    let kept = head(text, chars);
    if kept.len() == text.len() { text.into() } else { format!("{kept}…").into() }
}
