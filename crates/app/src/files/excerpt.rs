//! The line that a problem shows, with secrets masked.
//!
//! A secret is most likely to be shown when its key is misspelt, so a list of secret keys would not do. In the files
//! that hold secrets, everything after a line's key is masked unless the reader vouches for it.

use std::{ops::Range, path::Path};

use everthread_core::text;

use super::Span;

const MASK: &str = "***";

/// In any other file, a line with one of these is masked in the same way.
const TELLTALES: [&str; 9] =
    ["api_key", "api-key", "apikey", "_key", "token", "secret", "password", "header", "authorization"];

/// How many characters are shown before the mark, of it, and after it.
const REACH: usize = 80;

/// The place that a problem points at.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub(crate) span: Span,
    harmless: bool,
}

impl Mark {
    /// Text that is known not to be a secret.
    pub(crate) fn harmless(span: Span) -> Self {
        Self { span, harmless: true }
    }

    /// Text that may be a secret.
    pub(crate) fn secret(span: Span) -> Self {
        Self { span, harmless: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    pub(crate) text: String,
    /// The bytes of `text` to underline.
    pub(crate) marked: Range<usize>,
    /// Where the mark starts in the real line, in characters from 1.
    pub(crate) column: usize,
}

impl Excerpt {
    pub(crate) fn new(file: &Path, source: &str, mark: &Mark) -> Self {
        let start = source.floor_char_boundary(mark.span.start);
        let line_start = source[..start].rfind('\n').map_or(0, |at| at + 1);
        let line = source[line_start..].lines().next().unwrap_or_default();
        let end = line.floor_char_boundary(mark.span.end.max(start) - line_start);
        let start = (start - line_start).min(end);

        let public = if may_hold_secret(file, line) { key_length(line) } else { line.len() };
        let masked = |part: Range<usize>| {
            let cut = public.clamp(part.start, part.end);
            let (shown, hidden) = (&line[part.start..cut], &line[cut..part.end]);
            let is_punctuation = hidden.chars().all(|c| " \t\"'[]{},".contains(c));
            format!("{shown}{}", if is_punctuation { hidden } else { MASK })
        };
        let (mut before, mut after) = (masked(0..start), masked(end..line.len()));
        let mut marked = if mark.harmless { line[start..end].to_owned() } else { masked(start..end) };
        if !mark.harmless && start >= public && [&before, &marked, &after].iter().any(|part| part.ends_with(MASK)) {
            // The mark is inside the masked part, so it takes all of that.
            (before, marked, after) = (line[..public].to_owned(), MASK.to_owned(), String::new());
        }
        if marked.is_empty() && after.is_empty() {
            // Gives a mark at the end of the line something to point at.
            marked.push(' ');
        }

        let before = printable(&tail(&before));
        let [marked, after] = [marked, after].map(|part| printable(&text::excerpt(&part, REACH)));
        Self {
            marked: before.len()..before.len() + marked.len(),
            text: [before, marked, after].concat(),
            column: line[..start].chars().count() + 1,
        }
    }
}

fn may_hold_secret(file: &Path, line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    file.ends_with(".env")
        || file.extension().is_some_and(|extension| extension == "toml")
        || line.contains(['=', ':', '"', '\'']) && TELLTALES.iter().any(|word| line.contains(word))
}

/// The length of the `key = ` or `[table]` that starts the line, or 0 if it has none.
fn key_length(line: &str) -> usize {
    let is_key = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let content = line.trim_start();
    if content.starts_with('[') && is_key(content.trim_end().trim_matches(['[', ']'])) {
        return line.len();
    }
    let Some((key, value)) = line.split_once(['=', ':']) else { return 0 };
    let key = key.trim().trim_start_matches("export ").trim_start_matches("- ");
    // A stray line of base64 ends in `=`, and is no key.
    let is_padding = value.trim_matches(['=', '"', '\'']).is_empty() && key.len() > 20;
    if is_key(key) && !is_padding { line.len() - value.trim_start().len() } else { 0 }
}

fn tail(text: &str) -> String {
    match text.char_indices().nth_back(REACH) {
        Some((at, _)) => format!("…{}", &text[at..]),
        None => text.into(),
    }
}

/// Keeps a file's control characters away from the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}
