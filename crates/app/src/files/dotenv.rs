//! Reads `.env`. The usual crates stop at the first bad line and quote its secret, so this is ours.

use std::collections::BTreeMap;

use super::{Folder, Mark, Severity, Source, env, source};

pub(crate) const FILE: &str = ".env";

pub(crate) fn read(folder: &Folder, file: &str) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    // A folder of this name is a Python virtual environment.
    let is_folder = folder.root().join(file).is_dir();
    let Some(source) = (!is_folder).then(|| folder.read_optional(file)).flatten() else { return variables };

    let mut resume = 0;
    for (start, line) in source::lines(source.text()) {
        let content = line.trim_start();
        if start < resume || content.is_empty() || content.starts_with('#') {
            continue;
        }
        let end = start + line.len();
        let mark = Mark::secret(end - content.len()..end);
        let assignment = content.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(content);
        match assignment.split_once('=').map(|(name, value)| (name.trim(), value)) {
            Some((name, value)) if env::is_name(&name.replace(['.', '-'], "_")) => {
                let text;
                (text, resume) = read_value(&source, end - value.len(), end);
                if variables.insert(name.to_owned(), text).is_some() {
                    let help = "remove one of the two lines; this later one counts";
                    source.report(Severity::Warning, mark, "this variable is set twice", help);
                }
            }
            _ => {
                let help = "write `NAME=value` with a name of letters, digits and `_`, or start a comment with `#`";
                source.error(mark, "this line does not set a variable", help);
                // Taking `NAME: value` as it was meant spares an error at each use of the name.
                if let Some((name, value)) = assignment.trim().split_once([':', ' ']) {
                    variables.entry(name.into()).or_insert_with(|| value.trim().into());
                }
            }
        }
    }
    variables
}

/// The value after the `=` at `start`, and where it ends, which for a quoted one may be on a later line.
fn read_value(source: &Source<'_>, start: usize, line_end: usize) -> (String, usize) {
    let raw = &source.text()[start..line_end];
    let start = line_end - raw.trim_start().len();
    let reject = |message, help| {
        source.error(Mark::secret(start..line_end), message, help);
        (raw.replace(|c: char| !c.is_ascii_graphic(), ""), line_end)
    };
    match raw.trim_start().chars().next() {
        Some(quote @ ('"' | '\'')) => match unquote(&source.text()[start + 1..], quote) {
            Some((value, rest)) if ends_line(rest) => (value, source.text().len() - rest.len()),
            _ => reject(
                "this value does not end with its closing quote",
                "close the quote and put nothing but a comment after it; inside double quotes, write a quote as `\\\"`",
            ),
        },
        Some('“' | '‘' | '„') => reject("this value is in curly quotes", "use straight quotes, or none"),
        _ => {
            let comment = raw.match_indices('#').find(|&(at, _)| raw[..at].ends_with(char::is_whitespace));
            (raw[..comment.map_or(raw.len(), |(at, _)| at)].trim().into(), line_end)
        }
    }
}

/// Splits `text` at the closing `quote`. Only double quotes know escapes.
fn unquote(text: &str, quote: char) -> Option<(String, &str)> {
    let (mut value, mut chars) = (String::new(), text.chars());
    loop {
        match chars.next()? {
            c if c == quote => return Some((value, chars.as_str())),
            '\\' if quote == '"' => match chars.next()? {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                't' => value.push('\t'),
                c @ ('"' | '\\' | '$') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
}

fn ends_line(rest: &str) -> bool {
    let rest = rest.lines().next().unwrap_or_default().trim_start();
    rest.is_empty() || rest.starts_with('#')
}
