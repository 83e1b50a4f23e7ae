//! The kinds of tool that an agent can have, and what a call to one gives back. `tools/` carries the calls out.

use std::{path::PathBuf, sync::Arc};

use everthread_app as app;
use everthread_core::{
    display::StepDisplay,
    file::File,
    json::Object,
    message::{Attachment, Call, Media, Todo},
};
use everthread_tools::{FileTool, mcp::Session};
use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::error::Result;

#[derive(Clone)]
pub(crate) enum ToolKind {
    Code(Arc<CodeTool>),
    Mcp(Arc<McpTool>),
    Native(NativeTool),
    File(FileTool),
    WriteTodos,
    ReadSkill,
    ReadResult,
    Remember(Arc<app::Memory>),
    Recall(Arc<app::Memory>),
    Forget(Arc<app::Memory>),
    /// Gives what a person has answered. The run loop asks them, since that parks the run.
    Ask,
    HandOver,
    /// Calls a subagent. The run loop does that itself, since a subagent can park the run.
    Task,
}

/// A function in users' code.
pub(crate) struct CodeTool {
    pub(crate) file: PathBuf,
    pub(crate) display: Option<StepDisplay>,
    pub(crate) idempotent: bool,
    /// How many more times it is tried after it has thrown.
    pub(crate) retries: u32,
}

pub(crate) struct McpTool {
    pub(crate) session: Arc<Session>,
    /// The server's own name for it.
    pub(crate) name: String,
    pub(crate) display: Option<StepDisplay>,
    pub(crate) idempotent: bool,
}

/// A Rust function in place of users' code, which lets the engine's own tests watch every call.
#[derive(Clone)]
pub struct NativeTool {
    pub idempotent: bool,
    pub call: Arc<NativeCall>,
}

type NativeCall = dyn Fn(&Call) -> BoxFuture<'static, Result<Output, ToolError>> + Send + Sync;

impl ToolKind {
    /// Whether a call that a crash cut short may be made again.
    pub(crate) fn is_idempotent(&self) -> bool {
        match self {
            Self::Code(tool) => tool.idempotent,
            Self::Mcp(tool) => tool.idempotent,
            Self::Native(tool) => tool.idempotent,
            Self::File(tool) => tool.is_idempotent(),
            Self::WriteTodos | Self::ReadSkill | Self::ReadResult | Self::Recall(_) | Self::Ask | Self::HandOver => {
                true
            }
            // A second candidate for the same fact is deduped when it is approved.
            Self::Remember(_) | Self::Forget(_) => true,
            // A subagent goes on where it stopped, and each of its own calls is judged by itself.
            Self::Task => true,
        }
    }

    /// How clients may show a call with these arguments.
    pub(crate) fn display(&self, args: &Object) -> Option<StepDisplay> {
        let labelled = |icon, label: &str| StepDisplay::new(Some(icon), Some(label));
        match self {
            Self::Code(tool) => tool.display.clone(),
            Self::Mcp(tool) => tool.display.clone(),
            Self::Native(_) => None,
            Self::File(tool) => labelled(tool.icon(), &tool.label(args)),
            Self::WriteTodos => labelled("plan", "Updating the plan"),
            Self::ReadSkill => labelled("read", &format!("Reading the skill {}", text_arg(args, "name"))),
            Self::ReadResult => labelled("read", "Reading more of a long result"),
            Self::Remember(_) => labelled("memory", "Remembering"),
            Self::Forget(_) => labelled("memory", "Forgetting"),
            Self::Recall(_) => labelled("memory", format!("Recalling {}", text_arg(args, "query")).trim_end()),
            Self::Ask => labelled("question", "Asking a question"),
            Self::HandOver => labelled("person", "Handing over to a person"),
            Self::Task => None,
        }
    }
}

/// What a call returns.
#[derive(Debug, Default)]
pub struct Output {
    pub text: String,
    /// The text begins with JSON.
    pub structured: bool,
    pub plan: Option<Vec<Todo>>,
    pub media: Vec<Media>,
    /// To be stored among the thread's files.
    pub attachments: Vec<(Attachment, File)>,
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
    /// The call ran, and the hook that had to see its result failed.
    #[error("{0}")]
    Withheld(String),
}

impl ToolError {
    pub(crate) fn failed(error: impl ToString) -> Self {
        Self::Failed(error.to_string())
    }
}

/// A string argument, or nothing.
pub(crate) fn text_arg<'a>(args: &'a Object, name: &str) -> &'a str {
    args.get(name).and_then(Value::as_str).unwrap_or_default()
}
