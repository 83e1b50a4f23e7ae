//! Reads of runs, each with its thread's head and its answer.

use async_trait::async_trait;
use everthread_core::{id::RunId, user::Owners};
use rusqlite::{Connection, Row};

use super::{
    Sqlite,
    sql::{Conditions, integer},
};
use crate::{Result, RunFilter, Runs, StoredRun, runs::SHORT_ANSWER};

#[async_trait]
impl Runs for Sqlite {
    async fn get(&self, id: &RunId) -> Result<Option<StoredRun>> {
        let conditions = Conditions::default().and("r.id = ?", id.to_string());
        self.readers.read(move |db| Ok(select(db, &conditions, 1)?.pop())).await
    }

    async fn list(&self, owners: &Owners, filter: &RunFilter) -> Result<Vec<StoredRun>> {
        let RunFilter { thread, parent, route, status, since, until, after, limit } = filter;
        let is_narrow = thread.is_some() || parent.is_some();
        let mut conditions = if is_narrow { Conditions::also_of(owners) } else { Conditions::of(owners) }
            .and_if("r.thread = (SELECT pk FROM threads WHERE id = ?)", thread.as_ref().map(ToString::to_string))
            .and_if("r.thread IN (SELECT pk FROM threads WHERE parent = ?)", parent.as_ref().map(ToString::to_string))
            .and_if("r.route = ?", route.as_ref().map(ToString::to_string))
            .and_if("r.status = ?", status.map(|status| status.name().to_owned()))
            .and_if("r.created_at >= ?", since.map(|at| at.0))
            .and_if("r.created_at < ?", until.map(|at| at.0));
        if let Some((at, id)) = after {
            conditions = conditions.and_all("(r.created_at, r.id) < (?, ?)", [at.0.into(), id.to_string().into()]);
        }
        let limit = *limit;
        self.readers.read(move |db| select(db, &conditions, limit)).await
    }
}

fn select(db: &Connection, conditions: &Conditions, limit: usize) -> Result<Vec<StoredRun>> {
    // `CROSS` makes SQLite begin with the runs, whose indexes give the order.
    let sql = format!(
        "SELECT r.body, t.head, e.body
         FROM runs r CROSS JOIN (SELECT pk, head FROM threads) t ON t.pk = r.thread
         LEFT JOIN entries e ON e.thread = r.thread AND e.seq = r.answer AND octet_length(e.body) <= {SHORT_ANSWER}
         WHERE {conditions} ORDER BY r.created_at DESC, r.id DESC LIMIT ?"
    );
    db.prepare_cached(&sql)?.query_and_then(conditions.params(&[integer(limit)]), stored_run)?.collect()
}

fn stored_run(row: &Row<'_>) -> Result<StoredRun> {
    let (record, head, answer): (String, String, Option<String>) = row.try_into()?;
    StoredRun::decode(&record, &head, answer.as_deref())
}
