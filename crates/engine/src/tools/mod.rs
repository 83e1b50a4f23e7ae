//! Carries out tool calls, and describes the built-in tools.

pub(crate) mod ask;
mod code;
mod files;
mod forget;
mod hand_over;
mod mcp;
mod plan;
mod recall;
pub(crate) mod remember;
mod results;
mod skills;
pub(crate) mod task;

use std::{collections::HashMap, future::ready, path::PathBuf};

use everthread_app::{self as app, Builtin};
use everthread_core::{
    id::UserId,
    interrupt::Subject,
    json::Object,
    message::{Call, ToolSpec},
};
use everthread_tools::FileTool;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::remember::Remember;
pub(crate) use self::results::read_result_spec;
use crate::{
    catalog::{Agent, CheckedTool, Output, ToolError, ToolKind, Toolbox},
    error::Result,
    hooks::ToolHooks,
    observe::ToolCall,
    work::WorkContext,
};

/// Where a call is made, and with whose consent.
pub(crate) struct CallContext<'a> {
    pub(crate) call: &'a Call,
    pub(crate) agent: &'a Agent,
    pub(crate) work: &'a WorkContext,
    pub(crate) approved_by: Option<&'a UserId>,
    /// The subjects that were allowed.
    pub(crate) cleared: &'a [Subject],
    /// What a person has answered, if the call asks a question.
    pub(crate) answer: Option<&'a Value>,
}

impl CallContext<'_> {
    /// What the call would need consent for, by its own nature.
    pub(crate) async fn subjects(&self, tool: &ToolKind, args: &Object) -> Result<Vec<Subject>, ToolError> {
        match tool {
            ToolKind::File(tool) => Ok(Box::pin(tool.subjects(args, self.agent.definition.workspace.as_deref())).await),
            ToolKind::Remember(memory) => Box::pin(Remember(memory).subjects(args, self)).await,
            ToolKind::Forget(memory) => Box::pin(forget::subjects(memory, args, self)).await,
            _ => Ok(Vec::new()),
        }
    }

    pub(crate) fn hooks(&self) -> ToolHooks<'_> {
        ToolHooks { work: self.work, agent: self.agent, call: self.call, approved_by: self.approved_by }
    }

    /// Makes the call, within the time limit. `args` fit the tool's schema. Dropping the future cancels the call.
    ///
    /// Nothing but the `after_tool` hooks sees the tool's own result, not even the call's span.
    pub(crate) async fn run(&self, tool: &ToolKind, args: Object) -> Result<Output, ToolError> {
        let limit = self.work.catalog.limits().tool_call;
        let too_long =
            |_| Err(ToolError::OutcomeUnknown(format!("It was stopped after {limit:?} (limits.tool_call).")));
        let observed = ToolCall::begin(&self.work.catalog, self.call, &args);
        let args_for_hooks = if self.hooks().see_results() { args.clone() } else { Object::new() };
        let call = observed.origin().scope(self.dispatch(tool, args));
        let result = tokio::time::timeout(limit, call).await.unwrap_or_else(too_long);
        let result = self.hooks().after(&args_for_hooks, result).await;
        observed.end(result.as_ref().map(|output| &*output.text));
        result
    }

    /// Boxed, so that a run's own future does not have to hold the largest tool's.
    fn dispatch<'a>(&'a self, tool: &'a ToolKind, args: Object) -> BoxFuture<'a, Result<Output, ToolError>> {
        if let Some(mocked) = self.work.replica.stand_in().and_then(|stand_in| stand_in.mock(&self.call.name, &args)) {
            return Box::pin(ready(mocked.map(Output::from).map_err(ToolError::Failed)));
        }
        match tool {
            ToolKind::Code(tool) => Box::pin(code::call(tool, args, self)),
            ToolKind::Mcp(tool) => Box::pin(mcp::call(tool, args)),
            ToolKind::Native(tool) => (tool.call)(self.call),
            ToolKind::File(tool) => Box::pin(files::call(*tool, args, self)),
            ToolKind::WriteTodos => Box::pin(ready(plan::write(args))),
            ToolKind::ReadSkill => Box::pin(ready(Ok(skills::read(&args, &self.agent.definition.skills)))),
            ToolKind::ReadResult => Box::pin(results::read(args, self)),
            ToolKind::Remember(memory) => Box::pin(Remember(memory).call(args, self)),
            ToolKind::Recall(memory) => Box::pin(recall::call(memory, args, self)),
            ToolKind::Forget(memory) => Box::pin(forget::call(memory, args, self)),
            ToolKind::Ask => Box::pin(ready(
                self.answer
                    .cloned()
                    .map(Output::from)
                    .ok_or_else(|| ToolError::failed("Only a run can ask a question")),
            )),
            ToolKind::HandOver => Box::pin(hand_over::call(args, self)),
            ToolKind::Task => Box::pin(ready(Err(ToolError::failed("Only a run can call a subagent")))),
        }
    }
}

/// The tools that an agent lists, and those that come with its folders and its memory.
pub(crate) fn toolbox_of(agent: &app::Agent, imported: &HashMap<PathBuf, CheckedTool>) -> Toolbox {
    let listed = agent.tools.iter().filter_map(|tool| match tool {
        app::Tool::Code(tool) => imported.get(&tool.file).cloned(),
        app::Tool::Mcp(_) => None,
        app::Tool::Builtin(builtin) => Some(match builtin {
            Builtin::ReadFile => files::tool(FileTool::ReadFile),
            Builtin::WriteFile => files::tool(FileTool::WriteFile),
            Builtin::EditFile => files::tool(FileTool::EditFile),
            Builtin::ListDir => files::tool(FileTool::ListDir),
            Builtin::RunBash => files::tool(FileTool::RunBash),
            Builtin::WriteTodos => plan::tool(),
            Builtin::AskUser => ask::for_model(),
        }),
    });
    let memory = agent.memory.as_ref();
    let implied = [
        (!agent.subagents.is_empty() || agent.workflow.is_some()).then(|| task::tool(&agent.subagents)),
        (!agent.skills.is_empty()).then(|| skills::tool(&agent.skills)),
        memory.filter(|_| agent.remembers()).map(remember::tool),
        memory.map(recall::tool),
        memory.filter(|_| agent.forgets()).map(forget::tool),
        agent.hands_over().then(hand_over::tool),
    ];
    let unlisted = [results::tool()].into_iter().chain(agent.workflow.is_some().then(ask::for_workflow));
    Toolbox::new(listed.chain(implied.into_iter().flatten()).collect(), unlisted)
}

/// The spec of a built-in tool whose arguments are `properties`.
fn spec(name: &str, description: impl Into<String>, properties: Value, required: &[&str]) -> ToolSpec {
    let parameters = serde_json::json!({ "type": "object", "properties": properties, "required": required });
    ToolSpec { name: name.into(), description: description.into(), parameters }
}

fn typed<T: DeserializeOwned>(args: Object) -> Result<T, ToolError> {
    serde_json::from_value(args.into()).map_err(ToolError::failed)
}
