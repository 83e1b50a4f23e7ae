//! What a client holds of one assistant message. It fails on a frame about a call that it lacks, and shows a
//! repeat twice.

use std::collections::{HashMap, HashSet};

use everthread_core::id::{CallId, InterruptId};
use serde_json::Value;

use super::{
    chunks::Data,
    transcript::{ToolPart, ToolState, UiMessage},
};

/// Stands in for the result of a call that would keep the client from sending an approval.
pub(super) const HELD_UP: &str = "This call has no result yet. It waits for an approval.";

#[derive(Default)]
pub(super) struct Known {
    pub(super) calls: HashMap<CallId, KnownCall>,
    /// The calls in the last step. The client looks at these alone to decide whether it sends by itself.
    pub(super) last_step: Vec<CallId>,
    /// The interrupts that it has as approvals.
    pub(super) approvals: HashSet<InterruptId>,
    /// The interrupts that it has as text.
    pub(super) in_words: HashSet<InterruptId>,
}

#[derive(PartialEq)]
pub(super) enum KnownCall {
    /// The server has yet to give its result.
    Open,
    /// The client is to run it, or has given an error.
    Lent,
    /// The client has given this result.
    Answered(Value),
    Done,
}

impl Known {
    /// What a client has sent back, and the last call in that.
    pub(super) fn of(message: &UiMessage) -> (Self, Option<CallId>) {
        let (mut known, mut last) = (Self::default(), None);
        for part in &message.parts {
            match (part["type"].as_str().unwrap_or_default(), ToolPart::of(part)) {
                ("step-start", _) => known.last_step.clear(),
                (_, Some(tool)) if tool.state != ToolState::InputStreaming => {
                    known.add(&tool.tool_call_id, KnownCall::of(&tool));
                    known.approvals.extend(tool.approval.map(|approval| approval.id));
                    last = Some(tool.tool_call_id);
                }
                _ if Data::is_interrupt(part) => {
                    known.in_words.extend(part["id"].as_str().map(Into::into));
                }
                _ => {}
            }
        }
        (known, last)
    }

    pub(super) fn add(&mut self, call: &CallId, state: KnownCall) {
        if self.calls.insert(call.clone(), state).is_none() {
            self.last_step.push(call.clone());
        }
    }

    /// Whether the message may have more to come.
    pub(super) fn is_unfinished(&self) -> bool {
        self.calls.values().any(|call| *call != KnownCall::Done)
    }
}

impl KnownCall {
    fn of(tool: &ToolPart) -> Self {
        match (tool.state, tool.provider_executed) {
            (ToolState::OutputDenied, _) => Self::Done,
            (ToolState::OutputAvailable, false) => Self::Answered(tool.output.clone()),
            (_, false) => Self::Lent,
            (ToolState::OutputAvailable | ToolState::OutputError, true) if tool.error_text != HELD_UP => Self::Done,
            (_, true) => Self::Open,
        }
    }
}
