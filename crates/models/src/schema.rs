//! Tool schemas as services take them. One that a service dislikes fails every request, whichever tool is wanted.

use everthread_core::json::Object;
use serde_json::{Value, json};

const BRANCHES: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// `schema` as a plain object whose arrays all have `items`. That may allow more than the original, against which
/// arguments are checked.
pub(crate) fn portable(schema: &Value) -> Value {
    let mut plain = schema.as_object().cloned().unwrap_or_default();
    plain.retain(|key, _| !BRANCHES.contains(&key.as_str()) && !matches!(key.as_str(), "$schema" | "enum" | "not"));
    plain.insert("type".into(), "object".into());
    lift_branches(schema, &mut plain);
    let mut plain = Value::Object(plain);
    give_arrays_items(&mut plain);
    plain
}

/// Without this, a model would not learn of the properties that only a branch names.
fn lift_branches(schema: &Value, plain: &mut Object) {
    let branches = |key: &str| elements(&schema[key]).iter().map(|branch| referred(schema, branch));
    let mut forms = Object::new();
    for properties in BRANCHES.into_iter().flat_map(branches).filter_map(|branch| branch["properties"].as_object()) {
        properties.iter().for_each(|(name, form)| include(&mut forms, name, form));
    }
    for (name, forms) in forms {
        let form = if let [only] = elements(&forms) { only.clone() } else { json!({ "anyOf": forms }) };
        if let Value::Object(properties) = plain.entry("properties").or_insert(json!({})) {
            properties.entry(name).or_insert(form);
        }
    }
    for name in branches("allOf").flat_map(|branch| elements(&branch["required"])) {
        include(plain, "required", name);
    }
}

fn referred<'a>(root: &'a Value, schema: &'a Value) -> &'a Value {
    schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?)).unwrap_or(schema)
}

fn elements(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Adds `value` to the list under `key`, once.
fn include(lists: &mut Object, key: &str, value: &Value) {
    if let Value::Array(list) = lists.entry(key).or_insert(json!([]))
        && !list.contains(value)
    {
        list.push(value.clone());
    }
}

fn give_arrays_items(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    if keywords.get("type").is_some_and(|kind| kind == "array" || elements(kind).iter().any(|it| it == "array")) {
        keywords.entry("items").or_insert(json!({}));
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(give_arrays_items);
            }
            ("items" | "prefixItems" | "allOf" | "anyOf" | "oneOf", Value::Array(listed)) => {
                listed.iter_mut().for_each(give_arrays_items);
            }
            ("items" | "additionalProperties", inner) => give_arrays_items(inner),
            _ => {}
        }
    }
}
