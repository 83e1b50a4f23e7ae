//! What a case expects of a turn. One that could never fail is a mistake.

use std::path::PathBuf;

use everthread_core::json::Object;
use regex::Regex;
use regex_syntax::hir::Look;
use serde_json::Value;

use super::subject::Scope;
use crate::files::{Field, Table};

const NEVER_FAILS: &str = "this could never fail";
const FILL_IT_IN: &str = "fill it in, or remove it";

fn empty(key: &str) -> String {
    format!("an empty `{key}` could never fail")
}

#[derive(Clone, Debug)]
pub struct Expectation {
    pub line: usize,
    pub expected: Expected,
}

#[derive(Clone, Debug)]
pub enum Expected {
    /// In this order, with any others between them. An empty list expects no call at all.
    Calls(Vec<CallPattern>),
    NotCall(CallPattern),
    /// Like [`Self::Calls`].
    Asks(Vec<AskPattern>),
    Contains(String),
    Matches(Regex),
    /// Part of the output.
    Output(Value),
    /// Words of the error with which the run fails or is refused.
    Error(String),
    /// `file` is relative to the app's root.
    Check {
        file: PathBuf,
        function: String,
    },
    Judge(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallPattern {
    pub tool: String,
    /// Part of the arguments.
    pub args: Object,
}

#[derive(Clone, Debug)]
pub struct AskPattern {
    /// A tool's name, or else words of a question.
    pub text: String,
    pub is_tool: bool,
}

impl CallPattern {
    pub fn fits_args(&self, args: &Object) -> bool {
        has_all(args, &self.args)
    }
}

/// An object may have further keys, at any depth. A list must have the same length, and 2 is 2.0.
pub fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => has_all(whole, part),
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(part, whole)| is_part_of(part, whole))
        }
        (Value::Number(part), Value::Number(whole)) if part.is_f64() || whole.is_f64() => {
            part.as_f64() == whole.as_f64()
        }
        _ => part == whole,
    }
}

fn has_all(whole: &Object, part: &Object) -> bool {
    part.iter().all(|(key, part)| whole.get(key).is_some_and(|whole| is_part_of(part, whole)))
}

pub(super) fn read(field: Field<'_>, scope: &Scope<'_>) -> Option<Vec<Expectation>> {
    if field.entries()?.is_empty() {
        return field.reject_key(NEVER_FAILS, "add an expectation, such as `contains: Refunded`");
    }
    field.table(|table| {
        let mut found = Vec::new();
        let mut add = |field: Field<'_>, expected: Option<Expected>| {
            found.extend(expected.map(|expected| Expectation { line: field.line(), expected }));
        };
        if let Some(field) = present(table, "calls") {
            add(field, field.list(|item| call(item, scope)).map(Expected::Calls));
        }
        each(table, "not_calls").for_each(|item| add(item, call(item, scope).map(Expected::NotCall)));
        if let Some(field) = present(table, "asks") {
            add(field, field.list(|item| ask(item, scope)).map(Expected::Asks));
        }
        each(table, "contains").for_each(|item| add(item, words(item).map(Expected::Contains)));
        each(table, "matches").for_each(|item| add(item, pattern(item).map(Expected::Matches)));
        if let Some(field) = present(table, "output") {
            add(field, output(field).map(Expected::Output));
        }
        each(table, "error").for_each(|item| add(item, words(item).map(Expected::Error)));
        each(table, "check").for_each(|item| add(item, check(item)));
        each(table, "judge").for_each(|item| add(item, words(item).map(Expected::Judge)));
        found
    })
}

fn present<'a>(table: &mut Table<'a>, key: &'static str) -> Option<Field<'a>> {
    let field = table.get_even_if_empty(key)?;
    if field.is_nothing() { field.reject_key(empty(key), FILL_IT_IN) } else { Some(field) }
}

/// The value of a key that takes one expectation or a list of them.
fn each<'a>(table: &mut Table<'a>, key: &'static str) -> impl Iterator<Item = Field<'a>> + use<'a> {
    let items = present(table, key).and_then(|field| match field.items() {
        items if items.is_empty() => field.reject(empty(key), FILL_IT_IN),
        items => Some(items),
    });
    items.into_iter().flatten()
}

fn words(field: Field<'_>) -> Option<String> {
    match field.text()? {
        text if text.trim().is_empty() => field.reject(empty(field.key()), FILL_IT_IN),
        text => Some(text),
    }
}

/// `tool`, or `{tool: {arguments}}`.
fn call(field: Field<'_>, scope: &Scope<'_>) -> Option<CallPattern> {
    if !field.is_table() {
        let tool = field.filled("name a tool")?;
        return scope.check_tool(&tool, field).map(|()| CallPattern { tool, args: Object::new() });
    }
    let [entry] = field.entries()?[..] else {
        return field.must_be("one call", "write each as an item of its own, such as `- refund: { amount: 89 }`");
    };
    scope.check_tool(entry.key(), entry)?;
    Some(CallPattern { tool: entry.key().into(), args: scope.args(entry.key(), entry)? })
}

fn ask(field: Field<'_>, scope: &Scope<'_>) -> Option<AskPattern> {
    let text = field.filled("name a tool, or write words of a question")?;
    if !scope.has_questions() {
        scope.check_tool(&text, field)?;
    }
    Some(AskPattern { is_tool: scope.tool_names().contains(&&*text), text })
}

fn pattern(field: Field<'_>) -> Option<Regex> {
    let text = field.text()?;
    match Regex::new(&text) {
        Ok(regex) if matches_everything(&regex) => {
            field.reject(NEVER_FAILS, "it matches any text; write `+` for `*`, or remove a `?` or a `|`")
        }
        Ok(regex) => Some(regex),
        Err(error) => {
            let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
            field.must_be(
                format_args!("a regular expression ({cause})"),
                r"put `\` before a sign that stands for itself",
            )
        }
    }
}

/// A pattern that matches nothing at the start of an empty text, or at its end, does so in every text.
fn matches_everything(regex: &Regex) -> bool {
    let Ok(looks) = regex_syntax::parse(regex.as_str()).map(|tree| tree.properties().look_set()) else { return false };
    let only = |allowed: [Look; 2]| looks.iter().all(|look| allowed.contains(&look));
    regex.is_match("") && (only([Look::Start, Look::StartLF]) || only([Look::End, Look::EndLF]))
}

fn output(field: Field<'_>) -> Option<Value> {
    match field.json()? {
        Value::Object(part) if part.is_empty() => field.reject(NEVER_FAILS, "name some of the output's keys"),
        part => Some(part),
    }
}

fn check(field: Field<'_>) -> Option<Expected> {
    let text = field.text()?;
    let Some((file, function)) = text.rsplit_once(':') else {
        return field.must_be("a file and a function", "write one such as `checks.py:is_polite`");
    };
    Some(Expected::Check { file: find_file(file, field)?, function: function.trim().into() })
}

/// The file that `field` names. Its path begins at the folder of the case's file, or else at the app's root.
pub(super) fn find_file(name: &str, field: Field<'_>) -> Option<PathBuf> {
    let (name, source) = (name.trim(), field.source());
    let found = [source.file().with_file_name(name), name.into()]
        .into_iter()
        .find(|path| source.folder().root().join(path).is_file());
    found.or_else(|| {
        field.reject(format!("there is no file `{name}`"), "write its path from this file's folder, or from the app's")
    })
}

#[cfg(test)]
mod tests {
    use regex::Regex;
    use serde_json::json;

    use super::{is_part_of, matches_everything};

    #[test]
    fn a_part_may_lack_keys_and_nothing_else() {
        let whole = json!({ "total": 89, "items": [{ "id": 9_007_199_254_740_993_u64, "name": "pot" }], "note": null });
        for part in [json!({ "total": 89.0 }), json!({ "items": [{ "name": "pot" }] }), json!({ "note": null })] {
            assert!(is_part_of(&part, &whole), "{part}");
        }
        let near_id = json!({ "items": [{ "id": 9_007_199_254_740_992_u64 }] });
        for part in [json!({ "total": "89" }), json!({ "items": [] }), json!({ "other": null }), near_id] {
            assert!(!is_part_of(&part, &whole), "{part}");
        }
    }

    #[test]
    fn only_a_pattern_that_no_text_escapes_matches_everything() {
        let is_idle = |pattern: &&str| matches_everything(&Regex::new(pattern).unwrap());
        assert!(["", ".*", "^.*", r"\d*$", "yes|", "(?m)^", "a?"].iter().all(is_idle));
        assert!(!["^$", ".+", "^[^!]*$", r"\d", r"\b"].iter().any(is_idle));
    }
}
