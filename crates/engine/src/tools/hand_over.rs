//! `handOver`: how a model gives its thread to a person.

use everthread_core::json::Object;
use serde_json::json;

use super::{CallContext, spec};
use crate::catalog::{CheckedTool, Output, ToolError, ToolKind, text_arg};

const DESCRIPTION: &str = "Hand this conversation over to a person, when the user asks for one or you cannot help.";
const DONE: &str = "A person will take over. Tell the user so in a sentence, and do nothing else.";

pub(super) fn tool() -> CheckedTool {
    let properties = json!({ "reason": { "type": "string", "description": "What that person needs to know" } });
    CheckedTool::builtin(spec("handOver", DESCRIPTION, properties, &["reason"]), ToolKind::HandOver)
}

pub(super) async fn call(args: Object, CallContext { work, agent, .. }: &CallContext<'_>) -> Result<Output, ToolError> {
    let (roles, reason) = (&agent.definition.handover, text_arg(&args, "reason"));
    let written = work.write(|tx| Ok(tx.begin_handover(roles, reason)?));
    written.await.map(|()| DONE.into()).map_err(ToolError::failed)
}
