//! `writeTodos`: the plan that an agent keeps and viewers see.

use async_trait::async_trait;
use everthread_core::{
    display::StepDisplay,
    json::Object,
    message::{Call, Todo},
};
use serde::Deserialize;
use serde_json::json;

use super::{CallContext, Output, Tool, ToolError, spec, typed};
use crate::catalog::Checked;

const DESCRIPTION: &str = "Write your plan for a task of several steps, and write it again as each step starts or ends. \
                           The list replaces the one before.";

struct WriteTodos;

#[derive(Deserialize)]
struct Args {
    todos: Vec<Todo>,
}

pub(super) fn tool() -> Checked {
    let status = json!({ "type": "string", "enum": ["pending", "in_progress", "completed"] });
    let todo = json!({
        "type": "object",
        "properties": { "content": { "type": "string" }, "status": status },
        "required": ["content", "status"],
    });
    let properties = json!({ "todos": { "type": "array", "items": todo } });
    Checked::builtin(spec(Call::WRITE_TODOS, DESCRIPTION, properties, &["todos"]), WriteTodos)
}

#[async_trait]
impl Tool for WriteTodos {
    fn is_idempotent(&self) -> bool {
        true
    }

    fn display(&self, _: &Object) -> Option<StepDisplay> {
        StepDisplay::new(Some("plan"), Some("Updating the plan"))
    }

    async fn call(&self, args: Object, _: &CallContext<'_>) -> Result<Output, ToolError> {
        let Args { todos } = typed(args)?;
        let output = Output::from(json!({ "todos": todos }));
        Ok(Output { plan: Some(todos), ..output })
    }
}
