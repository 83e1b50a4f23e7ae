//! What `before_model` is shown of a model call, and how it may change that.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::{WrongShape, read};
use crate::{
    message::{Message, Part, Role},
    present,
};

const EXPECTED: WrongShape =
    WrongShape("nothing, {system: text}, {messages: [{role, content: text}]} or {reply: text}");
const SAME_MESSAGES: WrongShape = WrongShape("as many messages as it was given, with the same roles");
const SOME_REPLY: WrongShape = WrongShape("a reply that is not blank");
/// Stands in for a message that a hook has emptied, since providers refuse those.
const LEFT_OUT: &str = "(left out)";

/// Why a model is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Reply,
    Summary,
    Title,
}

/// The part of a model's request that hooks may change.
#[derive(Debug, PartialEq)]
pub struct ModelInput<'a> {
    pub system: Cow<'a, str>,
    pub messages: Vec<Arc<Message>>,
}

/// What `before_model` has decided.
#[derive(Debug, PartialEq)]
pub enum ModelVerdict<'a> {
    Send(ModelInput<'a>),
    /// This text answers, and no model is asked.
    Reply(String),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Returned {
    #[serde(deserialize_with = "present")]
    system: Option<String>,
    #[serde(deserialize_with = "present")]
    messages: Option<Vec<ReturnedMessage>>,
    #[serde(deserialize_with = "present")]
    reply: Option<String>,
    /// Comes along when a hook returns the request that it was given.
    #[serde(rename = "purpose")]
    _purpose: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ReturnedMessage {
    role: Role,
    content: String,
}

impl<'a> ModelInput<'a> {
    /// The hook's `request`.
    pub fn shown(&self, purpose: Purpose) -> Value {
        let messages = self.messages.iter().map(|message| json!({ "role": message.role, "content": message.text() }));
        json!({ "system": self.system, "messages": Value::from_iter(messages), "purpose": purpose })
    }

    /// Applies what a hook has returned. A message keeps its calls and files, whatever becomes of its text.
    pub fn amend(mut self, returned: Value) -> Result<ModelVerdict<'a>, WrongShape> {
        let Returned { system, messages, reply, .. } = read(returned, EXPECTED)?;
        if let Some(reply) = reply {
            return if reply.trim().is_empty() { Err(SOME_REPLY) } else { Ok(ModelVerdict::Reply(reply)) };
        }
        if let Some(messages) = messages {
            if !messages.iter().map(|new| new.role).eq(self.messages.iter().map(|old| old.role)) {
                return Err(SAME_MESSAGES);
            }
            for (old, new) in self.messages.iter_mut().zip(messages).filter(|(old, new)| old.text() != new.content) {
                rewrite(Arc::make_mut(old), new.content);
            }
        }
        Ok(ModelVerdict::Send(Self { system: system.map_or(self.system, Cow::Owned), ..self }))
    }
}

fn rewrite(message: &mut Message, text: String) {
    let holds_more = message.parts.iter().any(|part| matches!(part, Part::Call(_) | Part::Media(_)));
    if !text.trim().is_empty() {
        message.set_text(text);
    } else if holds_more {
        message.parts.retain(|part| !matches!(part, Part::Text(_) | Part::Replay(_)));
    } else {
        message.set_text(LEFT_OUT.into());
    }
}
