//! The separate conversations within one thread.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::id::{CallId, MessageId, SegmentId};

/// One conversation within a thread: the root's, that of one call to a subagent, or a workflow's calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Lane(Option<Arc<Branch>>);

/// Where a subagent's lane hangs from its caller's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    pub call: CallId,
    /// The message that made the call.
    pub message: MessageId,
    /// The call whose lane that message is in, unless it is in the root's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outer_call: Option<CallId>,
    pub subagent: String,
    pub route_id: String,
    /// Zero for a workflow's lane, whose `call` and `message` only tell it from others.
    pub depth: u32,
}

impl Lane {
    pub const ROOT: Self = Self(None);

    /// For the calls that the code of a workflow or a graph makes in the run that begins with `first`.
    pub fn of_code(first: &SegmentId, name: &str, route_id: &str) -> Self {
        let id = format!("workflow-{first}");
        let (call, subagent, route_id) = (id.as_str().into(), name.into(), route_id.into());
        Branch { call, message: id.into(), outer_call: None, subagent, route_id, depth: 0 }.into()
    }

    pub fn is_root(&self) -> bool {
        self.0.is_none()
    }

    /// Whether it holds a workflow's calls, which no model reads.
    pub fn is_workflows(&self) -> bool {
        self.branch().is_some_and(|branch| branch.depth == 0)
    }

    pub fn branch(&self) -> Option<&Branch> {
        self.0.as_deref()
    }

    /// The call that this lane answers.
    pub fn call(&self) -> Option<&CallId> {
        self.branch().map(|branch| &branch.call)
    }

    /// The branch, if this is a subagent's lane.
    pub fn task(&self) -> Option<&Branch> {
        self.branch().filter(|branch| branch.depth > 0)
    }

    pub fn depth(&self) -> u32 {
        self.branch().map_or(0, |branch| branch.depth)
    }
}

impl From<Branch> for Lane {
    fn from(branch: Branch) -> Self {
        Self(Some(Arc::new(branch)))
    }
}
