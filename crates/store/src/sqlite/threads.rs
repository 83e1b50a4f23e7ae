//! Reads of threads and what they hold.

use async_trait::async_trait;
use everthread_core::{Entry, File, FileInfo, FilePath, Micros, Seq, Thread, ThreadId};
use rusqlite::{Connection, OptionalExtension, Params, params};

use super::{
    Sqlite,
    sql::{integer, record, records},
};
use crate::{Error, Result, Threads};

#[async_trait]
impl Threads for Sqlite {
    async fn head(&self, id: &ThreadId) -> Result<Option<Thread>> {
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
        let sql = "SELECT head, id FROM threads WHERE holder < ?1 \
                   UNION ALL SELECT head, id FROM threads WHERE holder > ?1 LIMIT ?2";
        self.readers.read(move |db| sound_heads(db, sql, params![replica.as_str(), integer(limit)])).await
    }

    async fn due(&self, now: Micros, limit: usize) -> Result<Vec<Thread>> {
        let sql = "SELECT head, id FROM threads WHERE wake_at <= ? ORDER BY wake_at LIMIT ?";
        self.readers.read(move |db| sound_heads(db, sql, [now.0, integer(limit)])).await
    }

    async fn file(&self, thread: &Thread, path: &FilePath) -> Result<Option<File>> {
        let path = path.clone();
        let read = move |db: &Connection, pk| {
            let mut query = db.prepare_cached("SELECT mime_type, bytes FROM files WHERE thread = ? AND path = ?")?;
            let file = |row: &rusqlite::Row<'_>| Ok(File { mime_type: row.get(0)?, bytes: row.get(1)? });
            Ok(query.query_one(params![pk, path.as_str()], file).optional()?)
        };
        self.readers.read_in(thread, read).await
    }

    async fn files(&self, thread: &Thread, folder: &FilePath) -> Result<Vec<FileInfo>> {
        // `0` is the character after `/`.
        let (from, until) = (folder.as_prefix(), format!("{}0", folder.as_str().trim_end_matches('/')));
        let sql =
            "SELECT path, mime_type, length(bytes) FROM files WHERE thread = ? AND path > ? AND path < ? ORDER BY path";
        let read = move |db: &Connection, pk| {
            let mut query = db.prepare_cached(sql)?;
            let files = query.query_and_then(params![pk, from, until], |row| {
                let path =
                    FilePath::parse(&row.get::<_, String>(0)?).map_err(|error| Error::Corrupt(error.to_string()))?;
                Ok(FileInfo { path, mime_type: row.get(1)?, size: row.get::<_, u32>(2)?.into() })
            })?;
            files.collect()
        };
        self.readers.read_in(thread, read).await
    }
}

/// Decodes rows of head and id. One damaged thread must not keep the others from being attended to.
fn sound_heads(db: &Connection, sql: &str, params: impl Params) -> Result<Vec<Thread>> {
    let mut query = db.prepare_cached(sql)?;
    let rows = query.query_map(params, |row| {
        let id: String = row.get(1)?;
        Ok(record(row).inspect_err(|error| tracing::error!(thread = id, %error, "skipping a damaged thread")).ok())
    })?;
    Ok(rows.filter_map(Result::transpose).collect::<Result<_, _>>()?)
}
