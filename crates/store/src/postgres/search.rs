//! Reads of the word lists of threads, as `search.rs` describes them.

use async_trait::async_trait;
use everthread_core::{id::Seq, time::Micros, user::Owners};
use tokio_postgres::Row;

use super::{
    Postgres,
    sql::{Window, array_of_records, integer, params},
    threads::listed,
};
use crate::{Backlog, Match, Page, Result, ThreadFilter, ThreadIndex, Unindexed, decode};

#[async_trait]
impl ThreadIndex for Postgres {
    async fn backlogs(&self, owners: &Owners, filter: &ThreadFilter) -> Result<Vec<Backlog>> {
        let conditions = listed(owners, filter);
        let sql = format!(
            "SELECT id, created_at, indexed_seq, last_seq FROM everthread.threads
             WHERE {conditions} AND indexed_seq < last_seq"
        );
        let backlog = |row: &Row| {
            let (after, until) = (Seq(row.try_get(2)?), Seq(row.try_get(3)?));
            Ok(Backlog { thread: row.try_get(0)?, created_at: Micros(row.try_get(1)?), after, until })
        };
        self.readers.query(&sql, &conditions.params).await?.iter().map(backlog).collect()
    }

    async fn unindexed(&self, backlogs: &[Backlog], bytes: usize) -> Result<Vec<Unindexed>> {
        let column = |of: fn(&Backlog) -> i64| Vec::from_iter(backlogs.iter().map(of));
        let (times, starts, ends) = (column(|it| it.created_at.0), column(|it| it.after.0), column(|it| it.until.0));
        let ids = Vec::from_iter(backlogs.iter().map(|backlog| backlog.thread.as_str()));
        let params = params![ids, &times[..], &starts[..], &ends[..], integer(bytes)];
        let message = |row: &Row| {
            let backlog = row.try_get::<_, i32>(0)? as usize;
            Ok(Unindexed { backlog, seq: Seq(row.try_get(1)?), body: row.try_get(2)? })
        };
        let rows = self.readers.query("SELECT * FROM everthread.unindexed($1, $2, $3, $4, $5)", &params).await?;
        rows.iter().map(message).collect()
    }

    async fn matches(&self, owners: &Owners, filter: &ThreadFilter, needles: &[String]) -> Result<Page<Match>> {
        let (mut conditions, window) = (listed(owners, filter), Window { limit: filter.limit, offset: filter.offset });
        let needles = conditions.params.bind(needles.to_vec());
        let sql = format!(
            "WITH found AS MATERIALIZED (
                 SELECT everthread.with_words(array_agg(id), array_agg(title_words), {needles}) ids FROM (
                     SELECT id, title_words FROM everthread.threads WHERE {conditions} ORDER BY active_at DESC, pk DESC
                 ) scope
             ), page AS (SELECT unnest(ids) thread FROM found {window})
             SELECT ARRAY(SELECT (SELECT head FROM everthread.threads WHERE id = thread) FROM page),
                 ARRAY(SELECT everthread.best_message(thread, {needles}) FROM page), cardinality(ids)
             FROM found"
        );
        let row = self.readers.row(&sql, &conditions.params).await?;
        let page = array_of_records(&row)?.into_iter().zip(row.try_get::<_, Vec<Option<&str>>>(1)?);
        let items = page.map(|(thread, message)| Ok(Match { thread, message: message.map(decode).transpose()? }));
        Ok(Page { items: items.collect::<Result<_>>()?, total: row.try_get::<_, i32>(2)? as usize })
    }
}
