//! Reads of feedback, each with its thread's head.

use async_trait::async_trait;
use everthread_core::user::Owners;
use rusqlite::{Connection, Row};

use super::{
    Sqlite,
    sql::{Conditions, integer},
};
use crate::{FeedbackFilter, FeedbackList, Result, StoredFeedback};

#[async_trait]
impl FeedbackList for Sqlite {
    async fn list(&self, owners: &Owners, filter: &FeedbackFilter) -> Result<Vec<StoredFeedback>> {
        let FeedbackFilter { thread, agent, score, after, limit } = filter;
        let mut conditions = if thread.is_some() { Conditions::also_of(owners) } else { Conditions::of(owners) }
            .and_if("thread = ?", thread.as_ref().map(ToString::to_string))
            .and_if("agent = ?", agent.clone())
            .and_if("score = ?", *score);
        if let Some((at, thread, message)) = after {
            let last = [at.0.into(), thread.to_string().into(), message.to_string().into()];
            conditions = conditions.and_all("(at, thread, message) < (?, ?, ?)", last);
        }
        // `CROSS` makes SQLite begin with the feedback, whose indexes give the order.
        let sql = format!(
            "SELECT body, head FROM feedback CROSS JOIN (SELECT id, agent, head FROM threads) ON id = thread
             WHERE {conditions} ORDER BY at DESC, thread DESC, message DESC LIMIT ?"
        );
        let limit = [integer(*limit)];
        let read = move |db: &Connection| {
            db.prepare_cached(&sql)?.query_and_then(conditions.params(&limit), stored)?.collect()
        };
        self.readers.read(read).await
    }
}

fn stored(row: &Row<'_>) -> Result<StoredFeedback> {
    let (body, head): (String, String) = row.try_into()?;
    StoredFeedback::decode(&body, &head)
}
