//! Rates replies, and lists the ratings.

use std::sync::Arc;

use everthread_core::{
    history::Entry,
    id::{MessageId, ThreadId},
    message::{Feedback, Role},
    time::Micros,
    user::Owners,
};
use everthread_store::{FeedbackFilter, StoredFeedback};

use super::{
    Engine,
    handle::{ForUpdate, ThreadHandle},
    listing::{Listed, Readable},
};
use crate::{
    access::Caller,
    error::{Error, Result, retry_on_conflict},
};

impl ThreadHandle<ForUpdate> {
    /// Replaces any feedback that the message has. That is no activity of the thread's.
    pub async fn rate(&self, id: &MessageId, score: i8, comment: Option<&str>) -> Result<Arc<Entry>> {
        retry_on_conflict(|| async {
            let mut tx = self.engine.replica.begin(&self.thread).await?;
            let entry = tx.find_message(id).await?.ok_or(Error::MessageNotFound)?;
            let reply = entry.message().filter(|message| message.role == Role::Assistant && !entry.is_queued());
            let reply =
                reply.ok_or_else(|| Error::BadArguments("Only a stored assistant message can be rated".into()))?;
            let feedback =
                Feedback { score, comment: comment.map(Into::into), by: self.caller.id.clone(), at: tx.now() };
            let rated = tx.rate(&entry, reply, feedback);
            tx.commit().await.map(|()| rated)
        })
        .await
    }
}

impl Engine {
    /// On the threads of those among `owners` whom the caller reaches.
    pub async fn list_feedback(
        &self,
        caller: &Caller,
        owners: &Owners,
        filter: FeedbackFilter,
    ) -> Result<Listed<StoredFeedback, (Micros, ThreadId, MessageId)>> {
        let Some(owners) = caller.reach().among(owners) else { return Ok(Listed::default()) };
        let found =
            self.store().feedback().list(&owners, &FeedbackFilter { limit: filter.limit + 1, ..filter }).await?;
        let mut page =
            Listed::cut(found, filter.limit, |it| (it.feedback.at, it.thread.id.clone(), it.message.clone()));
        let mut readable = Readable::new(self, caller);
        for given in std::mem::take(&mut page.items) {
            if readable.includes(&given.thread).await? {
                page.items.push(given);
            }
        }
        Ok(page)
    }
}
