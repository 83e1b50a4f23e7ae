//! What a model is told of a call that was denied.

use super::{
    Message,
    call::{Call, CallStatus},
};
use crate::interrupt::{Decider, Decision, Subject, Topic};

impl Decision {
    /// What the model is told of a denial.
    pub fn denial(&self, call: &Call) -> Message {
        let why = match (&self.by, &self.answer.reason) {
            (Decider::Expiry, _) => "\nNobody answered in time.".into(),
            (Decider::NewInput, _) => "\nThe conversation went on without an answer.".into(),
            (Decider::Cancel, _) => "\nThe run was cancelled before anybody answered.".into(),
            (Decider::User(_), None) if self.is_withdrawal() => "\nThe user withdrew the request.".into(),
            (Decider::User(_), Some(reason)) => format!("\nReason: {reason}"),
            (Decider::User(_), None) => String::new(),
        };
        match &self.topic {
            Topic::Consent(subject) => subject.denial(call, "by user", &why),
            Topic::Question(_) => {
                Message::result_of(call, CallStatus::Declined, format!("The question was not answered.{why}"))
            }
        }
    }
}

impl Subject {
    /// The result of a call that may not do this. `how` and `why` are put into its text.
    pub fn denial(&self, call: &Call, how: &str, why: &str) -> Message {
        let text = match self {
            Self::Command { command: what } | Self::Path { path: what, .. } => {
                return Message::error_of(call, CallStatus::Denied, format!("Permission denied {how}: {what}{why}"));
            }
            Self::Tool { name, .. } => format!("[B4_E3001] Permission denied {how}: tool {name}"),
            Self::Subagent { name, .. } => format!("[B4_E3002] Permission denied {how}: subagent {name}"),
            Self::Memory { old_id, .. } => format!("Permission denied {how}: the existing memory {old_id} was kept."),
        };
        Message::result_of(call, CallStatus::Declined, text + why)
    }
}
