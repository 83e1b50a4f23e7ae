//! Reads one value as the type that its key calls for.

use std::{fmt::Display, ops::RangeInclusive, str::FromStr};

use everthread_core::json::Object;

use super::{Document, Entry, Node, Table, Value};
use crate::{
    files::{Mark, Severity, Source, Span, env::Unexpanded},
    suggest,
};

/// A value with its key. An item of a list has the list's key.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    document: &'a Document<'a>,
    key: &'a str,
    key_span: &'a Span,
    node: &'a Node,
    role: Role,
    secret: bool,
    is_needed: bool,
}

#[derive(Clone, Copy)]
enum Role {
    Root,
    Value,
    Item,
}

impl<'a> Field<'a> {
    pub(super) fn root(document: &'a Document<'a>, name: &'a str) -> Self {
        Self {
            document,
            key: name,
            key_span: &document.root.span,
            node: &document.root,
            role: Role::Root,
            secret: false,
            is_needed: true,
        }
    }

    pub(super) fn child(self, entry: &'a Entry) -> Self {
        Self { key: &entry.key, key_span: &entry.key_span, node: &entry.node, role: Role::Value, ..self }
    }

    pub(crate) fn key(self) -> &'a str {
        self.key
    }

    pub(crate) fn source(self) -> &'a Source<'a> {
        self.document.source
    }

    /// The same field, whose value no error will show.
    pub(crate) fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    /// The same field. Unless it `is_needed`, a value within it that has an unset variable counts as absent.
    pub(crate) fn needed(self, is_needed: bool) -> Self {
        Self { is_needed, ..self }
    }

    /// The number, from 1, of the line on which the value starts.
    pub(crate) fn line(self) -> usize {
        self.source().line_of(self.node.span.start)
    }

    pub(crate) fn key_line(self) -> usize {
        self.source().line_of(self.key_span.start)
    }

    pub(crate) fn is_table(self) -> bool {
        matches!(self.node.value, Value::Map(_))
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self.node.value, Value::List(_))
    }

    pub(crate) fn is_nothing(self) -> bool {
        matches!(self.node.value, Value::Nothing)
    }

    pub(crate) fn report(self, severity: Severity, message: impl Into<String>, help: impl Into<String>) {
        let span = self.node.span.clone();
        let may_hide_more = matches!(self.node.value, Value::List(_) | Value::Map(_));
        let mark = if self.secret || may_hide_more { Mark::secret(span) } else { Mark::harmless(span) };
        self.source().report(severity, mark, message, help);
    }

    /// Reports an error, and gives the `None` that a reading method then returns.
    pub(crate) fn reject<T>(self, message: impl Into<String>, help: impl Into<String>) -> Option<T> {
        self.report(Severity::Error, message, help);
        None
    }

    /// As [`Self::reject`], where the mistake is in the key.
    pub(crate) fn reject_key<T>(self, message: impl Into<String>, help: impl Into<String>) -> Option<T> {
        self.source().error(Mark::harmless(self.key_span.clone()), message, help);
        None
    }

    /// Rejects the value with "`key` must be `wanted`".
    pub(crate) fn must_be<T>(self, wanted: impl Display, help: impl Into<String>) -> Option<T> {
        let subject = match self.role {
            Role::Root => self.key.into(),
            Role::Value => format!("`{}`", self.key),
            Role::Item => "this item".to_owned(),
        };
        self.reject(format!("{subject} must be {wanted}"), help)
    }

    /// Text where a list or table belongs is often a misplaced secret, so it is not shown.
    fn mismatch<T>(self, wanted: &str, help: impl Into<String>) -> Option<T> {
        let found = match &self.node.value {
            Value::Nothing => "empty",
            Value::Text(_) | Value::Plain(_) => "text",
            Value::Literal(serde_json::Value::Bool(_)) => "true or false",
            Value::Literal(_) => "a number",
            Value::List(_) => "a list",
            Value::Map(_) => "a table",
        };
        self.secret().must_be(format_args!("{wanted}, not {found}"), help)
    }

    pub(crate) fn text(self) -> Option<String> {
        match &self.node.value {
            Value::Text(text) | Value::Plain(text) => self.expand(text),
            _ => self.mismatch("text", "write one value, in quotes"),
        }
    }

    /// Trimmed text that is not blank.
    pub(crate) fn filled(self, help: &str) -> Option<String> {
        match self.text()?.trim() {
            "" => self.must_be("text that is not blank", help),
            text => Some(text.into()),
        }
    }

    /// Any single value as trimmed text. Numbers and flags are read from this, so that `"${NAME}"` can give them.
    pub(super) fn scalar(self, wanted: &str, help: &str) -> Option<String> {
        match &self.node.value {
            Value::Text(text) | Value::Plain(text) => Some(self.expand(text)?.trim().into()),
            Value::Literal(literal) => Some(literal.to_string()),
            _ => self.mismatch(wanted, help),
        }
    }

    fn expand(self, text: &str) -> Option<String> {
        let Some(env) = self.document.env else { return Some(text.into()) };
        let explain = |fault: &Unexpanded| match fault {
            Unexpanded::Unset { .. } if !self.is_needed => {}
            Unexpanded::Unset { name, meant } => {
                let guess = meant.as_ref().map(|meant| format!("did you mean `{meant}`? Or ")).unwrap_or_default();
                let help = format!("{guess}set it in the environment or in .env, or write `${{{name}:-default}}`");
                self.report(Severity::Error, format!("the variable `{name}` is not set"), help);
            }
            Unexpanded::Malformed => {
                let help = "write `${NAME}` or `${NAME:-default}`, or `$${` for the two signs themselves";
                self.report(Severity::Error, "this `${` does not start a variable", help);
            }
        };
        env.expand(text).inspect_err(|faults| faults.iter().for_each(explain)).ok()
    }

    pub(crate) fn flag(self) -> Option<bool> {
        self.flag_or("true or false", "write `true` or `false`")
    }

    /// A flag, for a key that takes something else as well. `wanted` and `help` name both.
    pub(crate) fn flag_or(self, wanted: &str, help: &str) -> Option<bool> {
        match self.scalar(wanted, help)?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => self.must_be(wanted, help),
        }
    }

    pub(crate) fn integer<T: FromStr + PartialOrd + Display>(self, range: RangeInclusive<T>) -> Option<T> {
        self.within("a whole number", range)
    }

    pub(crate) fn number(self, range: RangeInclusive<f64>) -> Option<f64> {
        self.within("a number", range)
    }

    fn within<T: FromStr + PartialOrd + Display>(self, wanted: &str, range: RangeInclusive<T>) -> Option<T> {
        let help = format!("write {wanted} from {} to {}", range.start(), range.end());
        match self.scalar(wanted, &help)?.replace('_', "").parse() {
            Ok(number) if range.contains(&number) => Some(number),
            Ok(_) => self.reject(format!("`{}` is out of range", self.key), help),
            Err(_) => self.must_be(wanted, help),
        }
    }

    /// One of a fixed set of words, in any letter case.
    pub(crate) fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Option<T> {
        let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
        let wanted = format!("one of {}", suggest::listing(&words));
        let given = self.scalar("a word", &format!("use {wanted}"))?;
        match choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&given)) {
            Some(&(_, choice)) => Some(choice),
            None => self.reject(format!("unknown value for `{}`", self.key), suggest::hint(&given, &words)),
        }
    }

    /// The items of a list. Any other value counts as a list of one.
    pub(crate) fn items(self) -> Vec<Self> {
        match &self.node.value {
            Value::List(nodes) => nodes.iter().map(|node| Self { node, role: Role::Item, ..self }).collect(),
            Value::Nothing => Vec::new(),
            _ => vec![self],
        }
    }

    /// Reads each of [`Self::items`], and keeps those that are right.
    pub(crate) fn list<T>(self, read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        Some(self.items().into_iter().filter_map(read).collect())
    }

    /// As [`Self::list`], where an empty list is a mistake.
    pub(crate) fn filled_list<T>(self, help: &str, read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        if self.items().is_empty() {
            return self.reject(format!("`{}` is an empty list", self.key), help);
        }
        self.list(read).filter(|items| !items.is_empty())
    }

    fn map(self) -> Option<&'a [Entry]> {
        match &self.node.value {
            Value::Map(entries) => Some(entries),
            Value::Nothing => Some(&[]),
            _ if self.document.env.is_some() => self.mismatch("a table", "write `[table]`, then `key = value` lines"),
            _ => self.mismatch("keys with values", "write `key: value`, with a plain space after the colon"),
        }
    }

    /// Reads a table whose keys are ours. Each key that `read` does not ask for is reported as unknown.
    pub(crate) fn table<T>(self, read: impl FnOnce(&mut Table<'a>) -> T) -> Option<T> {
        let mut table = Table::new(self, self.map()?);
        let value = read(&mut table);
        table.finish();
        Some(value)
    }

    /// The values of a table whose keys are the user's own names.
    pub(crate) fn entries(self) -> Option<Vec<Self>> {
        Some(self.map()?.iter().map(|entry| self.child(entry)).collect())
    }

    /// A table of anything.
    pub(crate) fn object(self) -> Option<Object> {
        Some(self.entries()?.into_iter().filter_map(|field| Some((field.key.into(), field.json()?))).collect())
    }

    /// A value of any kind.
    pub(crate) fn json(self) -> Option<serde_json::Value> {
        Some(match &self.node.value {
            Value::Nothing => serde_json::Value::Null,
            Value::Literal(literal) => literal.clone(),
            Value::Text(text) => self.expand(text)?.into(),
            Value::Plain(text) => match text.as_str() {
                "true" | "True" | "TRUE" => true.into(),
                "false" | "False" | "FALSE" => false.into(),
                _ => text.parse().map_or_else(|_| text.as_str().into(), serde_json::Value::Number),
            },
            Value::List(_) => self.list(Self::json)?.into(),
            Value::Map(_) => self.object()?.into(),
        })
    }
}
