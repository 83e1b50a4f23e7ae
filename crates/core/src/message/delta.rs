//! A reply while a model is still writing it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Message, Part, Role, call::Call, lane::Lane};
use crate::{
    id::{CallId, MessageId},
    time::Micros,
};

/// A reply that a model is writing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Writing {
    pub id: MessageId,
    pub role: Role,
    pub lane: Lane,
    pub started_at: Micros,
    /// Who was asked first. The finished reply names who answered.
    pub provider: String,
    pub model: String,
}

/// A piece of a message that a model is still writing. Never empty.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delta {
    pub channel: Channel,
    pub text: String,
}

/// Which part of a message a [`Delta`] extends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    Text,
    Reasoning,
    Arguments { call: CallId, tool: String },
}

/// A delta with its place in a reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReplyDelta {
    pub writing: Arc<Writing>,
    /// How many bytes of its channel come before it.
    pub offset: usize,
    pub delta: Delta,
}

impl ReplyDelta {
    /// Extends this delta with `next`, if that is the text which follows it.
    pub fn absorb(&mut self, next: &Self) -> bool {
        let follows = next.offset == self.offset + self.delta.text.len()
            && next.delta.channel == self.delta.channel
            && next.writing.id == self.writing.id;
        if follows {
            self.delta.text.push_str(&next.delta.text);
        }
        follows
    }
}

impl Message {
    /// Its text, reasoning and arguments in order, each with its channel and its offset in that.
    pub fn pieces(&self) -> impl Iterator<Item = (Channel, usize, &str)> {
        let (mut said, mut thought) = (0, 0);
        let advance = |length: &mut usize, text: &str| std::mem::replace(length, *length + text.len());
        self.parts.iter().filter_map(move |part| match part {
            Part::Text(text) => Some((Channel::Text, advance(&mut said, text), text.as_str())),
            Part::Reasoning(text) => Some((Channel::Reasoning, advance(&mut thought, text), text)),
            Part::Call(Call { id, name, arguments }) => {
                Some((Channel::Arguments { call: id.clone(), tool: name.clone() }, 0, arguments))
            }
            Part::Media(_) | Part::Replay(_) => None,
        })
    }
}
