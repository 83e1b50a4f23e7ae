//! Ids that `/turns` and AG-UI must agree on, since a client folds both into one view.

use everthread_core::id::MessageId;

pub(crate) fn reasoning_span_id(message: &MessageId) -> String {
    format!("rspan:{message}")
}

pub(crate) fn reasoning_message_id(message: &MessageId) -> String {
    format!("rsn:{message}")
}

/// `owner` is the id of a turn, or of a subagent's call.
pub(crate) fn plan_id(owner: &str) -> String {
    format!("b4:plan:{owner}")
}
