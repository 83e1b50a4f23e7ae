//! The SQLite back end: one file, one server, one writer thread and a few readers.

mod apply;
mod migrate;
mod open;
mod readers;
mod writer;

use std::path::Path;

use async_trait::async_trait;
use everthread_core::{Entry, ReplicaId, Seq, Thread, ThreadId};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, params};
use serde::de::DeserializeOwned;

use self::{readers::Readers, writer::Writer};
use crate::{Batch, Error, Result, Store, decode};

pub struct Sqlite {
    replica: ReplicaId,
    // Closed before the writer, whose connection can then fold the log back into the file.
    readers: Readers,
    writer: Writer,
    _lock: open::Lock,
}

impl Sqlite {
    /// Opens the file for serving, making and migrating it as needed.
    ///
    /// The file stays locked until this is dropped or the process dies. Every other holder of a lease in it is
    /// therefore dead, and a restart can claim their runs at once.
    pub fn open(path: &Path) -> Result<Self> {
        let lock = open::lock(path)?;
        let writer = Writer::start(open::for_writing(path)?)?;
        Ok(Self { replica: ReplicaId::generate(), readers: Readers::new(path), writer, _lock: lock })
    }
}

#[async_trait]
impl Store for Sqlite {
    fn replica(&self) -> &ReplicaId {
        &self.replica
    }

    async fn commit(&self, batch: Batch) -> Result<()> {
        self.writer.commit(batch).await
    }

    async fn thread(&self, id: &ThreadId) -> Result<Option<Thread>> {
        let id = id.clone();
        self.readers
            .read(move |db| Ok(records(db, "SELECT head FROM threads WHERE id = ?", [id.as_str()])?.pop()))
            .await
    }

    async fn entries(&self, thread: &Thread, after: Seq) -> Result<Vec<Entry>> {
        let until = thread.last_seq;
        let sql = "SELECT body FROM entries WHERE thread = ? AND seq > ? AND seq <= ? ORDER BY seq";
        self.readers.read_in(thread, move |db, pk| records(db, sql, [pk, after.0, until.0])).await
    }

    async fn raw_item(&self, thread: &Thread, shelf: &'static str, key: &str) -> Result<Option<String>> {
        let key = key.as_bytes().to_vec();
        let read = move |db: &Connection, pk| {
            let mut query = db.prepare_cached("SELECT value FROM items WHERE thread = ? AND shelf = ? AND key = ?")?;
            Ok(query.query_one(params![pk, shelf, key], |row| row.get(0)).optional()?)
        };
        self.readers.read_in(thread, read).await
    }

    async fn unattended(&self, limit: usize) -> Result<Vec<Thread>> {
        let replica = self.replica.clone();
        // Two ranges of the index, so that this replica's own runs are not even looked at.
        let sql = "SELECT head FROM threads WHERE holder < ?1 \
                   UNION ALL SELECT head FROM threads WHERE holder > ?1 LIMIT ?2";
        self.readers.read(move |db| records(db, sql, params![replica.as_str(), integer(limit)])).await
    }

    async fn ping(&self) -> Result<()> {
        self.readers.read(|db| Ok(db.prepare_cached("SELECT 1 FROM threads")?.exists([])?)).await.map(drop)
    }
}

/// Decodes the first column of each row.
fn records<T: DeserializeOwned>(db: &Connection, sql: &str, params: impl Params) -> Result<Vec<T>> {
    let mut query = db.prepare_cached(sql)?;
    let decoded =
        query.query_and_then(params, |row| decode(row.get_ref(0)?.as_str().map_err(rusqlite::Error::from)?))?;
    decoded.collect()
}

fn integer(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::TooBig | ErrorCode::ConstraintViolation) => Self::Refused(error.to_string()),
            Some(ErrorCode::DatabaseCorrupt) => Self::Corrupt(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
