//! Lists what users thought of replies.

use async_trait::async_trait;
use everthread_core::{
    id::{MessageId, ThreadId},
    message::Feedback,
    thread::Thread,
    time::Micros,
    user::Owners,
};

use crate::{Result, decode};

#[derive(Clone, Debug, PartialEq)]
pub struct StoredFeedback {
    /// It may have been deleted or rewound since.
    pub message: MessageId,
    pub feedback: Feedback,
    pub thread: Thread,
}

/// Selects feedback, newest first: by time, then by the thread's id, and then by the message's.
#[derive(Clone, Debug, Default)]
pub struct FeedbackFilter {
    pub thread: Option<ThreadId>,
    /// The agent of the thread's route.
    pub agent: Option<String>,
    pub score: Option<i8>,
    /// What follows this in the listing.
    pub after: Option<(Micros, ThreadId, MessageId)>,
    pub limit: usize,
}

/// A thread loses its feedback with the commit that marks it as being deleted.
#[async_trait]
pub trait FeedbackList: Send + Sync {
    /// Feedback is its thread's owner's, whoever gave it.
    async fn list(&self, owners: &Owners, filter: &FeedbackFilter) -> Result<Vec<StoredFeedback>>;
}

impl StoredFeedback {
    /// From a row's `body`, which is the message's id and the feedback as a JSON pair, and from its thread's head.
    pub(crate) fn decode(body: &str, head: &str) -> Result<Self> {
        let (message, feedback) = decode(body)?;
        Ok(Self { message, feedback, thread: decode(head)? })
    }
}
