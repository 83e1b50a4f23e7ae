//! The part of a file that one `readFile` shows.

use std::borrow::Cow;

use crate::Error;

const MAX_BYTES: usize = 256 << 10;

/// Lines and columns count from 1, and the end is included.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Span {
    pub(crate) start_line: Option<usize>,
    pub(crate) end_line: Option<usize>,
    pub(crate) start_column: Option<usize>,
}

impl Span {
    pub(super) fn show(self, path: &str, bytes: &[u8]) -> Result<String, Error> {
        let Some(text) = as_text(bytes) else {
            return Ok(format!("[{path} is a binary file of {} bytes, which cannot be shown as text]", bytes.len()));
        };
        let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
        if text.is_empty() || (self == Self::default() && text.len() <= MAX_BYTES) {
            return Ok(text.into());
        }

        let lines = count_lines(text);
        let (start, column) = (self.start_line.unwrap_or(1).max(1), self.start_column.unwrap_or(1).max(1));
        let end = self.end_line.unwrap_or(usize::MAX);
        if end < start {
            return Err(Error::Backwards { start, end });
        } else if start > lines {
            return Err(Error::PastLastLine { path: path.into(), start, lines });
        }
        let rest = &text[length_of_lines(text, start - 1)..];
        let wanted = &rest[..length_of_lines(rest, end - start + 1)];
        let (skipped, _) = (wanted[..length_of_lines(wanted, 1)].char_indices().nth(column - 1))
            .ok_or(Error::PastLastColumn { line: start, column })?;
        let wanted = &wanted[skipped..];

        let fits = &wanted[..wanted.floor_char_boundary(MAX_BYTES)];
        let cut = |next: String| format!("[cut at {} KiB; to read on, call readFile with {next}]", MAX_BYTES >> 10);
        let (shown, hint) = match fits.rfind('\n') {
            _ if fits.len() == wanted.len() => (wanted, String::new()),
            Some(at) => (&fits[..=at], cut(format!("startLine {}", start + count_lines(&fits[..=at])))),
            None => {
                let next = format!("startLine {start} and startColumn {}", column + fits.chars().count());
                (fits, format!("\n{}", cut(next)))
            }
        };
        Ok(format!("[{path} lines {start}-{} of {lines}]\n{shown}{hint}", start + count_lines(shown) - 1))
    }
}

/// Text in an older encoding is still worth showing. It differs from binary data in having no control codes.
fn as_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = String::from_utf8_lossy(bytes);
    let is_binary = match text {
        Cow::Borrowed(_) => bytes.contains(&0),
        Cow::Owned(_) => bytes.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()),
    };
    (!is_binary).then_some(text)
}

fn count_lines(text: &str) -> usize {
    text.split_inclusive('\n').count()
}

fn length_of_lines(text: &str, lines: usize) -> usize {
    text.split_inclusive('\n').take(lines).map(str::len).sum()
}
