//! Turns TOML into the tree.

use toml::de::{DeTable, DeValue};

use super::{Entry, Node, Value};
use crate::files::{Mark, Source, Span, source};

/// Reports each syntax error, and returns the tree of the statements that have none.
pub(super) fn parse(source: &Source<'_>) -> Node {
    // The parser's own recovery misreads what follows an error. Blanking the bad statement and parsing again does not.
    let mut text = source.text().to_owned();
    loop {
        let (table, errors) = DeTable::parse_recoverable(&text);
        let start = |error: &toml::de::Error| error.span().map_or(text.len(), |span| span.start);
        let Some(first) = errors.into_iter().min_by_key(start) else {
            return Node { span: 0..0, value: map(source, table.get_ref()) };
        };
        let bad = statement_around(&text, start(&first));
        let statement = &text[bad.clone()];
        // Without the lines after it, the message is about the statement alone.
        let error = DeTable::parse(&text[..bad.end]).err().unwrap_or(first);
        let span = error.span().filter(|span| (bad.start..=bad.end).contains(&span.start)).unwrap_or(bad.clone());
        source.syntax_error(Mark::secret(span), error.message(), help(error.message(), statement));
        if statement.trim().is_empty() {
            return Node { span: 0..0, value: Value::Nothing };
        }
        text.replace_range(bad.clone(), &" ".repeat(bad.len()));
    }
}

/// The statement that makes the parser fail at `at`. A bad `[table]` line takes its keys with it.
fn statement_around(text: &str, at: usize) -> Span {
    // It starts where the text before it was last whole: an unclosed bracket is only noticed on a later line.
    let starts: Vec<_> = source::lines(text).filter(|(_, line)| !line.trim().is_empty()).collect();
    let first = starts.iter().rposition(|&(start, _)| start <= at && DeTable::parse(&text[..start]).is_ok());
    let Some(first) = first else { return 0..0 };
    let ((start, line), rest) = (starts[first], &starts[first + 1..]);
    let is_header = |line: &str| line.trim_start().starts_with('[');
    let is_pair = |line: &str| line.split_once('=').is_some_and(|(key, _)| !key.contains(['{', ',']));
    let opens = line.contains(['[', '{']) || line.contains("\"\"\"") || line.contains("'''");
    let is_next = |next: &str| is_header(next) || !is_header(line) && (!opens || is_pair(next));
    let (last_start, last) = rest.iter().take_while(|(_, next)| !is_next(next)).last().unwrap_or(&starts[first]);
    start..last_start + last.len()
}

fn help(message: &str, statement: &str) -> &'static str {
    let line = statement.trim_start().lines().next().unwrap_or_default();
    if message.contains("duplicate") {
        "keep one of the two"
    } else if line.contains(['“', '”', '‘', '’']) {
        "use straight quotes, not curly ones"
    } else if line.starts_with("```") {
        "remove this Markdown fence"
    } else if line.contains('\u{a0}') {
        "this line has a no-break space: type a plain one in its place"
    } else if message.contains("escape") || message.contains("unicode") {
        "double each backslash, or use single quotes"
    } else if line.starts_with('[') {
        "a table starts with a line like `[server]`; quote a part with other signs, as in `[a.models.\"b/c\"]`"
    } else {
        "write `key = value`, with text in quotes and every quote and bracket closed"
    }
}

fn map(source: &Source<'_>, table: &DeTable<'_>) -> Value {
    let mut entries: Vec<_> = table
        .iter()
        .map(|(key, value)| Entry { key: key.get_ref().to_string(), key_span: key.span(), node: node(source, value) })
        .collect();
    entries.sort_by_key(|entry| entry.key_span.start);
    Value::Map(entries)
}

fn node(source: &Source<'_>, value: &toml::Spanned<DeValue<'_>>) -> Node {
    let span = value.span();
    let number = |number: Option<serde_json::Number>| match number {
        Some(number) => Value::Literal(number.into()),
        None => {
            source.syntax_error(Mark::secret(span.clone()), "this number is out of range", "use a smaller one");
            Value::Nothing
        }
    };
    let value = match value.get_ref() {
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Datetime(moment) => Value::Text(moment.to_string()),
        DeValue::Boolean(flag) => Value::Literal((*flag).into()),
        DeValue::Integer(digits) => number(i64::from_str_radix(digits.as_str(), digits.radix()).ok().map(Into::into)),
        DeValue::Float(digits) => number(digits.as_str().parse().ok().and_then(serde_json::Number::from_f64)),
        DeValue::Array(items) => Value::List(items.iter().map(|item| node(source, item)).collect()),
        DeValue::Table(table) => map(source, table),
    };
    Node { span, value }
}
