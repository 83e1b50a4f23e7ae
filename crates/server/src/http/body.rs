//! Reads request bodies within the app's limits.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    http::HeaderMap,
};
use everthread_app::Limits;
use everthread_core::json;
use everthread_engine::Idempotency;
use futures_util::StreamExt;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::time::{Instant, timeout_at};

use super::fault::Fault;

/// In bytes a second. A body that falls behind this pace by `limits.slow_client` is given up on.
const SLOWEST_PACE: f64 = 4096.0;
/// Most clients cannot read an answer until they have sent everything, so this much of an oversized body is read
/// and thrown away. Hanging up instead would show them a broken pipe and not the limit.
const DISCARD_BYTES: usize = 128 << 20;
const MAX_KEY_BYTES: usize = 255;

/// A limit in bytes, and the setting that it comes from.
pub(crate) type Size = (usize, &'static str);

/// The body as JSON, or `None` if it is blank. The content type is not asked for, since `curl -d` sends another.
pub(crate) async fn read_json(body: Body, limits: &Limits) -> Result<Option<Value>, Fault> {
    read_json_within(body, (limits.body, "limits.body"), limits).await
}

pub(crate) async fn read_json_within(body: Body, size: Size, limits: &Limits) -> Result<Option<Value>, Fault> {
    let bytes = read(body, size, limits).await?;
    if bytes.trim_ascii().is_empty() { Ok(None) } else { parse(&bytes, limits).map(Some) }
}

pub(crate) fn parse(bytes: &[u8], limits: &Limits) -> Result<Value, Fault> {
    if bytes.len() > limits.json_values && json::count_values(bytes) > limits.json_values {
        return Err(Fault::TooManyValues(limits.json_values));
    }
    json::parse_within(bytes, limits.json_depth).map_err(|error| match error {
        json::Error::TooDeep { .. } => Fault::invalid(format!("{error} (limits.json_depth)")),
        error => Fault::invalid(format!("The request body is not valid JSON: {error}")),
    })
}

pub(crate) async fn read(body: Body, (limit, name): Size, limits: &Limits) -> Result<Vec<u8>, Fault> {
    // Nothing is kept of a body that is known to be too large.
    let mut kept = (body.size_hint().lower() <= limit as u64).then(Vec::new);
    let (mut pieces, mut received, began) = (body.into_data_stream(), 0, Instant::now());
    while received <= limit.saturating_add(DISCARD_BYTES) {
        let on_pace = began + Duration::from_secs_f64(received as f64 / SLOWEST_PACE);
        let piece = timeout_at(on_pace.min(Instant::now()) + limits.slow_client, pieces.next()).await;
        let Some(piece) = piece.map_err(|_| Fault::TooSlow(limits.slow_client))? else { break };
        let piece = piece.map_err(|error| Fault::invalid(format!("The request body cannot be read: {error}")))?;
        received += piece.len();
        kept = kept.filter(|_| received <= limit);
        kept.iter_mut().for_each(|bytes| bytes.extend_from_slice(&piece));
    }
    kept.ok_or(Fault::TooLarge(limit, name))
}

/// The request's `Idempotency-Key`, with a fingerprint of its body that ignores spacing and key order.
pub(crate) fn idempotency(headers: &HeaderMap, body: &Value) -> Result<Option<Idempotency>, Fault> {
    let Some(key) = idempotency_key(headers)? else { return Ok(None) };
    let mut sorted = body.clone();
    sorted.sort_all_objects();
    let fingerprint = Sha256::digest(sorted.to_string())[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(Some(Idempotency { key, fingerprint }))
}

pub(crate) fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>, Fault> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
    let key = key.to_str().ok().filter(|key| (1..=MAX_KEY_BYTES).contains(&key.len()));
    let wrong = || Fault::invalid(format!("Idempotency-Key must be 1 to {MAX_KEY_BYTES} visible ASCII characters"));
    key.map(|key| Some(key.into())).ok_or_else(wrong)
}
