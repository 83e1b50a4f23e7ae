//! Tool calls, and what is stored about how each went.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lane::Lane;
use crate::{
    display::StepDisplay,
    file::FilePath,
    id::CallId,
    interrupt::Decision,
    json::{self, Object},
    time::Micros,
};

/// A tool as a model sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema for the arguments object.
    pub parameters: Value,
}

/// A model's request to run a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub id: CallId,
    pub name: String,
    /// The arguments exactly as the model wrote them, which need not be JSON.
    pub arguments: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallStart {
    pub call: CallId,
    pub tool: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub notes: CallNotes,
}

/// Which call a tool message answers, and how that went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallResult {
    pub call: CallId,
    pub tool: String,
    pub status: CallStatus,
    /// Why it failed, where the result's text wraps that in words for the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub notes: CallNotes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    Completed,
    Failed,
    /// The call started, and nobody saw it end.
    Unknown,
    Cancelled,
    /// It was refused, and the model is told so as an error.
    Denied,
    /// It was refused, and the model is told so as an ordinary result.
    Declined,
}

/// What viewers are shown of a call. Its result repeats its start's, so that each entry can be shown by itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallNotes {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Micros>,
    #[serde(rename = "look", skip_serializing_if = "Option::is_none")]
    pub display: Option<StepDisplay>,
    /// The answers on which the call went ahead, or did not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<Arc<Decision>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegation: Option<Delegation>,
    /// The result's text is the JSON of a value that is not a string.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub structured: bool,
    /// The plan that the call wrote, which replaces its lane's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Vec<Todo>>,
    /// The thread's file that holds a copy of a long result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<FilePath>,
}

/// A call that a subagent answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delegation {
    pub lane: Lane,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Todo {
    pub content: String,
    pub status: TodoStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}

impl Call {
    /// The built-in tool that calls a subagent.
    pub const TASK: &str = "task";
    /// The built-in tool that writes the plan.
    pub const WRITE_TODOS: &str = "writeTodos";
    /// The built-in tool that loads a skill.
    pub const READ_SKILL: &str = "readSkill";
    /// The built-in tool that pages through a result which was too long to show.
    pub const READ_RESULT: &str = "readResult";

    /// What a workflow's `ctx.ask` calls. No tool can have this name.
    pub const ASK: &str = "ctx:ask";

    /// The arguments as an object. Blank means none.
    pub fn args(&self) -> Result<Object, json::Error> {
        if self.arguments.trim().is_empty() { Ok(Object::new()) } else { json::parse_exact(self.arguments.as_bytes()) }
    }
}

impl CallStatus {
    pub fn is_success(self) -> bool {
        self == Self::Completed
    }

    pub fn is_error(self) -> bool {
        !matches!(self, Self::Completed | Self::Declined)
    }

    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Denied | Self::Declined)
    }
}
