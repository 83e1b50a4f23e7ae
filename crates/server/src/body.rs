//! Reads request bodies within the app's limits.

use std::time::Duration;

use axum::{body::Body, http::HeaderMap};
use everthread_app::Limits;
use everthread_core::json;
use everthread_engine::Idempotency;
use futures_util::StreamExt;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Fault;

/// How long a client may stay silent in the middle of a request.
pub(crate) const CLIENT_SILENCE: Duration = Duration::from_secs(30);
/// Most clients cannot read an answer until they have sent everything, so this much of an oversized body is read
/// and thrown away. Hanging up instead would show them a broken pipe and not the limit.
const DISCARD_BYTES: usize = 128 << 20;
const MAX_KEY_BYTES: usize = 255;

/// The body as JSON, or `None` if it is blank. The content type is not asked for, since `curl -d` sends another.
pub(crate) async fn read_json(body: Body, limits: &Limits) -> Result<Option<Value>, Fault> {
    read_json_within(body, (limits.body, "limits.body"), limits.json_depth).await
}

pub(crate) async fn read_json_within(
    body: Body,
    (limit, name): (usize, &'static str),
    depth: usize,
) -> Result<Option<Value>, Fault> {
    let bytes = read(body, limit, name).await?;
    if bytes.trim_ascii().is_empty() {
        return Ok(None);
    }
    json::parse_within(&bytes, depth).map(Some).map_err(|error| match error {
        json::Error::TooDeep { .. } => Fault::invalid(format!("{error} (limits.json_depth)")),
        error => Fault::invalid(format!("The request body is not valid JSON: {error}")),
    })
}

/// `name` is the setting that `limit` comes from.
pub(crate) async fn read(body: Body, limit: usize, name: &'static str) -> Result<Vec<u8>, Fault> {
    let (mut pieces, mut bytes, mut received) = (body.into_data_stream(), Vec::new(), 0);
    while received <= limit.saturating_add(DISCARD_BYTES) {
        let piece = tokio::time::timeout(CLIENT_SILENCE, pieces.next()).await;
        let Some(piece) = piece.map_err(|_| Fault::TooSlow(CLIENT_SILENCE))? else { break };
        let piece = piece.map_err(|error| Fault::invalid(format!("The request body cannot be read: {error}")))?;
        received += piece.len();
        if received <= limit {
            bytes.extend_from_slice(&piece);
        }
    }
    if received <= limit { Ok(bytes) } else { Err(Fault::TooLarge(limit, name)) }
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
