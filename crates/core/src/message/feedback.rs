//! What a user thought of a reply.

use serde::{Deserialize, Serialize};

use crate::{id::UserId, time::Micros};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Feedback {
    /// 1 or -1.
    pub score: i8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    pub by: UserId,
    pub at: Micros,
}

impl Feedback {
    pub const MAX_COMMENT_CHARS: usize = 10_000;
}
