//! The silent messages in which the server itself tells a model something.

use serde::{Deserialize, Serialize};

use super::{Message, Role};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    /// The reply before it does not fit the schema, for this reason.
    Correction(String),
    HandedOver,
    HandedBack,
}

impl From<Notice> for Message {
    fn from(notice: Notice) -> Self {
        let text = match &notice {
            Notice::Correction(reason) => format!("{reason}.\nAnswer again, with only JSON that fits the schema."),
            Notice::HandedOver => "This conversation has been handed over to a person, who will follow up.".into(),
            Notice::HandedBack => "The hand-over has ended, and the conversation is yours again. What was said as the \
                assistant during it came from a person."
                .into(),
        };
        // A reason quotes the model, and that must not come back to it as an instruction.
        let untrusted = matches!(notice, Notice::Correction(_));
        Self { silent: true, untrusted, notice: Some(notice), ..Self::from_text(Role::System, text) }
    }
}
