//! Calls a tool in users' code, which runs in a worker process.

use everthread_core::json::Object;
use everthread_workers::CallError;

use super::CallContext;
use crate::{
    catalog::{CodeTool, Output, ToolError},
    ctx::Ctx,
    error::Result,
};

pub(super) async fn call(tool: &CodeTool, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
    let CallContext { call, agent, work, approved_by, .. } = *context;
    let identity = work.identity(&agent.definition.id, Some(&call.id), approved_by);
    match work.catalog.workers.call(&tool.file, args, &identity, &Ctx { work, agent: Some(agent) }).await {
        Ok(value) => Ok(value.into()),
        Err(CallError::Threw(message) | CallError::Unavailable(message)) => Err(ToolError::Failed(message)),
        Err(CallError::WorkerLost(message)) => Err(ToolError::OutcomeUnknown(message)),
    }
}
