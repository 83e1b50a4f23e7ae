//! What the run loop needs of a tool, wherever its code runs.

mod code;
mod files;
mod mcp;
mod plan;
mod recall;
mod remember;
mod results;
mod skills;
pub(crate) mod task;

use async_trait::async_trait;
use everthread_app::{self as app, Builtin, Writes};
use everthread_core::{
    display::StepDisplay,
    id::UserId,
    interrupt::Subject,
    json::Object,
    message::{Call, Media, Todo, ToolSpec},
    user::User,
};
use everthread_tools::FileTool;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::results::{READ_RESULT, read_result_spec};
pub use self::{code::Code, mcp::Servers};
use self::{files::Files, recall::Recall, remember::Remember};
use crate::{
    catalog::{Agent, Toolbox},
    observe::ToolCall,
    work::WorkContext,
};

#[async_trait]
pub trait Tool: Send + Sync {
    /// Whether a call that a crash cut short may be made again.
    fn is_idempotent(&self) -> bool;

    /// How clients may show a call.
    fn display(&self, _args: &Object) -> Option<StepDisplay> {
        None
    }

    /// What the call would need consent for, by its own nature.
    async fn subjects(&self, _args: &Object, _context: &CallContext<'_>) -> Result<Vec<Subject>, ToolError> {
        Ok(Vec::new())
    }

    /// `args` fit the tool's schema. Dropping the future cancels the call.
    async fn call(&self, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError>;
}

/// Where a call is made, and with whose consent.
pub struct CallContext<'a> {
    pub call: &'a Call,
    pub(crate) agent: &'a Agent,
    pub(crate) work: &'a WorkContext,
    pub(crate) approved_by: Option<&'a UserId>,
    /// The subjects that were allowed.
    pub(crate) cleared: &'a [Subject],
}

impl CallContext<'_> {
    /// Makes the call, within the time limit.
    pub(crate) async fn run(&self, tool: &dyn Tool, args: Object) -> Result<Output, ToolError> {
        let limit = self.work.catalog.limits().tool_call;
        let too_long =
            |_| Err(ToolError::OutcomeUnknown(format!("It was stopped after {limit:?} (limits.tool_call).")));
        let observed = ToolCall::begin(&self.work.catalog, self.call, &args);
        let call = observed.origin().scope(tool.call(args, self));
        let result = tokio::time::timeout(limit, call).await.unwrap_or_else(too_long);
        observed.end(result.as_ref().map(|output| &*output.text));
        result
    }
}

/// What a call returns.
#[derive(Debug, Default)]
pub struct Output {
    pub text: String,
    /// The text is JSON.
    pub structured: bool,
    pub plan: Option<Vec<Todo>>,
    pub media: Vec<Media>,
}

/// A string is the result as it is, and anything else is its JSON.
impl<T: Into<Value>> From<T> for Output {
    fn from(value: T) -> Self {
        match value.into() {
            Value::String(text) => Self { text, ..Self::default() },
            other => Self { text: other.to_string(), structured: true, ..Self::default() },
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{0}")]
    Failed(String),
    /// The call may have had its effect.
    #[error("{0}")]
    OutcomeUnknown(String),
}

impl ToolError {
    pub(crate) fn failed(error: impl ToString) -> Self {
        Self::Failed(error.to_string())
    }
}

/// The tools that an agent lists, and those that come with its folders and its memory.
pub(crate) fn toolbox_of(agent: &app::Agent, code: &Code) -> Toolbox {
    let listed = agent.tools.iter().filter_map(|tool| match tool {
        app::Tool::Code(tool) => code.tools.get(&tool.file).cloned(),
        app::Tool::Mcp(_) => None,
        app::Tool::Builtin(builtin) => Some(match builtin {
            Builtin::ReadFile => Files::tool(FileTool::ReadFile),
            Builtin::WriteFile => Files::tool(FileTool::WriteFile),
            Builtin::EditFile => Files::tool(FileTool::EditFile),
            Builtin::ListDir => Files::tool(FileTool::ListDir),
            Builtin::RunBash => Files::tool(FileTool::RunBash),
            Builtin::WriteTodos => plan::tool(),
        }),
    });
    let memory = agent.memory.as_ref();
    let implied = [
        (!agent.subagents.is_empty() || agent.workflow.is_some()).then(|| task::tool(&agent.subagents)),
        (!agent.skills.is_empty()).then(|| skills::tool(&agent.skills)),
        memory.filter(|memory| memory.writes != Writes::Off).map(Remember::tool),
        memory.map(Recall::tool),
    ];
    listed.chain(implied.into_iter().flatten()).collect()
}

/// The spec of a built-in tool whose arguments are `properties`.
pub(crate) fn spec(name: &str, description: impl Into<String>, properties: Value, required: &[&str]) -> ToolSpec {
    let parameters = serde_json::json!({ "type": "object", "properties": properties, "required": required });
    ToolSpec { name: name.into(), description: description.into(), parameters }
}

pub(crate) fn typed<T: DeserializeOwned>(args: Object) -> Result<T, ToolError> {
    serde_json::from_value(args.into()).map_err(ToolError::failed)
}

/// A string argument, or nothing.
pub(crate) fn text_arg<'a>(args: &'a Object, name: &str) -> &'a str {
    args.get(name).and_then(Value::as_str).unwrap_or_default()
}

/// A user as prompts and users' code see them.
pub(crate) fn user_value(user: &User) -> Value {
    serde_json::json!({ "id": user.id, "roles": user.roles, "admin": user.admin })
}
