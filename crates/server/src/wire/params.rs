//! The values that a run's input gives to its route's `[name]` segments.

use everthread_app::Agent;
use everthread_core::json::Object;
use serde_json::Value;

use crate::http::Fault;

/// A parameter's value is rewritten with the thread's head at every step.
const MAX_BYTES: usize = 1024;

/// `field` is what the client calls `given`.
pub(crate) fn of(agent: &Agent, given: &Value, field: &str) -> Result<Object, Fault> {
    let param = |name: &String| {
        let value = given.get(name)?;
        Some(if value.as_str().map_or_else(|| value.to_string().len(), str::len) > MAX_BYTES {
            Err(Fault::invalid(format!("`{field}.{name}` is a route parameter, and may have {MAX_BYTES} bytes")))
        } else {
            Ok((name.clone(), value.clone()))
        })
    };
    agent.params.iter().filter_map(param).collect()
}
