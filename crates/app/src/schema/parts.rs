//! The schemas inside a schema, by the value that they apply to. Where drafts differ, those of all drafts count.

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// The part of `root` that the `$ref` of `schema` points at.
pub(super) fn referred<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
    root.pointer(&percent_decode_str(pointer).decode_utf8().ok()?)
}

/// Those that apply to the same value as `schema`.
pub(super) fn for_same_value<'a>(root: &'a Value, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
    let listed = under(schema, &["allOf", "anyOf", "oneOf", "not", "if", "then", "else"]);
    listed.chain(named(schema, &["dependentSchemas", "dependencies"])).chain(referred(root, schema))
}

/// Those that may apply to the property `name`.
pub(super) fn for_property<'a>(schema: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    let own = schema["properties"].get(name).or(schema.get("additionalProperties"));
    own.into_iter().chain(named(schema, &["patternProperties"])).chain(schema.get("unevaluatedProperties"))
}

/// Those that may apply to the item at `index`.
pub(super) fn for_item(schema: &Value, index: usize) -> impl Iterator<Item = &Value> {
    let items = match &schema["items"] {
        Value::Array(positions) => positions.get(index).or(schema.get("additionalItems")),
        _ => schema.get("items"),
    };
    schema["prefixItems"].get(index).into_iter().chain(items).chain(under(schema, &["contains", "unevaluatedItems"]))
}

/// Those that apply to anything inside a value.
pub(super) fn for_contents(schema: &Value) -> impl Iterator<Item = &Value> {
    let of_objects = under(schema, &["additionalProperties", "unevaluatedProperties", "propertyNames"]);
    let of_arrays = under(schema, &["items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"]);
    named(schema, &["properties", "patternProperties"]).chain(of_objects).chain(of_arrays)
}

/// The regular expressions of `schema` itself.
pub(super) fn patterns(schema: &Value) -> impl Iterator<Item = &str> {
    let of_names = schema["patternProperties"].as_object().into_iter().flat_map(|patterns| patterns.keys());
    schema["pattern"].as_str().into_iter().chain(of_names.map(String::as_str))
}

/// Whether a pattern may have a lookaround, a backreference or a word boundary, which rule out a match in linear time.
pub(super) fn backtracks(pattern: &str) -> bool {
    let pattern = pattern.replace("(?:", "");
    pattern.as_bytes().windows(2).any(|pair| matches!(pair, b"(?" | [b'\\', b'1'..=b'9' | b'k' | b'b' | b'B']))
}

/// The values of `keywords` that hold a schema or a list of schemas.
fn under<'a>(schema: &'a Value, keywords: &'static [&str]) -> impl Iterator<Item = &'a Value> {
    let held = keywords.iter().filter_map(|keyword| schema.get(keyword));
    held.flat_map(|held| held.as_array().map_or(std::slice::from_ref(held), Vec::as_slice))
}

/// The values of `keywords` that hold schemas by name.
fn named<'a>(schema: &'a Value, keywords: &'static [&str]) -> impl Iterator<Item = &'a Value> {
    keywords.iter().filter_map(|keyword| schema[keyword].as_object()).flat_map(|schemas| schemas.values())
}
