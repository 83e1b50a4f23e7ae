//! Calls the app's hooks. Whatever goes wrong in one stops what it guards.
//!
//! A hook runs in the same workers as tools do, with a plain `ctx`. That holds inside a workflow too, whose journal has
//! only the outcome of the call that the hook was about.

mod event;
mod model;
mod tool;

use std::{fmt::Display, path::Path};

use everthread_core::{hook::Hook, thread::Segment};
use everthread_workers::{CallError, Identity};
use serde_json::Value;

pub(crate) use self::tool::{Refusal, ToolHooks};
use crate::ctx::Ctx;

impl Ctx<'_> {
    /// Calls a hook once, within the time limit. Dropping the future cancels the call.
    async fn call_hook(
        &self,
        hook: Hook,
        file: &Path,
        args: &[Value],
        identity: &Identity,
    ) -> Result<Value, CallError> {
        let (catalog, limit) = (&self.work.catalog, self.work.catalog.limits().tool_call);
        let too_long = |_| Err(CallError::Threw(format!("It was stopped after {limit:?} (limits.tool_call)")));
        let call = catalog.workers.run_hook(file, hook, args, identity, self);
        tokio::time::timeout(limit, call).await.unwrap_or_else(too_long)
    }

    /// Calls a hook for its verdict, and again if its worker is lost, which may be a neighbour's doing.
    async fn consult(&self, hook: Hook, file: &Path, args: &[Value], identity: &Identity) -> Result<Value, CallError> {
        let mut attempts = 1;
        loop {
            match self.call_hook(hook, file, args, identity).await {
                Err(CallError::WorkerLost(_)) if attempts < Segment::MAX_LOSSES => attempts += 1,
                returned => return returned,
            }
        }
    }
}

/// Logs that a hook has failed, and says so in words for a model or a client.
fn failure(hook: Hook, file: &Path, cause: impl Display) -> String {
    log_failure(hook, file, &cause);
    format!("The {hook} hook failed: {cause}")
}

fn log_failure(hook: Hook, file: &Path, cause: &dyn Display) {
    tracing::warn!(%hook, file = %file.display(), %cause, "a hook failed");
}
