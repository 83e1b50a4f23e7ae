//! The file and shell tools, on the agent's workspace or else the thread's own files.

use everthread_core::json::Object;
use everthread_tools::{FileTool, Place};

use super::CallContext;
use crate::{
    catalog::{CheckedTool, Output, ToolError, ToolKind},
    error::Result,
};

pub(super) fn tool(tool: FileTool) -> CheckedTool {
    CheckedTool::builtin(tool.spec(), ToolKind::File(tool))
}

pub(super) async fn call(tool: FileTool, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
    let work = context.work;
    let place = match &context.agent.definition.workspace {
        Some(folder) => Place::Workspace(folder),
        None => Place::Thread { files: work, writing: &work.writing_files },
    };
    tool.call(args, place, context.cleared, &work.catalog.shell).await.map(Output::from).map_err(ToolError::failed)
}
