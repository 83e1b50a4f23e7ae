//! The text of one file, however it was saved, and problems at places in it.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    ops::Range,
    path::{Path, PathBuf},
};

use super::{Folder, Mark, Problem, Severity, excerpt::Excerpt};

/// Byte offsets into [`Source::text`].
pub(crate) type Span = Range<usize>;

pub(crate) struct Source<'a> {
    folder: &'a Folder,
    file: PathBuf,
    text: String,
    /// Lines that could not be parsed. Anything more said of them would repeat the first error.
    damaged: RefCell<BTreeSet<usize>>,
}

impl<'a> Source<'a> {
    /// A badly encoded file is an error, but the rest of it is still checked.
    pub(crate) fn decode(folder: &'a Folder, file: &Path, bytes: &[u8]) -> Self {
        let (text, exact) = decode(bytes);
        let fault = if exact { text.find('\0') } else { text.find([char::REPLACEMENT_CHARACTER, '\0']) };
        let source = Self { folder, file: file.into(), text: text.replace('\0', ""), damaged: RefCell::default() };
        if let Some(at) = fault {
            source.syntax_error(Mark::secret(at..at), "this file is not UTF-8 text", "save it as UTF-8");
        }
        source
    }

    pub(crate) fn folder(&self) -> &'a Folder {
        self.folder
    }

    pub(crate) fn file(&self) -> &Path {
        &self.file
    }

    /// Has no byte order mark, and `\n` ends its lines.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The number, from 1, of the line that holds the byte `at`.
    pub(crate) fn line_of(&self, at: usize) -> usize {
        1 + self.text[..self.text.floor_char_boundary(at)].matches('\n').count()
    }

    /// Whether part of the file was lost to a syntax error, so that what seems to be missing may only be unread.
    pub(crate) fn is_damaged(&self) -> bool {
        !self.damaged.borrow().is_empty()
    }

    pub(crate) fn syntax_error(&self, mark: Mark, message: impl Into<String>, help: impl Into<String>) {
        let line = self.line_of(mark.span.start);
        self.error(mark, message, help);
        self.damaged.borrow_mut().insert(line);
    }

    pub(crate) fn error(&self, mark: Mark, message: impl Into<String>, help: impl Into<String>) {
        self.report(Severity::Error, mark, message, help);
    }

    pub(crate) fn report(&self, severity: Severity, mark: Mark, message: impl Into<String>, help: impl Into<String>) {
        let line = self.line_of(mark.span.start);
        if !self.damaged.borrow().contains(&line) {
            let excerpt = Excerpt::new(&self.file, &self.text, &mark);
            self.folder.report(Problem::new(severity, &self.file, message, Some(help.into())).at(line, excerpt));
        }
    }
}

/// Decodes UTF-8, or UTF-16 with a byte order mark, and ends each line with `\n`. Also says whether all was valid.
pub(crate) fn decode(bytes: &[u8]) -> (String, bool) {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        (String::from_utf16_lossy(&units), String::from_utf16(&units).is_ok())
    };
    let (text, exact) = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => (String::from_utf8_lossy(bytes).into(), str::from_utf8(bytes).is_ok()),
    };
    // DOS tools end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    (text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"), exact)
}

/// The lines of `text` without their endings, each with the offset of its start.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line.trim_end_matches('\n')))
    })
}
