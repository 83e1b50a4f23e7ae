//! `writeTodos`: the plan that an agent keeps and viewers see.

use everthread_core::{
    json::Object,
    message::{Call, Todo},
};
use serde::Deserialize;
use serde_json::json;

use super::{spec, typed};
use crate::{
    catalog::{CheckedTool, Output, ToolError, ToolKind},
    error::Result,
};

const DESCRIPTION: &str = "Write your plan for a task of several steps, and write it again as each step starts or ends. \
                           The list replaces the one before.";

#[derive(Deserialize)]
struct Args {
    todos: Vec<Todo>,
}

pub(super) fn tool() -> CheckedTool {
    let status = json!({ "type": "string", "enum": ["pending", "in_progress", "completed"] });
    let todo = json!({
        "type": "object",
        "properties": { "content": { "type": "string" }, "status": status },
        "required": ["content", "status"],
    });
    let properties = json!({ "todos": { "type": "array", "items": todo } });
    CheckedTool::builtin(spec(Call::WRITE_TODOS, DESCRIPTION, properties, &["todos"]), ToolKind::WriteTodos)
}

pub(super) fn write(args: Object) -> Result<Output, ToolError> {
    let Args { todos } = typed(args)?;
    let output = Output::from(json!({ "todos": todos }));
    Ok(Output { plan: Some(todos), ..output })
}
