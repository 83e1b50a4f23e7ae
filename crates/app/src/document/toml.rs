//! Turns TOML into the tree.

use toml::de::{DeTable, DeValue};

use super::{Entry, Node, Value};
use crate::{
    excerpt::Mark,
    source::{self, Source, Span},
};

/// Reports each syntax error, and returns the tree of the statements that have none.
pub(super) fn parse(source: &Source<'_>) -> Node {
    // The parser's own recovery misreads what follows an error. Blanking the bad statement and parsing again does not.
    let mut text = source.text().to_owned();
    loop {
        let error = match DeTable::parse(&text) {
            Ok(table) => return Node { span: 0..0, value: map(source, table.get_ref()) },
            Err(error) => error,
        };
        let span = error.span().unwrap_or_default();
        let bad = statement_around(&text, span.start);
        let statement = &text[bad.clone()];
        let span = if bad.contains(&span.start) { span } else { bad.clone() };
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
    let Some([(start, line), rest @ ..]) = first.map(|first| &starts[first..]) else { return 0..0 };
    let is_header = |line: &str| line.trim_start().starts_with('[');
    let is_pair = |line: &str| line.split_once('=').is_some_and(|(key, _)| !key.contains(['{', ',']));
    let opens = line.contains(['[', '{']) || line.contains("\"\"\"") || line.contains("'''");
    let next = rest.iter().find(|(_, next)| is_header(next) || !is_header(line) && (!opens || is_pair(next)));
    *start..next.map_or(text.len(), |&(start, _)| start - 1)
}

fn help(message: &str, statement: &str) -> &'static str {
    let line = statement.trim_start().lines().next().unwrap_or_default();
    if message.contains("duplicate") {
        "keep one of the two"
    } else if line.contains(['“', '”', '‘', '’']) {
        "use straight quotes, not curly ones"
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
