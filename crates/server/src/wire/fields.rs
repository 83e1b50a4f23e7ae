//! Reads and checks fields that the requests of several surfaces have.

use everthread_app::{Backing, Schema};
use everthread_core::{
    json::{self, Object},
    run::RunRecord,
};
use everthread_engine::Agent;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::http::Fault;

/// A wrong field is named by its path, but its value is not repeated, since it may be a secret.
pub(crate) fn typed<T: DeserializeOwned>(body: Value) -> Result<T, Fault> {
    serde_path_to_error::deserialize(body).map_err(|error| {
        let said = error.inner().to_string();
        Fault::invalid(match said.rsplit_once(", expected ") {
            Some((_, "usize" | "u32" | "u64")) => format!("`{}` must be a whole number, 0 or more", error.path()),
            Some((_, expected)) => format!("`{}` must be {expected}", error.path()),
            None if error.path().iter().next().is_none() => format!("The request body has a {said}"),
            None => format!("`{}` has a {said}", error.path()),
        })
    })
}

/// Checks a schema for a run's output. `field` is what the client calls it.
pub(crate) fn check_schema(schema: &Value, field: &str, Agent { definition, .. }: &Agent) -> Result<(), Fault> {
    if !matches!(definition.side_a, Backing::Prompt) {
        let message = format!("`{field}` is for a model's answer or a workflow's value, and this route has neither");
        return Err(Fault::invalid(message));
    }
    let invalid = |wrong| Fault::invalid(format!("`{field}` is not a valid JSON Schema: {wrong}"));
    Schema::new(schema.clone()).map(drop).map_err(invalid)
}

/// A thread's metadata as a client may set it. The server writes the other keys, and clients and access checks rely on
/// them.
pub(crate) fn thread_metadata(mut given: Object) -> Object {
    given.retain(|key, _| !["route", "parked_route", "b4:access"].contains(&key.as_str()));
    given
}

/// For a run's.
pub(crate) fn check_metadata(metadata: Object) -> Result<Object, Fault> {
    match json::size_of(&metadata) {
        0..=RunRecord::MAX_METADATA_BYTES => Ok(metadata),
        _ => Err(Fault::invalid(format!("`metadata` may have {} bytes as JSON", RunRecord::MAX_METADATA_BYTES))),
    }
}
