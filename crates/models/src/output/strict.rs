//! Rewrites a schema in the part of JSON Schema to which services can hold a model.
//!
//! Every object is closed. Constraints that a service may refuse are left out, and remain in the prompt and the check.

use std::ptr;

use everthread_app::Schema;
use everthread_core::json::Object;
use serde_json::{Value, json};

use super::{choices, elements, has_type, is_required, type_of, types};

/// The property that holds an answer which is not an object.
const WRAPPER: &str = "wrapped_answer";
/// More than any service takes.
const MAX_DEPTH: usize = 40;

const FORMATS: [&str; 9] = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];
/// These may admit properties that `properties` does not name, which a closed object would shut out.
const ADD_PROPERTIES: [&str; 5] = ["patternProperties", "then", "else", "dependentSchemas", "dependencies"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Every property is required, so an optional one becomes nullable.
    OpenAi,
    /// No bounds and no recursion.
    Anthropic,
    /// The top need not be an object.
    Gemini,
}

/// `None` if the dialect would shut out answers that matter, as it would for a map or a value of any type.
pub(super) fn form(schema: &Schema, dialect: Dialect) -> Option<Value> {
    let mut writer = Writer { schema, dialect, definitions: Vec::new() };
    let mut form = writer.write(top(schema), 0)?;
    if dialect != Dialect::Gemini && needs_wrapper(schema) {
        form = closed(Object::from_iter([(WRAPPER.into(), form)]), vec![WRAPPER]);
    }
    if !writer.definitions.is_empty() {
        form["$defs"] = writer.definitions.into_iter().map(|it| (it.name, it.form)).collect();
    }
    Some(form)
}

/// Takes an answer out of the object that [`form`] has put around it.
pub(super) fn unwrapped(mut value: Value, schema: &Schema) -> Value {
    let wrapper = value.as_object_mut().filter(|object| object.len() == 1 && needs_wrapper(schema));
    wrapper.and_then(|object| object.shift_remove(WRAPPER)).unwrap_or(value)
}

/// The schema's top, or what that refers to, as in pydantic's schema of a recursive model.
pub(super) fn top(schema: &Schema) -> &Value {
    let root = schema.value();
    schema.referred_by(root).filter(|_| root.get("properties").is_none()).unwrap_or(root)
}

fn needs_wrapper(schema: &Schema) -> bool {
    let top = top(schema);
    top.get("properties").is_none() || types(top).iter().any(|kind| *kind != "object")
}

struct Writer<'a> {
    schema: &'a Schema,
    dialect: Dialect,
    definitions: Vec<Definition<'a>>,
}

struct Definition<'a> {
    original: &'a Value,
    name: String,
    /// `None` while it is being written.
    form: Option<Value>,
}

impl<'a> Writer<'a> {
    fn write(&mut self, part: &'a Value, depth: usize) -> Option<Value> {
        let mut combining = ["$ref", "allOf", "anyOf", "oneOf"].into_iter().filter(|it| part.get(it).is_some());
        let keyword = combining.next();
        let is_mixed = combining.next().is_some() || keyword.is_some() && part.get("properties").is_some();
        if depth > MAX_DEPTH || is_mixed {
            return None;
        }
        let mut form = match keyword.map(|keyword| (keyword, elements(&part[keyword]))) {
            Some(("$ref", _)) => self.reference(part, depth)?,
            Some(("allOf", [only])) => self.write(only, depth + 1)?,
            Some(("allOf", _)) => return None,
            Some((_, branches)) => union(branches.iter().map(|it| self.write(it, depth + 1)).collect::<Option<_>>()?)?,
            None => union(kinds(part).into_iter().map(|it| self.typed(part, it, depth)).collect::<Option<_>>()?)?,
        };
        // OpenAI refuses any keyword beside a reference.
        if form.get("$ref").is_none() {
            copy(part, &["title", "description"], &mut form);
        }
        Some(form)
    }

    /// Services follow a reference only into `$defs`, and zod points at any earlier part.
    fn reference(&mut self, part: &Value, depth: usize) -> Option<Value> {
        let original = self.schema.referred_by(part)?;
        let known = self.definitions.iter().position(|it| ptr::eq(it.original, original));
        let index = known.unwrap_or(self.definitions.len());
        if known.is_none() {
            self.definitions.push(Definition { original, name: format!("part{index}"), form: None });
            self.definitions[index].form = Some(self.write(original, depth + 1)?);
        }
        let Definition { name, form, .. } = &self.definitions[index];
        (form.is_some() || self.dialect != Dialect::Anthropic).then(|| json!({ "$ref": format!("#/$defs/{name}") }))
    }

    /// What `part` allows of the type `kind`.
    fn typed(&mut self, part: &'a Value, kind: &str, depth: usize) -> Option<Value> {
        let (mut form, bounds): (_, &[&str]) = match kind {
            "object" => return self.object(part, depth),
            "array" => (json!({ "type": kind, "items": self.items(part, depth)? }), &["minItems", "maxItems"]),
            "integer" | "number" => (json!({ "type": kind }), &["minimum", "maximum"]),
            _ => (json!({ "type": kind }), &[]),
        };
        if self.dialect != Dialect::Anthropic {
            copy(part, bounds, &mut form);
        }
        if kind == "string" && FORMATS.iter().any(|format| part["format"] == *format) {
            copy(part, &["format"], &mut form);
        }
        if let Some(choices) = choices(part).filter(|_| !matches!(kind, "null" | "array")) {
            form["enum"] = choices.iter().filter(|choice| has_type(choice, kind)).cloned().collect();
        }
        Some(form)
    }

    fn object(&mut self, part: &'a Value, depth: usize) -> Option<Value> {
        let properties = part["properties"].as_object()?;
        let is_open = part.get("additionalProperties").map_or(properties.is_empty(), |others| *others != false)
            || ADD_PROPERTIES.iter().any(|keyword| part.get(keyword).is_some())
            || elements(&part["required"]).iter().filter_map(Value::as_str).any(|it| !properties.contains_key(it));
        if is_open {
            return None;
        }
        let (mut forms, mut required) = (Object::new(), Vec::new());
        for (name, property) in properties {
            let form = self.write(property, depth + 1)?;
            let is_optional = !is_required(part, name);
            let becomes_nullable = is_optional && self.dialect == Dialect::OpenAi;
            required.extend((!is_optional || becomes_nullable).then_some(name.as_str()));
            forms.insert(name.clone(), if becomes_nullable { nullable(form) } else { form });
        }
        Some(closed(forms, required))
    }

    /// Each item of a tuple may have the form of any position.
    fn items(&mut self, part: &'a Value, depth: usize) -> Option<Value> {
        let positions = elements(&part["prefixItems"]).iter().chain(elements(&part["items"]));
        let rest = [&part["items"], &part["additionalItems"]].into_iter().filter(|rest| rest.is_object());
        union(positions.chain(rest).map(|item| self.write(item, depth + 1)).collect::<Option<_>>()?)
    }
}

/// The types that `part` names or implies.
fn kinds(part: &Value) -> Vec<&str> {
    let mut kinds = types(part);
    match choices(part) {
        Some(choices) if kinds.is_empty() => kinds = choices.iter().map(type_of).collect::<Vec<_>>(),
        Some(choices) => kinds.retain(|kind| choices.iter().any(|choice| has_type(choice, kind))),
        None if kinds.is_empty() && part.get("properties").is_some() => kinds.push("object"),
        None => {}
    }
    kinds.sort_by_key(|kind| (*kind == "null", *kind));
    kinds.dedup();
    kinds
}

fn union(mut forms: Vec<Value>) -> Option<Value> {
    forms.dedup();
    if forms.len() > 1 { Some(json!({ "anyOf": forms })) } else { forms.pop() }
}

fn nullable(mut form: Value) -> Value {
    let only_null = json!({ "type": "null" });
    match form.get_mut("anyOf") {
        Some(Value::Array(branches)) if branches.contains(&only_null) => {}
        Some(Value::Array(branches)) => branches.push(only_null),
        _ => form = json!({ "anyOf": [form, only_null] }),
    }
    form
}

fn closed(properties: Object, required: Vec<&str>) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

fn copy(part: &Value, keywords: &[&str], form: &mut Value) {
    for keyword in keywords {
        if let Some(value) = part.get(keyword) {
            form[keyword] = value.clone();
        }
    }
}
