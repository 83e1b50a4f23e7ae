//! Jobs. One server has the file, so any other holder is gone.

use async_trait::async_trait;
use everthread_core::{
    id::JobId,
    job::{Job, JobStatus},
    time::Micros,
    user::Owners,
};
use rusqlite::{Connection, params};

use super::{
    Sqlite,
    sql::{Conditions, integer, records, sound_records},
};
use crate::{Error, JobFilter, JobWrite, Jobs, Result, encode, owners::tenant_column};

const QUEUES: &str = "
    WITH RECURSIVE queues (name) AS (
        SELECT min(queue) FROM jobs WHERE holder IS NULL
        UNION ALL SELECT (SELECT min(queue) FROM jobs WHERE holder IS NULL AND queue > name)
        FROM queues WHERE name IS NOT NULL
    )
    SELECT name, (SELECT min(due_at) FROM jobs WHERE holder IS NULL AND queue = name) FROM queues WHERE name IS NOT NULL";

#[async_trait]
impl Jobs for Sqlite {
    async fn get(&self, id: &JobId) -> Result<Option<Job>> {
        let id = id.clone();
        self.readers.read(move |db| Ok(records(db, "SELECT body FROM jobs WHERE id = ?", [id.as_str()])?.pop())).await
    }

    async fn list(&self, owners: &Owners, filter: &JobFilter) -> Result<Vec<Job>> {
        let conditions = Conditions::of(owners)
            .and_plain(filter.conditions())
            .and_if("thread = ?", filter.thread.as_ref().map(ToString::to_string))
            .and_if("id > ?", filter.after.as_ref().map(ToString::to_string));
        let (sql, limit) = (format!("SELECT body, id FROM jobs WHERE {conditions} ORDER BY id LIMIT ?"), filter.limit);
        self.readers.read(move |db| sound_records(db, &sql, conditions.params(&[integer(limit)]))).await
    }

    async fn abandoned(&self, limit: usize) -> Result<Vec<Job>> {
        let params = (self.replica.to_string(), integer(limit));
        let sql = "SELECT body, id FROM jobs WHERE holder < ?1 UNION ALL SELECT body, id FROM jobs WHERE holder > ?1 LIMIT ?2";
        self.readers.read(move |db| sound_records(db, sql, params)).await
    }

    async fn queues(&self) -> Result<Vec<(String, Micros)>> {
        let read = |db: &Connection| {
            db.prepare_cached(QUEUES)?.query_and_then([], |row| Ok((row.get(0)?, Micros(row.get(1)?))))?.collect()
        };
        self.readers.read(read).await
    }

    async fn due(&self, queue: &str, now: Micros, limit: usize) -> Result<Vec<Job>> {
        let params = (queue.to_owned(), now.0, integer(limit));
        let sql =
            "SELECT body, id FROM jobs WHERE holder IS NULL AND queue = ? AND due_at <= ? ORDER BY due_at LIMIT ?";
        self.readers.read(move |db| sound_records(db, sql, params)).await
    }
}

pub(super) fn write(db: &Connection, write: &JobWrite) -> Result<()> {
    match write {
        JobWrite::Insert(job) => insert(db, job),
        JobWrite::Update(job, found) => remove(db, job, found.as_str()).and_then(|()| insert(db, job)),
        JobWrite::Remove(job) => remove(db, job, job.revision.as_str()),
    }
}

fn insert(db: &Connection, job: &Job) -> Result<()> {
    let row = params![
        job.id.as_str(),
        job.revision.as_str(),
        job.thread().map(|thread| thread.as_str()),
        job.owner().map(|owner| tenant_column(owner.tenant.as_ref())),
        job.owner().map(|owner| owner.id.as_str()),
        job.queue(),
        job.status() == JobStatus::Failed,
        job.due_at.0,
        job.holder.as_ref().map(|holder| holder.as_str()),
        encode(job)?
    ];
    one_row(db.prepare_cached("INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(row)?)
}

fn remove(db: &Connection, job: &Job, revision: &str) -> Result<()> {
    one_row(db.prepare_cached("DELETE FROM jobs WHERE id = ? AND revision = ?")?.execute([job.id.as_str(), revision])?)
}

fn one_row(changed: usize) -> Result<()> {
    if changed == 1 { Ok(()) } else { Err(Error::Conflict) }
}
