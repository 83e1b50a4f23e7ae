//! A reply while a model is still writing it.

use serde::{Deserialize, Serialize};

use super::{Role, lane::Lane};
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
