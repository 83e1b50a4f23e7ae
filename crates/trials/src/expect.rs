//! Decides the expectations that need no judge.

use std::path::Path;

use everthread_app::cases::{CallPattern, Expectation, Expected, is_part_of};
use everthread_core::json::Object;
use everthread_workers::{CallError, Workers};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    outcome::Finding,
    seen::{Asked, Called, Ending, Seen},
};

const NONE: &str = "(none)";

/// `None` if it is met, or is the judge's to decide.
pub(crate) async fn unmet(
    Expectation { line, expected }: &Expectation,
    seen: &Seen,
    workers: &Workers,
) -> Option<Finding> {
    let Ending { error, output, .. } = &seen.ending;
    let pattern = |pattern: &CallPattern| written(&pattern.tool, &pattern.args);
    let calls =
        || listed(seen.calls.iter().map(|call| written(&call.name, call.ran_with.as_ref().unwrap_or(&call.args))));
    let (key, expected, actual) = match expected {
        Expected::Calls(wanted) if !follow(wanted, &seen.calls, Called::fits) => {
            ("calls", listed(wanted.iter().map(pattern)), calls())
        }
        Expected::NotCall(unwanted) if seen.calls.iter().any(|call| call.fits(unwanted)) => {
            ("not_calls", format!("no {}", pattern(unwanted)), calls())
        }
        Expected::Asks(wanted) if !follow(wanted, &seen.asks, Asked::fits) => (
            "asks",
            listed(wanted.iter().map(|it| it.text.clone())),
            listed(seen.asks.iter().cloned().map(String::from)),
        ),
        Expected::Contains(words) if !seen.text.contains(words) => ("contains", words.clone(), seen.text.clone()),
        Expected::Matches(regex) if !regex.is_match(&seen.text) => ("matches", regex.to_string(), seen.text.clone()),
        Expected::Output(part) if !is_part_of(part, output) => ("output", part.to_string(), output.to_string()),
        Expected::Error(words) if !error.as_ref().is_some_and(|error| error.contains(words)) => {
            ("error", words.clone(), error.clone().unwrap_or_default())
        }
        Expected::Check { file, function } => return check(*line, file, function, seen, workers).await,
        _ => return None,
    };
    let actual = if actual.is_empty() { NONE.into() } else { actual };
    Some(Finding::failure(*line, format!("`{key}` is not met")).with("expected", expected).with("actual", actual))
}

/// Whether `found` has each of `wanted`, in that order. If nothing is wanted, nothing may be found.
fn follow<W, F>(wanted: &[W], found: &[F], fits: impl Fn(&F, &W) -> bool) -> bool {
    let mut rest = found.iter();
    if wanted.is_empty() { found.is_empty() } else { wanted.iter().all(|one| rest.any(|it| fits(it, one))) }
}

fn written(tool: &str, args: &Object) -> String {
    if args.is_empty() { tool.into() } else { format!("{tool} {}", json!(args)) }
}

fn listed(mut items: impl ExactSizeIterator<Item = String>) -> String {
    if items.len() == 0 { NONE.into() } else { items.join("\n") }
}

async fn check(line: usize, file: &Path, function: &str, seen: &Seen, workers: &Workers) -> Option<Finding> {
    let name = format!("{}:{function}", file.display());
    let reason = match workers.ask_check(file, function, &json!(seen)).await {
        Ok(Value::Null | Value::Bool(true)) => return None,
        Ok(Value::Bool(false)) => "it returned false".into(),
        Err(CallError::Threw(reason)) => reason,
        Ok(other) => {
            let finding = Finding::error(line, format!("`{name}` must return true, false or nothing"));
            return Some(finding.with("returned", other.to_string()));
        }
        Err(error) => return Some(Finding::error(line, format!("`{name}` gave no result: {error}"))),
    };
    Some(Finding::failure(line, "`check` is not met").with("expected", name).with("actual", reason))
}

#[cfg(test)]
mod tests {
    use super::follow;

    #[test]
    fn what_is_wanted_must_come_in_order_and_as_often() {
        let follows = |wanted: &str, found: &str| follow(wanted.as_bytes(), found.as_bytes(), u8::eq);
        assert!(follows("ac", "abc") && follows("aa", "aba") && follows("", ""));
        assert!(!follows("ca", "abc") && !follows("aa", "abc") && !follows("", "a") && !follows("a", ""));
    }
}
