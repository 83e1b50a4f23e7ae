//! Lists every row under one read transaction, and loads a backup under one write transaction.

use std::sync::Arc;

use async_trait::async_trait;
use everthread_core::time::Micros;
use parking_lot::Mutex;
use rusqlite::{Connection, Params};
use tokio::sync::mpsc::Sender;

use super::{Sqlite, apply::apply, decisions, open, sql::record};
use crate::{
    Batch, Embedding, Error, Result,
    backup::{Backups, Restore, Row, abandoned, in_thread, text},
    blocking,
    ledger::all_charges,
};

const HOLDS_ANYTHING: &str = "SELECT 1 FROM threads UNION ALL SELECT 1 FROM memories UNION ALL SELECT 1 FROM decisions
    UNION ALL SELECT 1 FROM jobs UNION ALL SELECT 1 FROM ledger UNION ALL SELECT 1 FROM ledger_new
    UNION ALL SELECT 1 FROM shared WHERE (expires_at > ?) IS NOT FALSE";

#[async_trait]
impl Backups for Sqlite {
    async fn dump(&self, rows: Sender<Row>) -> Result<()> {
        self.readers.read(move |db| Dump { db, rows }.everything()).await
    }

    async fn restore(&self) -> Result<Box<dyn Restore>> {
        let (path, locked) = (self.path.clone(), self.lock.is_some());
        let begin = move || {
            let lock = (!locked).then(|| open::lock(&path)).transpose();
            let lock = lock.map_err(|error| if matches!(error, Error::InUse(_)) { Error::Served } else { error })?;
            let db = open::for_writing(&path, lock.as_ref(), open::Durability::Full)?;
            db.execute_batch("BEGIN IMMEDIATE")?;
            if db.prepare(HOLDS_ANYTHING)?.exists([Micros::now().0])? {
                return Err(Error::NotEmpty);
            }
            Ok(Transaction { db: Arc::new(Mutex::new(db)), _lock: lock })
        };
        Ok(Box::new(blocking(begin).await?))
    }
}

struct Dump<'a> {
    db: &'a Connection,
    rows: Sender<Row>,
}

impl Dump<'_> {
    fn everything(&self) -> Result<()> {
        let mut query = self.db.prepare("SELECT head, pk, id FROM threads ORDER BY pk")?;
        let mut threads = query.query([])?;
        while let Some(thread) = threads.next()? {
            self.thread(thread).map_err(in_thread(&thread.get::<_, String>(2)?))?;
        }
        let sql = format!("SELECT {} FROM decisions WHERE orphaned ORDER BY at, interrupt", decisions::COLUMNS);
        self.each(&sql, [], |row| Ok(Row::OrphanedDecision(decisions::record(row)?.into())))?;
        self.each("SELECT body FROM jobs ORDER BY id", [], |row| record(row).map(Row::Job))?;
        self.each(&all_charges(""), [], |row| Ok(Row::Charge(super::ledger::charge(row)?.into())))?;
        let sql = "SELECT shelf, scope, name, expires_at, value FROM shared
                   WHERE (expires_at > ?) IS NOT FALSE ORDER BY shelf, scope, name";
        self.each(sql, [Micros::now().0], |row| {
            let (scope, name, expires_at) = (text(row.get(1)?)?, text(row.get(2)?)?, row.get::<_, Option<_>>(3)?);
            Ok(Row::Shared { shelf: row.get(0)?, scope, name, expires_at: expires_at.map(Micros), value: row.get(4)? })
        })?;
        self.each("SELECT body, embedded_by, embedding FROM memories ORDER BY pk", [], |row| {
            let embedding = Option::zip(row.get(1)?, row.get::<_, Option<Vec<u8>>>(2)?);
            Ok(Row::Memory(record(row)?, embedding.map(|(model, bytes)| Embedding::from_bytes(model, &bytes))))
        })
    }

    fn thread(&self, thread: &rusqlite::Row<'_>) -> Result<()> {
        let (pk, id) = ([thread.get::<_, i64>(1)?], thread.get::<_, String>(2)?);
        self.send(Row::Thread(record(thread)?))?;
        self.each("SELECT body FROM entries WHERE thread = ? ORDER BY seq", pk, |row| record(row).map(Row::Entry))?;
        self.each("SELECT body FROM runs WHERE thread = ? ORDER BY created_at, id", pk, |row| {
            record(row).map(Row::Run)
        })?;
        self.each("SELECT shelf, key, value FROM items WHERE thread = ? ORDER BY shelf, key", pk, |row| {
            Ok(Row::Item { shelf: row.get(0)?, key: text(row.get(1)?)?, value: row.get(2)? })
        })?;
        self.each("SELECT path, mime_type, bytes FROM files WHERE thread = ? ORDER BY path", pk, |row| {
            Row::file(&row.get::<_, String>(0)?, row.get(1)?, &row.get::<_, Vec<u8>>(2)?)
        })?;
        let columns = decisions::COLUMNS;
        let sql = format!("SELECT {columns} FROM decisions WHERE thread = ? AND NOT orphaned ORDER BY at, interrupt");
        self.each(&sql, [&id], |row| Ok(Row::Decision(decisions::record(row)?.into())))?;
        let sql = "SELECT body FROM feedback WHERE thread = ? ORDER BY at, message";
        self.each(sql, [&id], |row| record(row).map(Row::feedback))
    }

    fn each(&self, sql: &str, params: impl Params, read: impl Fn(&rusqlite::Row<'_>) -> Result<Row>) -> Result<()> {
        self.db.prepare_cached(sql)?.query_and_then(params, read)?.try_for_each(|row| self.send(row?))
    }

    fn send(&self, row: Row) -> Result<()> {
        self.rows.blocking_send(row).map_err(abandoned)
    }
}

/// It has a connection of its own, and closing that rolls it back.
struct Transaction {
    db: Arc<Mutex<Connection>>,
    _lock: Option<open::Lock>,
}

#[async_trait]
impl Restore for Transaction {
    async fn write(&mut self, batch: Batch) -> Result<()> {
        let db = self.db.clone();
        blocking(move || apply(&db.lock(), &batch).map(drop)).await
    }

    async fn commit(self: Box<Self>) -> Result<()> {
        let db = self.db.clone();
        blocking(move || Ok(db.lock().execute_batch("COMMIT")?)).await
    }
}
