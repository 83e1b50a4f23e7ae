//! What the run loop needs of a tool, wherever its code runs.

pub(crate) mod code;
mod toolbox;

use async_trait::async_trait;
use everthread_core::{CallId, Object, ThreadId, ToolSpec, User};
use serde_json::Value;

pub use self::toolbox::{Checked, Toolbox};

#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> &ToolSpec;

    /// Whether a call that a crash cut short may be made again.
    fn is_idempotent(&self) -> bool;

    /// `args` fit the tool's schema. Dropping the future cancels the call.
    async fn call(&self, args: Object, context: &CallContext<'_>) -> Result<Value, ToolError>;
}

/// Where a call is made, and for whom.
pub struct CallContext<'a> {
    pub thread: &'a ThreadId,
    pub agent_id: &'a str,
    pub call: &'a CallId,
    pub user: &'a User,
}

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("{0}")]
    Failed(String),
    /// The call may have had its effect.
    #[error("{0}")]
    OutcomeUnknown(String),
}

/// A user as prompts and users' code see them.
pub(crate) fn user_value(user: &User) -> Value {
    serde_json::json!({ "id": user.id, "roles": user.roles, "admin": user.admin })
}
