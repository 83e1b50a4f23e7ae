//! Replaces text in a file. Line ends match whichever way they are written, and the file keeps its own.

use super::MAX_FILE_BYTES;
use crate::Error;

pub(crate) struct Edit {
    pub(crate) old_text: String,
    pub(crate) new_text: String,
    pub(crate) replace_all: bool,
}

pub(super) struct Edited {
    pub(super) text: String,
    /// The tool's result.
    pub(super) report: String,
}

impl Edit {
    pub(super) fn apply(&self, path: &str, bytes: &[u8]) -> Result<Edited, Error> {
        let original = str::from_utf8(bytes).map_err(|_| Error::NotText(path.into()))?;
        let (text, old) = (original.replace("\r\n", "\n"), self.old_text.replace("\r\n", "\n"));
        let line_at = |offset: usize| text[..offset].matches('\n').count() + 1;

        let step = old.chars().next().ok_or(Error::NothingToFind)?.len_utf8();
        let first = text.find(&old).ok_or_else(|| Error::NoMatch(path.into()))?;
        // From the next character, since two matches may overlap.
        if let Some(second) = text[first + step..].find(&old).filter(|_| !self.replace_all) {
            return Err(Error::Ambiguous {
                path: path.into(),
                lines: (line_at(first), line_at(first + step + second)),
            });
        }

        let is_crlf = original.matches("\r\n").count() * 2 > text.matches('\n').count();
        let new =
            if is_crlf { self.new_text.replace("\r\n", "\n").replace('\n', "\r\n") } else { self.new_text.clone() };
        let (mut edited, mut rest, mut done, mut count) = (String::new(), original, 0, 0);
        for (at, _) in text.match_indices(&old) {
            edited.push_str(take(&mut rest, at - done));
            take(&mut rest, old.len());
            edited.push_str(&new);
            (done, count) = (at + old.len(), count + 1);
            if edited.len() + rest.len() > MAX_FILE_BYTES {
                return Err(Error::TooLarge { path: format!("with this edit, {path}"), limit: MAX_FILE_BYTES });
            }
        }
        edited.push_str(rest);

        let report = match count {
            1 => format!("replaced 1 occurrence in {path} at line {}", line_at(first)),
            _ => format!("replaced {count} occurrences in {path}"),
        };
        Ok(Edited { text: edited, report })
    }
}

/// Splits off the start of `text` that is `length` bytes long when CRLF counts as one.
fn take<'a>(text: &mut &'a str, length: usize) -> &'a str {
    let end = (0..length).fold(0, |at, _| at + if text.as_bytes()[at..].starts_with(b"\r\n") { 2 } else { 1 });
    let taken;
    (taken, *text) = text.split_at(end);
    taken
}
