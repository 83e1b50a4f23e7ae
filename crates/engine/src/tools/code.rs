//! Calls a tool in users' code, which runs in a worker process.

use std::time::Duration;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use everthread_core::{json::Object, message::Attachment, thread::Segment};
use everthread_workers::{CallError, ReturnedFile, ToolResult};
use serde_json::Value;

use super::CallContext;
use crate::{
    catalog::{CodeTool, Output, ToolError},
    ctx::Ctx,
    error::Result,
};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A tool that is idempotent is called again if its worker is lost, which may be a neighbour's doing. One that has
/// `retry_on_error` is called again after it has thrown.
pub(super) async fn call(tool: &CodeTool, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
    let CallContext { call, agent, work, approved_by, .. } = *context;
    let identity = work.identity(&agent.definition.id, Some(&call.id), approved_by);
    let ctx = Ctx { work, agent: Some(agent) };
    let mut losses = 1..Segment::MAX_LOSSES;
    let mut pauses =
        (0..tool.retries).map(|retry| FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(retry)).min(LONGEST_PAUSE));
    loop {
        return match work.catalog.workers.call(&tool.file, args.clone(), &identity, &ctx).await {
            Ok(result) => with_files(result),
            Err(CallError::Threw(error)) if let Some(pause) = pauses.next() => {
                tracing::warn!(tool = call.name, error, ?pause, "trying a tool again");
                tokio::time::sleep(pause).await;
                continue;
            }
            Err(CallError::Threw(message) | CallError::Unavailable(message)) => Err(ToolError::Failed(message)),
            Err(CallError::WorkerLost(_)) if tool.idempotent && losses.next().is_some() => continue,
            Err(CallError::WorkerLost(message)) => Err(ToolError::OutcomeUnknown(message)),
        };
    }
}

/// Each file becomes an attachment, and its path takes its place in the value.
fn with_files(ToolResult { mut value, mut files }: ToolResult) -> Result<Output, ToolError> {
    let (mut attachments, mut unseen) = (Vec::new(), vec![&mut value]);
    while let Some(value) = unseen.pop().filter(|_| !files.is_empty()) {
        match value {
            Value::Array(items) => unseen.extend(items.iter_mut().rev()),
            Value::Object(fields) => unseen.extend(fields.values_mut().rev()),
            Value::String(text) if let Some(ReturnedFile { name, mime_type, data }) = files.remove(text) => {
                let named = mime_guess::from_path(&name).first_raw().unwrap_or("application/octet-stream");
                let mime_type = if mime_type.is_empty() { named } else { &mime_type };
                let (attachment, file) =
                    Attachment::new(name, mime_type, STANDARD.decode(data).map_err(ToolError::failed)?);
                *text = attachment.path.to_string();
                attachments.push((attachment, file));
            }
            _ => {}
        }
    }
    Ok(Output { attachments, ..value.into() })
}
