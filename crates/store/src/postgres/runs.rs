//! Reads of runs, each with its thread's head and its answer.

use async_trait::async_trait;
use everthread_core::{id::RunId, user::Owners};

use super::{
    Postgres,
    sql::{Conditions, integer, params},
    text::key,
};
use crate::{Result, RunFilter, Runs, StoredRun, runs::SHORT_ANSWER};

const ON_CHILDREN: &str = "thread = ANY (ARRAY (SELECT id FROM everthread.threads WHERE parent = ?))";

#[async_trait]
impl Runs for Postgres {
    async fn get(&self, id: &RunId) -> Result<Option<StoredRun>> {
        Ok(self.select_runs(&Conditions::new("id = $1", params![key(id.as_str())]), 1).await?.pop())
    }

    async fn list(&self, owners: &Owners, filter: &RunFilter) -> Result<Vec<StoredRun>> {
        let RunFilter { thread, parent, route, status, since, until, after, limit } = filter;
        let start = match after {
            Some((at, id)) => Conditions::new("(created_at, id) < ($1, $2)", params![at.0, key(id.as_str())]),
            None => Conditions::new("TRUE", params![]),
        };
        let conditions = start
            .and_if("thread = ?", thread.as_ref().map(|thread| key(thread.as_str())))
            .and_if(ON_CHILDREN, parent.as_ref().map(|parent| key(parent.as_str())))
            .of(owners)
            .and_if("route = ?", route.as_ref().map(|route| key(route.as_str())))
            .and_if("status = ?", status.map(|status| status.name()))
            .and_if("created_at >= ?", since.map(|at| at.0))
            .and_if("created_at < ?", until.map(|at| at.0));
        self.select_runs(&conditions, *limit).await
    }
}

impl Postgres {
    async fn select_runs(&self, conditions: &Conditions<'_>, limit: usize) -> Result<Vec<StoredRun>> {
        let (order, limit) = ("ORDER BY r.created_at DESC, r.id DESC", integer(limit));
        let sql = format!(
            "SELECT r.body, t.head, (
                 SELECT body FROM everthread.entries
                 WHERE thread = t.pk AND seq = r.answer AND octet_length(body) <= {SHORT_ANSWER}
             )
             FROM (SELECT * FROM everthread.runs r WHERE {conditions} {order} LIMIT {limit}) r
             JOIN everthread.threads t ON t.id = r.thread {order}"
        );
        let rows = self.readers.query(&sql, &conditions.params).await?;
        rows.iter().map(|row| StoredRun::decode(row.try_get(0)?, row.try_get(1)?, row.try_get(2)?)).collect()
    }
}
