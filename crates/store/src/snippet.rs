//! Cuts the part around a word out of a text.

use everthread_core::text::head;

use crate::words::position_of;

const CHARS: usize = 160;
/// How many of those come before the word, unless the text ends soon after it.
const LEAD_CHARS: usize = 50;
/// How many characters a cut gives up to fall between two words.
const SLACK_CHARS: usize = 20;

/// About [`CHARS`] characters around the first occurrence of `word`, with `…` where the text goes on.
pub(crate) fn snippet(text: &str, word: &str) -> String {
    let text = text.trim();
    let (before, rest) = text.split_at(position_of(word, text).unwrap_or(0));
    let mut lead = tail(before, LEAD_CHARS.max(CHARS - head(rest, CHARS).chars().count()));
    let mut shown = head(rest, CHARS - lead.chars().count());
    let (mut opening, mut closing) = ("", "");
    if lead.len() < before.len() {
        opening = "…";
        lead = lead[head(lead, SLACK_CHARS).find(char::is_whitespace).unwrap_or(0)..].trim_start();
    }
    if shown.len() < rest.len() {
        closing = "…";
        let partial = tail(shown, SLACK_CHARS).rsplit_once(char::is_whitespace).map_or("", |(_, partial)| partial);
        shown = shown[..shown.len() - partial.len()].trim_end();
    }
    [opening, lead, shown, closing].concat()
}

/// The last `chars` characters.
fn tail(text: &str, chars: usize) -> &str {
    &text[text.char_indices().rev().take(chars).last().map_or(text.len(), |(start, _)| start)..]
}
