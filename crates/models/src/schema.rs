//! Tool schemas as services take them.

use std::borrow::Cow;

use serde_json::Value;

/// Gemini refuses a schema that has `$schema`, which tells a model nothing.
pub(crate) fn without_dialect(schema: &Value) -> Cow<'_, Value> {
    match schema.as_object().filter(|keys| keys.contains_key("$schema")) {
        Some(keys) => Cow::Owned(keys.clone().into_iter().filter(|(key, _)| key != "$schema").collect()),
        None => Cow::Borrowed(schema),
    }
}
