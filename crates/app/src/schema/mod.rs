//! A compiled JSON Schema, for an answer or for a tool's arguments.

mod cost;
mod limits;
mod parts;

use std::{fmt, sync::Arc};

use everthread_core::text::excerpt;
use jsonschema::{Draft, PatternOptions, ValidationError, ValidationOptions, Validator};
use serde_json::Value;

const MAX_COMPLAINTS: usize = 5;
const COMPLAINT_CHARS: usize = 300;

/// A JSON Schema that values can be checked against. Clones share it.
#[derive(Clone)]
pub struct Schema(Arc<Compiled>);

struct Compiled {
    value: Value,
    validator: Validator,
    /// Whether it may be a stranger's, so that the cost of each check is limited.
    is_limited: bool,
}

impl Schema {
    /// Compiles the schema of an answer, which may come from an untrusted client. The error says what is wrong with
    /// it, and where.
    pub fn new(value: Value) -> Result<Self, String> {
        limits::check(&value)?;
        let patterns = PatternOptions::fancy_regex()
            .backtrack_limit(limits::MAX_BACKTRACKS)
            .size_limit(limits::MAX_COMPILED_PATTERN_BYTES);
        let validator =
            compile(&value, jsonschema::options().with_pattern_options(patterns).should_validate_formats(true))
                .map_err(complaint)?;
        Ok(Self(Arc::new(Compiled { value, validator, is_limited: true })))
    }

    /// Compiles the schema of a tool's arguments, without the limits of [`Self::new`].
    pub fn for_tool(value: Value) -> Result<Self, String> {
        let validator = compile(&value, jsonschema::options()).map_err(|error| error.to_string())?;
        Ok(Self(Arc::new(Compiled { value, validator, is_limited: false })))
    }

    pub fn value(&self) -> &Value {
        &self.0.value
    }

    /// The part of this schema that the `$ref` of `part` points at, if it has one.
    pub fn referred_by(&self, part: &Value) -> Option<&Value> {
        parts::referred(self.value(), part)
    }

    /// The schemas that `part` has for the item at `index` of an array.
    pub fn for_item(part: &Value, index: usize) -> impl Iterator<Item = &Value> {
        parts::for_item(part, index)
    }

    /// Fails with a few short complaints, each with the path of the value that it is about.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        let Compiled { value: schema, validator, is_limited } = &*self.0;
        if *is_limited {
            match cost::of(schema, value) {
                cost::Affordable::Complaints => {}
                cost::Affordable::Verdict if validator.is_valid(value) => return Ok(()),
                cost::Affordable::Verdict => return Err("the value does not match the schema".into()),
                cost::Affordable::Nothing => {
                    return Err("the value is too large or too deeply nested to be checked against this schema".into());
                }
            }
        }
        let complaints: Vec<_> = validator.iter_errors(value).take(MAX_COMPLAINTS).map(complaint).collect();
        if complaints.is_empty() { Ok(()) } else { Err(complaints.join("; ")) }
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(self.value()).finish()
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.value() == other.value()
    }
}

/// A schema seldom names its draft, and a tuple as draft 7 writes it is not valid in the current one.
fn compile(schema: &Value, options: ValidationOptions<'_>) -> Result<Validator, ValidationError<'static>> {
    let options = options.offline();
    options.build(schema).or_else(|error| options.with_draft(Draft::Draft7).build(schema).map_err(|_| error))
}

fn complaint(error: ValidationError<'_>) -> String {
    located(error.instance_path().as_str(), &error.to_string())
}

/// What was `said`, after the path that the JSON pointer gives.
fn located(pointer: &str, said: &str) -> String {
    let said = excerpt(said, COMPLAINT_CHARS);
    match pointer.strip_prefix('/') {
        Some(path) => format!("{path}: {said}"),
        None => said.into_owned(),
    }
}
