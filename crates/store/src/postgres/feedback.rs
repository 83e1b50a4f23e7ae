//! Reads of feedback, each with its thread's head.

use async_trait::async_trait;
use everthread_core::user::Owners;

use super::{
    Postgres,
    sql::{Conditions, integer, params},
    text::key,
};
use crate::{FeedbackFilter, FeedbackList, Result, StoredFeedback};

#[async_trait]
impl FeedbackList for Postgres {
    async fn list(&self, owners: &Owners, filter: &FeedbackFilter) -> Result<Vec<StoredFeedback>> {
        let FeedbackFilter { thread, agent, score, after, limit } = filter;
        let start = match after {
            Some((at, thread, message)) => Conditions::new(
                "(at, thread, message) < ($1, $2, $3)",
                params![at.0, key(thread.as_str()), key(message.as_str())],
            ),
            None => Conditions::new("TRUE", params![]),
        };
        let conditions = start
            .of(owners)
            .and_if("thread = ?", thread.as_ref().map(|thread| key(thread.as_str())))
            .and_if("score = ?", score.map(i64::from))
            .and_if("(SELECT agent FROM everthread.threads WHERE id = thread) = ?", agent.as_deref().map(key));
        let sql = format!(
            "SELECT body, (SELECT head FROM everthread.threads WHERE id = thread) FROM everthread.feedback
             WHERE {conditions} ORDER BY at DESC, thread DESC, message DESC LIMIT {}",
            integer(*limit)
        );
        let rows = self.readers.query(&sql, &conditions.params).await?;
        rows.iter().map(|row| StoredFeedback::decode(row.try_get(0)?, row.try_get(1)?)).collect()
    }
}
