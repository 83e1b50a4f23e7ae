//! Reads of threads and what they hold.

use async_trait::async_trait;
use everthread_core::{
    file::{File, FileInfo, FilePath},
    history::Entry,
    id::{Seq, ThreadId},
    thread::Thread,
    time::Micros,
};
use rusqlite::{Connection, OptionalExtension, Params, params};

use super::{
    Sqlite,
    sql::{Conditions, integer, page, record, records},
};
use crate::{
    Error, MessageFilter, Page, Result, ThreadFilter, Threads, encode,
    listing::{folded, tag_line},
};

#[async_trait]
impl Threads for Sqlite {
    async fn head(&self, id: &ThreadId) -> Result<Option<Thread>> {
        let id = id.clone();
        self.readers
            .read(move |db| Ok(records(db, "SELECT head FROM threads WHERE id = ?", [id.as_str()])?.pop()))
            .await
    }

    async fn entries(&self, thread: &Thread, after: Seq, until: Seq) -> Result<Vec<Entry>> {
        let sql = "SELECT body FROM entries WHERE thread = ? AND seq > ? AND seq <= ? ORDER BY seq";
        self.readers.read_in(thread, move |db, pk| records(db, sql, [pk, after.0, until.0])).await
    }

    async fn queued_messages(&self, thread: &Thread) -> Result<Vec<Entry>> {
        let sql = "SELECT body FROM entries WHERE thread = ? AND seq > ? ORDER BY seq";
        self.readers.read_in(thread, move |db, pk| records(db, sql, [pk, Seq::QUEUE.0])).await
    }

    async fn messages(&self, thread: &Thread, filter: &MessageFilter) -> Result<Page<Entry>> {
        let MessageFilter { max_depth, include_silent, from_end, limit, offset } = *filter;
        let read = move |db: &Connection, pk| {
            let conditions = Conditions::default()
                .and("thread = ?", pk)
                .and("depth <= ?", max_depth)
                .and("silent <= ?", include_silent);
            let order = if from_end { "seq DESC" } else { "seq" };
            let mut page = page(db, "body", "entries", &conditions, order, [limit, offset])?;
            page.items.sort_by_key(|entry: &Entry| entry.seq);
            Ok(Some(page))
        };
        Ok(self.readers.read_in(thread, read).await?.unwrap_or(Page { items: Vec::new(), total: 0 }))
    }

    async fn list(&self, filter: &ThreadFilter) -> Result<Page<Thread>> {
        let conditions = Conditions::default()
            .and("agent IS NOT NULL AND ?", true)
            .and_if("owner = ?", filter.owner.as_ref().map(ToString::to_string))
            // An owner's own threads are the narrower index.
            .and_if(if filter.owner.is_some() { "+agent = ?" } else { "agent = ?" }, filter.agent.clone())
            .and_if("parent = ?", filter.parent.as_ref().map(ToString::to_string))
            .and_if("phase = ?", filter.phase.map(|phase| phase.name().to_owned()))
            .and_if("instr(tags, ?)", filter.tag.as_deref().map(tag_line))
            .and_if("instr(search, ?)", filter.search.as_deref().map(folded));
        let window = [filter.limit, filter.offset];
        self.readers.read(move |db| page(db, "head", "threads", &conditions, "active_at DESC, pk DESC", window)).await
    }

    async fn children(&self, parent: &ThreadId) -> Result<Vec<Thread>> {
        let (parent, sql) = (parent.clone(), "SELECT head FROM threads WHERE parent = ? ORDER BY pk");
        self.readers.read(move |db| records(db, sql, [parent.as_str()])).await
    }

    async fn waiting_for(&self, audiences: Option<&[String]>, limit: usize, offset: usize) -> Result<Vec<Thread>> {
        let names = audiences.map(|names| encode(&names)).transpose()?;
        let conditions = Conditions::default().and_if("audience IN (SELECT value FROM json_each(?))", names);
        let sql = format!(
            "SELECT head, id FROM threads WHERE pk IN (SELECT thread FROM audiences WHERE {conditions})
             ORDER BY +active_at, pk LIMIT ? OFFSET ?"
        );
        self.readers.read(move |db| sound_heads(db, &sql, conditions.params(&[limit, offset].map(integer)))).await
    }

    async fn raw_item(&self, thread: &Thread, shelf: &'static str, key: &str) -> Result<Option<String>> {
        let key = key.as_bytes().to_vec();
        let read = move |db: &Connection, pk| {
            let mut query = db.prepare_cached("SELECT value FROM items WHERE thread = ? AND shelf = ? AND key = ?")?;
            Ok(query.query_one(params![pk, shelf, key], |row| row.get(0)).optional()?)
        };
        self.readers.read_in(thread, read).await
    }

    async fn raw_items(&self, thread: &Thread, shelf: &'static str) -> Result<Vec<String>> {
        let read = move |db: &Connection, pk| {
            let mut query = db.prepare_cached("SELECT value FROM items WHERE thread = ? AND shelf = ? ORDER BY key")?;
            Ok(query.query_map(params![pk, shelf], |row| row.get(0))?.collect::<Result<_, _>>()?)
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

    async fn count(&self) -> Result<usize> {
        let count = |db: &Connection| Ok(db.query_one("SELECT count(*) FROM threads", [], |row| row.get::<_, u32>(0))?);
        Ok(self.readers.read(count).await? as usize)
    }

    async fn walk(&self, after: &str, limit: usize) -> Result<Vec<(String, Result<Thread>)>> {
        let after = after.to_owned();
        let read = move |db: &Connection| {
            let mut query = db.prepare_cached("SELECT head, id FROM threads WHERE id > ? ORDER BY id LIMIT ?")?;
            query.query_and_then(params![after, integer(limit)], |row| Ok((row.get(1)?, record(row))))?.collect()
        };
        self.readers.read(read).await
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
