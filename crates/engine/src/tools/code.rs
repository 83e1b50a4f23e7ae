//! Tools written by the user, which run in worker processes.

use std::{collections::HashMap, path::PathBuf, time::Duration};

use async_trait::async_trait;
use everthread_app::{self as app, App, Problem};
use everthread_core::{Object, ToolSpec};
use everthread_workers::{CallError, Identity, LoadError, Options, Workers};
use futures_util::future::join_all;
use serde_json::Value;

use super::{CallContext, Checked, Tool, ToolError, user_value};

/// How long cancelled code may keep running before its worker is retired.
const GRACE: Duration = Duration::from_secs(5);

/// By file.
pub type CodeTools = HashMap<PathBuf, Checked>;

struct CodeTool {
    workers: Workers,
    file: PathBuf,
    spec: ToolSpec,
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
        let tool = Self { workers: workers.clone(), file: tool.file.clone(), spec, idempotent: info.idempotent };
        Checked::new(tool).map_err(|reason| LoadError {
            message: format!("`parameters` is not a valid JSON Schema: {reason}"),
            line: None,
            help: Some(r#"describe an object, such as { "type": "object", "properties": { … } }"#.into()),
        })
    }
}

#[async_trait]
impl Tool for CodeTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn is_idempotent(&self) -> bool {
        self.idempotent
    }

    async fn call(&self, args: Object, context: &CallContext<'_>) -> Result<Value, ToolError> {
        let identity = Identity {
            thread_id: context.thread.clone(),
            agent_id: context.agent_id.to_owned(),
            call_id: context.call.clone(),
            user: user_value(context.user),
            approved_by: None,
            context: Object::new(),
        };
        self.workers.call(&self.file, args, &identity).await.map_err(|error| match error {
            CallError::Threw(message) | CallError::Unavailable(message) => ToolError::Failed(message),
            CallError::WorkerLost(message) => ToolError::OutcomeUnknown(message),
        })
    }
}
