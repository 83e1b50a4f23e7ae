//! Tools written by the user, which run in worker processes.

use std::{collections::HashMap, path::PathBuf, time::Duration};

use async_trait::async_trait;
use everthread_app::{self as app, App, Problem};
use everthread_core::{Look, Object, ToolSpec};
use everthread_workers::{CallError, Identity, LoadError, Options, Workers};
use futures_util::future::join_all;

use super::{CallContext, Checked, Output, Tool, ToolError, user_value};

/// How long cancelled code may keep running before its worker is retired.
const GRACE: Duration = Duration::from_secs(5);

/// By file.
pub type CodeTools = HashMap<PathBuf, Checked>;

struct CodeTool {
    workers: Workers,
    file: PathBuf,
    look: Option<Look>,
    idempotent: bool,
}

/// Imports each tool, which leaves its worker warm. Those that fail become problems.
pub(crate) async fn import(app: &App, tools: Vec<&app::CodeTool>, problems: &mut Vec<Problem>) -> CodeTools {
    let env = app.env.iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let workers = Workers::new(Options { root: app.root.clone(), env, grace: GRACE });
    let imports = join_all(tools.iter().map(|tool| CodeTool::import(&workers, tool))).await;
    let mut imported = CodeTools::new();
    for (tool, import) in tools.into_iter().zip(imports) {
        match import {
            Ok(checked) => _ = imported.insert(tool.file.clone(), checked),
            Err(LoadError { message, line, help }) => {
                problems.push(Problem::in_file(&app.root, &tool.file, line, message, help));
            }
        }
    }
    imported
}

impl CodeTool {
    async fn import(workers: &Workers, tool: &app::CodeTool) -> Result<Checked, LoadError> {
        let info = workers.describe(&tool.file).await?;
        let spec = ToolSpec { name: tool.name.clone(), description: info.description, parameters: info.parameters };
        let look = Look::new(info.icon.as_deref(), info.label.as_deref());
        let tool = Self { workers: workers.clone(), file: tool.file.clone(), look, idempotent: info.idempotent };
        Checked::new(spec, tool).map_err(|reason| LoadError {
            message: format!("`parameters` is not a valid JSON Schema: {reason}"),
            line: None,
            help: Some(r#"describe an object, such as { "type": "object", "properties": { … } }"#.into()),
        })
    }
}

#[async_trait]
impl Tool for CodeTool {
    fn is_idempotent(&self) -> bool {
        self.idempotent
    }

    fn look(&self, _: &Object) -> Option<Look> {
        self.look.clone()
    }

    async fn call(&self, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
        let identity = Identity {
            thread_id: context.runner.thread.id.clone(),
            agent_id: context.agent.definition.id.clone(),
            call_id: context.call.clone(),
            user: user_value(&context.runner.thread.owner),
            approved_by: context.approved_by.cloned(),
            context: Object::new(),
        };
        self.workers.call(&self.file, args, &identity).await.map(Output::from).map_err(|error| match error {
            CallError::Threw(message) | CallError::Unavailable(message) => ToolError::Failed(message),
            CallError::WorkerLost(message) => ToolError::OutcomeUnknown(message),
        })
    }
}
