//! Reads of jobs.

use async_trait::async_trait;
use everthread_core::{id::JobId, job::Job, time::Micros, user::Owners};

use super::{
    Postgres,
    sql::{Conditions, integer, params},
    text::key,
};
use crate::{JobFilter, Jobs, Result};

#[async_trait]
impl Jobs for Postgres {
    async fn get(&self, id: &JobId) -> Result<Option<Job>> {
        Ok(self
            .readers
            .records("SELECT body FROM everthread.jobs WHERE id = $1", &params![key(id.as_str())])
            .await?
            .pop())
    }

    async fn list(&self, owners: &Owners, filter: &JobFilter) -> Result<Vec<Job>> {
        let plain = Vec::from_iter(filter.conditions().chain(["TRUE"])).join(" AND ");
        let conditions = Conditions::new(&plain, params![])
            .of(owners)
            .and_if("thread = ?", filter.thread.as_ref().map(|thread| key(thread.as_str())))
            .and_if("id > ?", filter.after.as_ref().map(|id| key(id.as_str())));
        let sql = format!(
            "SELECT body, id FROM everthread.jobs WHERE {conditions} ORDER BY id LIMIT {}",
            integer(filter.limit)
        );
        self.readers.sound_records(&sql, &conditions.params).await
    }

    async fn abandoned(&self, limit: usize) -> Result<Vec<Job>> {
        let sql = "SELECT * FROM everthread.abandoned_jobs($1, $2)";
        self.readers.sound_records(sql, &params![self.replica.as_str(), integer(limit)]).await
    }

    async fn queues(&self) -> Result<Vec<(String, Micros)>> {
        let rows = self.readers.query("SELECT * FROM everthread.job_queues()", &params![]).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, Micros(row.try_get(1)?)))).collect()
    }

    async fn due(&self, queue: &str, now: Micros, limit: usize) -> Result<Vec<Job>> {
        let sql = "SELECT * FROM everthread.due_jobs($1, $2, $3)";
        self.readers.sound_records(sql, &params![queue, now.0, integer(limit)]).await
    }
}
