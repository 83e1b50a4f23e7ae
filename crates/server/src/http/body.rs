//! What is made of a request's body once it is read: JSON within the app's limits, and a fingerprint.

use axum::http::HeaderMap;
use everthread_app::Limits;
use everthread_core::json;
use everthread_engine::Idempotency;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::fault::Fault;

const MAX_KEY_BYTES: usize = 255;

pub(crate) fn parse(bytes: &[u8], limits: &Limits) -> Result<Value, Fault> {
    if bytes.len() > limits.json_values && json::count_values(bytes) > limits.json_values {
        return Err(Fault::TooManyValues(limits.json_values));
    }
    json::parse_within(bytes, limits.json_depth).map_err(|error| match error {
        json::Error::TooDeep { .. } => Fault::invalid(format!("{error} (limits.json_depth)")),
        error => Fault::invalid(format!("The request body is not valid JSON: {error}")),
    })
}

/// The request's `Idempotency-Key`, with a fingerprint of its body.
pub(crate) fn idempotency(headers: &HeaderMap, body: &Value) -> Result<Option<Idempotency>, Fault> {
    Ok(idempotency_key(headers)?.map(|key| Idempotency { key, fingerprint: fingerprint(body) }))
}

/// 32 hexadecimal digits that stand for a value, whatever its spacing and key order.
pub(crate) fn fingerprint(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    Sha256::digest(sorted.to_string())[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>, Fault> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
    let key = key.to_str().ok().filter(|key| (1..=MAX_KEY_BYTES).contains(&key.len()));
    let wrong = || Fault::invalid(format!("Idempotency-Key must be 1 to {MAX_KEY_BYTES} visible ASCII characters"));
    key.map(|key| Some(key.into())).ok_or_else(wrong)
}
