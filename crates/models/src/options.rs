//! The settings in a request body: ours, then the app's `extra_body`.

use everthread_core::json::Object;
use serde_json::Value;

/// An object of those `options` that are set.
pub(crate) fn set<const N: usize>(options: [(&str, Option<Value>); N]) -> Object {
    options.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

/// Lays `extra` over `ours`, except for the `reserved` keys. Where both have an object, its keys are replaced one by
/// one, so that adding one to a group of settings does not lose the others.
pub(crate) fn with_extra(mut ours: Object, extra: &Object, reserved: &[&str]) -> Object {
    for (key, value) in extra.iter().filter(|(key, _)| !reserved.contains(&key.as_str())) {
        match (ours.entry(key).or_insert(Value::Null), value) {
            (Value::Object(group), Value::Object(more)) => group.extend(more.clone()),
            (own, _) => *own = value.clone(),
        }
    }
    ours
}
