//! Answers that must match a JSON Schema: how a model is asked for one, and how its reply is read.
//!
//! The system prompt always holds the whole schema, since an API's own mode takes only a part of JSON Schema, and some
//! servers ignore that mode or never show the schema to the model. The check in [`read_output`] decides.

mod format;
mod nulls;
mod strict;

use everthread_app::Schema;
use everthread_core::json;
use serde_json::{Value, json};

pub(crate) use self::format::{Format, Refused, check_server};

const FENCE: &str = "```";

/// The system prompt, followed by the demand for an answer that matches `schema`.
pub(crate) fn system_prompt(system: &str, schema: &Schema, has_tools: bool) -> String {
    let gap = if system.is_empty() { "" } else { "\n\n" };
    let tools = if has_tools { "First call any tools that you need. " } else { "" };
    let (outline, schema) = (outline(schema).unwrap_or_else(|| ".".into()), schema.value());
    format!(
        "{system}{gap}This JSON Schema describes your final answer:\n{schema}\n\
         {tools}Write the final answer as JSON, and no other text{outline}"
    )
}

/// The keys of an answer that is an object. Without them, a small model answers with the schema itself.
fn outline(schema: &Schema) -> Option<String> {
    let properties = strict::top(schema)["properties"].as_object().filter(|properties| !properties.is_empty())?;
    let keys: Vec<_> = properties.keys().map(|name| format!("{}: ...", json!(name))).collect();
    Some(format!(": {{{}}}", keys.join(", ")))
}

/// The value in a reply's `text`, checked against `schema`, which comes from [`Schema::new`]. The error is a reason
/// that can be sent back to the model.
pub fn read_output(text: &str, schema: &Schema) -> Result<Value, String> {
    let mut value = strict::unwrapped(parse(text)?, schema);
    if schema.check(&value).is_err() {
        nulls::remove_placeholders(schema, &mut value);
        schema.check(&value).map_err(|wrong| format!("The answer does not match the schema: {wrong}"))?;
    }
    Ok(value)
}

fn parse(text: &str) -> Result<Value, String> {
    let read = |text: &str| json::parse_exact(text.trim().as_bytes());
    read(text)
        .or_else(|error| fenced(text).map_or(Err(error), read))
        .map_err(|error| format!("The answer is not valid JSON: {error}"))
}

/// The content of the first Markdown code block.
fn fenced(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once(FENCE)?;
    let rest = ["json", "JSON"].iter().find_map(|language| rest.strip_prefix(language)).unwrap_or(rest);
    // A fence that starts a line cannot be inside a JSON string.
    let end = rest.find(&format!("\n{FENCE}")).or_else(|| rest.rfind(FENCE));
    Some(&rest[..end.unwrap_or(rest.len())])
}

fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The names of the types that `schema` itself allows. Empty if it does not say.
fn types(schema: &Value) -> Vec<&str> {
    elements(&schema["type"]).iter().chain([&schema["type"]]).filter_map(Value::as_str).collect()
}

/// The values that `schema` itself allows, if it lists them.
fn choices(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or_else(|| schema.get("enum").map(elements))
}

fn is_required(schema: &Value, name: &str) -> bool {
    elements(&schema["required"]).iter().any(|required| required == name)
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn has_type(value: &Value, name: &str) -> bool {
    type_of(value) == name || name == "number" && value.is_number()
}
