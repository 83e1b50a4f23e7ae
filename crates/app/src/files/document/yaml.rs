//! Turns YAML into the tree.

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, StrInput};

use super::{Entry, Node, Value};
use crate::files::{Mark, Source, Span, source};

const MAX_DEPTH: usize = 64;
const NOT_ALLOWED: &str = "YAML tags, anchors and aliases are not allowed";
const QUOTE_IT: &str = "if this is text, put the whole value in quotes";

/// Reports each syntax error and repeated key, and returns the tree of the rest.
pub(super) fn parse(source: &Source<'_>, part: Span) -> Node {
    let mut root = Builder::parse(source.text(), part.clone()).unwrap_or_else(|fault| recover(source, part, fault));
    drop_repeated_keys(source, &mut root);
    root
}

/// Reports nothing. A line such as `use: for: tins` gives its key the rest of the line, and what has no key is skipped.
/// All that follows the key `prose` is its text, unless YAML's quotes or a block say where that ends.
pub(super) fn parse_loosely(source: &Source<'_>, part: Span, prose: &str) -> Node {
    let text = source.text();
    let as_text = |piece: Span| {
        let (key, value) = text[piece.clone()].split_once(':')?;
        let key_span = piece.start..piece.start + key.len();
        let lines = value.lines().filter(|line| !line.starts_with('#'));
        let value = Value::Text(Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" "));
        Some(Entry { key: key.trim().into(), node: Node { span: key_span.clone(), value }, key_span })
    };
    let mut pieces = top_level_items(text, part.clone());
    pieces.dedup_by(|next, piece| {
        let goes_on = text[piece.clone()].starts_with(prose) && !text[next.clone()].contains(':');
        piece.end = if goes_on { next.end } else { piece.end };
        goes_on
    });
    let is_misread = |entry: &Entry| entry.key == prose && !matches!(entry.node.value, Value::Text(_) | Value::Nothing);
    let mut entries = Vec::<Entry>::new();
    for piece in pieces {
        let more = match Builder::parse(text, piece.clone()) {
            Ok(Node { value: Value::Map(more), .. }) if more.len() > 1 || !more.iter().any(is_misread) => more,
            Ok(Node { value: Value::Nothing, .. }) => continue,
            _ => Vec::from_iter(as_text(piece)),
        };
        for entry in more {
            if entries.iter().all(|first| first.key != entry.key) {
                entries.push(entry);
            }
        }
    }
    Node { span: part, value: Value::Map(entries) }
}

/// The parser stops at its first error, so each top-level item is parsed again on its own.
fn recover(source: &Source<'_>, part: Span, first: Fault) -> Node {
    let (mut entries, mut items, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    for piece in top_level_items(source.text(), part.clone()) {
        match Builder::parse(source.text(), piece.clone()) {
            Ok(Node { value: Value::Map(more), .. }) => entries.extend(more),
            Ok(Node { value: Value::List(more), .. }) => items.extend(more),
            Ok(Node { value: Value::Nothing, .. }) => {}
            Ok(Node { span, .. }) => {
                faults.push(Fault::new(span, "expected `key: value`", "put a colon and a plain space after the key"));
            }
            Err(fault) => faults.push(fault),
        }
    }
    if faults.is_empty() {
        faults.push(first);
    }
    for Fault { span, message, help } in faults {
        source.syntax_error(Mark::secret(span), message, help);
    }
    let value = match (entries.is_empty(), items.is_empty()) {
        (false, _) => Value::Map(entries),
        (true, false) => Value::List(items),
        (true, true) => Value::Nothing,
    };
    Node { span: part, value }
}

fn top_level_items(text: &str, part: Span) -> Vec<Span> {
    let mut margin = source::lines(&text[part.clone()])
        .filter(|(_, line)| line.starts_with(|c: char| !c.is_whitespace() && !"#]}".contains(c)))
        .peekable();
    let is_list = margin.peek().is_some_and(|(_, line)| line.starts_with('-'));
    let starts = margin.filter(|(_, line)| line.starts_with('-') == is_list).map(|(start, _)| part.start + start);
    let cuts: Vec<_> = [part.start].into_iter().chain(starts).chain([part.end]).collect();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn drop_repeated_keys(source: &Source<'_>, node: &mut Node) {
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| drop_repeated_keys(source, item)),
        Value::Map(entries) => {
            for mut entry in std::mem::take(entries) {
                if let Some(first) = entries.iter().find(|first| first.key == entry.key) {
                    let help = format!("it is also on line {}: keep one", source.line_of(first.key_span.start));
                    source.error(Mark::harmless(entry.key_span), format!("duplicate key `{}`", entry.key), help);
                } else {
                    drop_repeated_keys(source, &mut entry.node);
                    entries.push(entry);
                }
            }
        }
        _ => {}
    }
}

struct Fault {
    span: Span,
    message: String,
    help: &'static str,
}

impl Fault {
    fn new(span: Span, message: impl Into<String>, help: &'static str) -> Self {
        Self { span, message: message.into(), help }
    }
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    /// Where `text` starts in its file.
    base: usize,
}

impl<'a> Builder<'a> {
    fn parse(file: &'a str, part: Span) -> Result<Node, Fault> {
        let text = &file[part.clone()];
        let mut builder = Self { events: Parser::new_from_str(text), text, base: part.start };
        let root = builder.node(0)?.unwrap_or(Node { span: part, value: Value::Nothing });
        while let Some(more) = builder.node(0)? {
            if !matches!(more.value, Value::Nothing) {
                return Err(Fault::new(more.span, "a second YAML document starts here", "remove the `---` above it"));
            }
        }
        Ok(root)
    }

    /// The next node, or `None` at the end of what holds it.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Fault> {
        while let Some(next) = self.events.next() {
            let (event, place) = next.map_err(|error| self.explain(&error))?;
            let span = self.offset(&place.start)..self.offset(&place.end);
            let value = match event {
                _ if depth > MAX_DEPTH => return Err(Fault::new(span, "this is nested too deeply", "flatten it")),
                // These would silently swallow the first word of `title: !Urgent help`.
                Event::Scalar { tag: Some(_), .. } | Event::Scalar { anchor_id: 1.., .. } | Event::Alias { .. } => {
                    return Err(Fault::new(span, NOT_ALLOWED, QUOTE_IT));
                }
                Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } => match &*value {
                    "" | "~" | "null" | "Null" | "NULL" => Value::Nothing,
                    _ => Value::Plain(value.into()),
                },
                Event::Scalar { value, .. } => Value::Text(value.into()),
                Event::SequenceStart { .. } => Value::List(self.items(depth + 1)?),
                Event::MappingStart { .. } => Value::Map(self.entries(depth + 1)?),
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ => continue,
            };
            return Ok(Some(Node { span, value }));
        }
        Ok(None)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Node>, Fault> {
        std::iter::from_fn(|| self.node(depth).transpose()).collect()
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>, Fault> {
        let mut entries = Vec::new();
        while let Some(Node { span: key_span, value }) = self.node(depth)? {
            let (Value::Text(key) | Value::Plain(key)) = value else {
                return Err(Fault::new(key_span, "a key must be text", QUOTE_IT));
            };
            let node = match self.node(depth)? {
                None | Some(Node { value: Value::Nothing, .. }) => {
                    Node { span: key_span.clone(), value: Value::Nothing }
                }
                Some(node) => node,
            };
            entries.push(Entry { key, key_span, node });
        }
        Ok(entries)
    }

    fn offset(&self, marker: &Marker) -> usize {
        // A place in the trailing white space would be on the line after the mistake.
        self.base + marker.byte_offset().unwrap_or_default().min(self.text.trim_end().len())
    }

    fn explain(&self, error: &ScanError) -> Fault {
        use ErrorKind::*;
        let at = self.offset(error.marker());
        let line =
            source::lines(self.text).take_while(|&(start, _)| self.base + start <= at).last().unwrap_or_default();
        let has_tab = line.1.trim_start_matches(' ').starts_with('\t');
        let help = match error.kind() {
            _ if has_tab => return Fault::new(at..at, "this line is indented with a tab", "indent with spaces"),
            UnknownAnchor => return Fault::new(at..at, NOT_ALLOWED, QUOTE_IT),
            UnclosedQuotedScalar | InvalidQuotedScalarIndent => "close the quote",
            UnclosedFlowCollection { .. } | MismatchedFlowCollectionEnd { .. } => "close the bracket",
            UnknownQuotedScalarEscape | InvalidQuotedScalarHexEscape => "double each backslash, or use single quotes",
            SimpleKeyExpected => "put a colon and a plain space after the key",
            _ => "check the indentation, and put text in quotes if it holds `: ` or starts with a sign",
        };
        Fault::new(at..at, error.info(), help)
    }
}
