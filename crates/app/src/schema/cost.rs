//! Bounds the work and the stack that checking one value takes, before the validator is asked.
//!
//! A recursive schema can be cheap for one value and ruinous for another, so its own limits are not enough.

use std::{collections::HashMap, ptr};

use everthread_core::json;
use serde_json::Value;

use super::parts;

/// A step is about one schema applied to one small value.
const MAX_STEPS: usize = 1_000_000;
/// A complaint about a union holds those of all its branches, so each step may take memory as well.
const MAX_STEPS_WITH_COMPLAINTS: usize = 200_000;
const MAX_DEPTH: usize = 200;

const BYTES_PER_STEP: usize = 64;
const STEPS_PER_BACKTRACKING_MATCH: usize = 100;

/// How much the validator may be asked for.
pub(super) enum Affordable {
    Complaints,
    /// Only whether the value is valid. For that it remembers what it found behind each `$ref`, and repeats no work.
    Verdict,
    Nothing,
}

pub(super) fn of(root: &Value, value: &Value) -> Affordable {
    let mut walk = Walk { root, known: HashMap::new(), steps_left: MAX_STEPS, has_unevaluated: false };
    match walk.cost(root, value, 1) {
        Some(cost) if cost.steps <= MAX_STEPS_WITH_COMPLAINTS => Affordable::Complaints,
        Some(cost) if cost.steps <= MAX_STEPS || !walk.has_unevaluated => Affordable::Verdict,
        _ => Affordable::Nothing,
    }
}

/// Visits each pair of a schema and a value that the validator might, once.
struct Walk<'a> {
    root: &'a Value,
    known: HashMap<(*const Value, *const Value), Cost>,
    steps_left: usize,
    /// The `unevaluated` keywords go through their neighbours again, and may not gain by what is remembered.
    has_unevaluated: bool,
}

#[derive(Clone, Copy)]
struct Cost {
    /// If nothing is remembered.
    steps: usize,
    depth: usize,
}

impl Walk<'_> {
    /// `None` if the walk is too long or too deep.
    fn cost(&mut self, schema: &Value, value: &Value, depth: usize) -> Option<Cost> {
        let pair = (ptr::from_ref(schema), ptr::from_ref(value));
        let known = self.known.get(&pair).copied();
        let mut cost = known.unwrap_or_else(|| Cost { steps: own_steps(schema, value), depth: 0 });
        if depth + cost.depth > MAX_DEPTH {
            return None;
        } else if known.is_some() {
            return known;
        }
        self.steps_left = self.steps_left.checked_sub(cost.steps)?;
        for (part, inner) in next_pairs(self.root, schema, value) {
            let inner = self.cost(part, inner, depth + 1)?;
            cost = Cost { steps: cost.steps.saturating_add(inner.steps), depth: cost.depth.max(inner.depth + 1) };
        }
        if let Some(of_names) = schema.get("propertyNames") {
            for name in value.as_object().into_iter().flat_map(|object| object.keys()) {
                // These values do not outlive the loop, so their addresses must not be remembered.
                let mut walk = Walk { known: HashMap::new(), ..*self };
                let inner = walk.cost(of_names, &name.as_str().into(), depth + 1)?;
                (self.steps_left, cost.steps) = (walk.steps_left, cost.steps.saturating_add(inner.steps));
            }
        }
        if ["unevaluatedProperties", "unevaluatedItems"].iter().any(|keyword| schema.get(keyword).is_some()) {
            (self.has_unevaluated, cost.steps) = (true, cost.steps.saturating_mul(cost.depth + 1));
        }
        self.known.insert(pair, cost);
        Some(cost)
    }
}

fn next_pairs<'a>(root: &'a Value, schema: &'a Value, value: &'a Value) -> Vec<(&'a Value, &'a Value)> {
    let mut pairs = Vec::from_iter(parts::for_same_value(root, schema).map(|part| (part, value)));
    for (name, inner) in value.as_object().into_iter().flatten() {
        pairs.extend(parts::for_property(schema, name).map(|part| (part, inner)));
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        pairs.extend(parts::for_item(schema, index).map(|part| (part, inner)));
    }
    pairs
}

/// The steps for the keywords of `schema` that hold no further schema.
fn own_steps(schema: &Value, value: &Value) -> usize {
    let matches = |text: &str| parts::patterns(schema).map(|pattern| match_steps(pattern, text)).sum::<usize>();
    let of_value = match value {
        Value::String(text) => text.len() / BYTES_PER_STEP + matches(text),
        Value::Object(object) => object.keys().map(|name| 1 + matches(name)).sum(),
        Value::Array(items) => items.len(),
        _ => 0,
    };
    // A complaint holds a copy of these.
    let quoted = ["const", "enum", "not", "required"].iter().filter_map(|keyword| schema.get(keyword));
    1 + of_value + quoted.map(json::size_of).sum::<usize>() / BYTES_PER_STEP
}

fn match_steps(pattern: &str, text: &str) -> usize {
    let scan = 1 + (pattern.len() + text.len()) / BYTES_PER_STEP;
    // A lookaround may scan the text again from each position.
    if parts::backtracks(pattern) { STEPS_PER_BACKTRACKING_MATCH + scan.saturating_mul(scan) } else { scan }
}
