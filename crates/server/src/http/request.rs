//! A request as users' code is shown it.

use axum::http::{header, request::Parts};
use everthread_core::json::Object;
use serde_json::Value;

use super::query::Query;

/// Without its body, its path's parameters and its user, which whoever knows them adds.
pub(crate) fn describe(parts: &Parts) -> Object {
    let headers = parts.headers.keys().map(|name| {
        let values: Vec<_> =
            parts.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        (name.to_string(), Value::from(values.join(if name == header::COOKIE { "; " } else { ", " })))
    });
    let fields = [
        ("method", parts.method.as_str().into()),
        ("path", parts.uri.path().into()),
        ("headers", headers.collect()),
        ("query", Query::of(&parts.uri).into_pairs().collect()),
        ("params", Object::new().into()),
        ("body", Value::Null),
        ("user", Value::Null),
    ];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
