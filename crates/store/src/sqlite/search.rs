//! The word lists of threads, as `search.rs` describes them.

use async_trait::async_trait;
use everthread_core::{id::Seq, time::Micros, user::Owners};
use rusqlite::{Connection, OptionalExtension, Row, Statement, params};

use super::{
    Sqlite,
    sql::{execute, record, records},
    threads::listed,
};
use crate::{Backlog, IndexWrite, Match, Page, Result, ThreadFilter, ThreadIndex, Unindexed};

/// They are looked through here, several times faster than by SQLite's `instr`.
const LISTS: &str = "SELECT words, seq FROM message_words WHERE thread = ?";

#[async_trait]
impl ThreadIndex for Sqlite {
    async fn backlogs(&self, owners: &Owners, filter: &ThreadFilter) -> Result<Vec<Backlog>> {
        let conditions = listed(owners, filter).and_plain(Some("indexed_seq < last_seq"));
        let sql = format!("SELECT id, created_at, indexed_seq, last_seq FROM threads WHERE {conditions}");
        let backlog = |row: &Row<'_>| {
            let (thread, created_at, after, until) = row.try_into()?;
            Ok(Backlog { thread, created_at: Micros(created_at), after: Seq(after), until: Seq(until) })
        };
        let read =
            move |db: &Connection| db.prepare_cached(&sql)?.query_and_then(conditions.params(&[]), backlog)?.collect();
        self.readers.read(read).await
    }

    async fn unindexed(&self, backlogs: &[Backlog], bytes: usize) -> Result<Vec<Unindexed>> {
        let backlogs = backlogs.to_vec();
        let sql =
            "SELECT seq, body FROM entries WHERE thread = (SELECT pk FROM threads WHERE id = ? AND created_at = ?)
                   AND seq > ? AND seq <= ? AND depth = 0 AND NOT silent ORDER BY seq";
        let read = move |db: &Connection| {
            let (mut query, mut messages, mut read) = (db.prepare_cached(sql)?, Vec::new(), 0);
            for (backlog, Backlog { thread, created_at, after, until }) in backlogs.iter().enumerate() {
                let mut rows = query.query((thread, created_at.0, after.0, until.0))?;
                while read < bytes
                    && let Some(row) = rows.next()?
                {
                    let message = Unindexed { backlog, seq: Seq(row.get(0)?), body: row.get(1)? };
                    read += message.body.len();
                    messages.push(message);
                }
            }
            Ok(messages)
        };
        self.readers.read(read).await
    }

    async fn matches(&self, owners: &Owners, filter: &ThreadFilter, needles: &[String]) -> Result<Page<Match>> {
        let (conditions, needles) = (listed(owners, filter), needles.to_vec());
        let ThreadFilter { limit, offset, .. } = *filter;
        let sql = format!("SELECT title_words, pk FROM threads WHERE {conditions} ORDER BY active_at DESC, pk DESC");
        let read = move |db: &Connection| {
            let (mut scope, mut lists, mut found) = (db.prepare_cached(&sql)?, db.prepare_cached(LISTS)?, Vec::new());
            let mut threads = scope.query(conditions.params(&[]))?;
            while let Some(thread) = threads.next()? {
                let pk = thread.get(1)?;
                if has_all(&mut lists, pk, word_list(thread)?, &needles)? {
                    found.push(pk);
                }
            }
            let page = found.iter().skip(offset).take(limit).map(|pk| best_match(db, &mut lists, *pk, &needles));
            Ok(Page { items: page.collect::<Result<_>>()?, total: found.len() })
        };
        self.readers.read(read).await
    }
}

/// It stops at the first needle that is missing, so a long query costs little more than a short one.
fn has_all(lists: &mut Statement<'_>, pk: i64, title: &str, needles: &[String]) -> Result<bool> {
    for needle in needles.iter().filter(|needle| !title.contains(*needle)) {
        let mut held = lists.query_map([pk], |row| Ok(word_list(row)?.contains(needle)))?;
        if held.find(|held| !matches!(held, Ok(false))).transpose()?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn best_match(db: &Connection, lists: &mut Statement<'_>, pk: i64, needles: &[String]) -> Result<Match> {
    let score = |row: &Row<'_>| {
        let list = word_list(row)?;
        Ok((needles.iter().filter(|needle| list.contains(*needle)).count(), row.get(1)?))
    };
    let scores: Vec<(usize, i64)> = lists.query_map([pk], score)?.collect::<Result<_, _>>()?;
    let seq = scores.into_iter().filter(|(held, _)| *held > 0).max().map(|(_, seq)| seq);
    let message = records(db, "SELECT body FROM entries WHERE thread = ? AND seq = ?", (pk, seq))?.pop();
    let thread =
        db.prepare_cached("SELECT head FROM threads WHERE pk = ?")?.query_one([pk], |row| Ok(record(row)))??;
    Ok(Match { thread, message })
}

/// From the first column.
fn word_list<'a>(row: &'a Row<'_>) -> rusqlite::Result<&'a str> {
    Ok(row.get_ref(0)?.as_str()?)
}

pub(super) fn write(db: &Connection, IndexWrite { backlog, lists }: &IndexWrite) -> Result<()> {
    let sql = "UPDATE threads SET indexed_seq = ?3
               WHERE id = ?1 AND created_at = ?2 AND indexed_seq < ?3 AND last_seq >= ?3 RETURNING pk";
    let thread = params![backlog.thread, backlog.created_at.0, backlog.until.0];
    let Some(pk) = db.prepare_cached(sql)?.query_one(thread, |row| row.get::<_, i64>(0)).optional()? else {
        return Ok(());
    };
    let sql = "INSERT OR IGNORE INTO message_words SELECT thread, seq, ? FROM entries WHERE thread = ? AND seq = ?";
    lists.iter().try_for_each(|(seq, list)| execute(db, sql, (list, pk, seq.0)))
}

/// Stores a list in the place of any that the entry has, unless the entry is gone.
pub(super) fn put(db: &Connection, pk: i64, seq: Seq, list: &str) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO message_words SELECT thread, seq, ? FROM entries WHERE thread = ? AND seq = ?";
    execute(db, sql, (list, pk, seq.0))
}
