//! Reads of threads and what they hold.

use async_trait::async_trait;
use everthread_core::{
    file::{File, FileInfo, FilePath},
    history::Entry,
    id::{Seq, ThreadId},
    thread::Thread,
    time::Micros,
};
use tokio_postgres::Row;

use super::{
    Postgres,
    sql::{Conditions, Params, Window, integer, params, record},
    text::key,
};
use crate::{
    Error, MessageFilter, Page, Result, ThreadFilter, Threads,
    listing::{folded, tag_line},
};

#[async_trait]
impl Threads for Postgres {
    async fn head(&self, id: &ThreadId) -> Result<Option<Thread>> {
        Ok(self.readers.records("SELECT everthread.head($1)", &params![key(id.as_str())]).await?.pop())
    }

    async fn entries(&self, thread: &Thread, after: Seq, until: Seq) -> Result<Vec<Entry>> {
        if after >= until {
            return Ok(Vec::new());
        }
        let params = params![key(thread.id.as_str()), thread.created_at.0, after.0, until.0];
        self.readers.records("SELECT everthread.entries_between($1, $2, $3, $4)", &params).await
    }

    async fn queued_messages(&self, thread: &Thread) -> Result<Vec<Entry>> {
        self.entries(thread, Seq::QUEUE, Seq(i64::MAX)).await
    }

    async fn messages(&self, thread: &Thread, filter: &MessageFilter) -> Result<Page<Entry>> {
        let MessageFilter { max_depth, include_silent, from_end, limit, offset } = *filter;
        let conditions = within(thread).and("depth <= ?", i64::from(max_depth)).and("silent <= ?", include_silent);
        let order = if from_end { "seq DESC" } else { "seq" };
        let mut page = self.readers.page("body", "entries", &conditions, order, Window { limit, offset }).await?;
        page.items.sort_by_key(|entry: &Entry| entry.seq);
        Ok(page)
    }

    async fn raw_item(&self, thread: &Thread, shelf: &'static str, key: &str) -> Result<Option<String>> {
        let conditions = within(thread).and("shelf = ?", shelf).and("sha256(key) = sha256(?)", key.as_bytes());
        let sql = format!("SELECT value FROM everthread.items WHERE {conditions}");
        Ok(self.readers.column(&sql, &conditions.params).await?.pop())
    }

    async fn raw_items(&self, thread: &Thread, shelf: &'static str) -> Result<Vec<String>> {
        let conditions = within(thread).and("shelf = ?", shelf);
        let sql = format!("SELECT value FROM everthread.items WHERE {conditions} ORDER BY key");
        self.readers.column(&sql, &conditions.params).await
    }

    async fn file(&self, thread: &Thread, path: &FilePath) -> Result<Option<File>> {
        let conditions = within(thread).and("path = ?", path.as_str());
        let sql = format!("SELECT mime_type, bytes FROM everthread.files WHERE {conditions}");
        let file = |row: &Row| Ok(File { mime_type: mime_type(row)?, bytes: row.try_get::<_, &[u8]>(1)?.into() });
        self.readers.query(&sql, &conditions.params).await?.first().map(file).transpose()
    }

    async fn files(&self, thread: &Thread, folder: &FilePath) -> Result<Vec<FileInfo>> {
        // `0` is the character after `/`.
        let (from, until) = (folder.as_prefix(), format!("{}0", folder.as_str().trim_end_matches('/')));
        let conditions = within(thread).and("path > ?", from).and("path < ?", until);
        let sql =
            format!("SELECT mime_type, path, length(bytes) FROM everthread.files WHERE {conditions} ORDER BY path");
        let info = |row: &Row| {
            let path = FilePath::parse(row.try_get(1)?).map_err(|error| Error::Corrupt(error.to_string()))?;
            Ok(FileInfo { path, mime_type: mime_type(row)?, size: row.try_get::<_, i32>(2)?.unsigned_abs().into() })
        };
        self.readers.query(&sql, &conditions.params).await?.iter().map(info).collect()
    }

    async fn list(&self, filter: &ThreadFilter) -> Result<Page<Thread>> {
        let conditions = Conditions::new("agent IS NOT NULL", params![])
            .and_if("owner = ?", filter.owner.as_ref().map(|owner| key(owner.as_str())))
            .and_if("agent = ?", filter.agent.as_deref().map(key))
            .and_if("parent = ?", filter.parent.as_ref().map(|parent| key(parent.as_str())))
            .and_if("phase = ?", filter.phase.map(|phase| phase.name()))
            .and_if("strpos(tags, ?) > 0", filter.tag.as_deref().map(tag_line))
            .and_if("strpos(search, ?) > 0", filter.search.as_deref().map(folded));
        let window = Window { limit: filter.limit, offset: filter.offset };
        self.readers.page("head", "threads", &conditions, "active_at DESC, pk DESC", window).await
    }

    async fn children(&self, parent: &ThreadId) -> Result<Vec<Thread>> {
        let sql = "SELECT head FROM everthread.threads WHERE parent = $1 ORDER BY pk";
        self.readers.records(sql, &params![key(parent.as_str())]).await
    }

    async fn waiting_for(&self, audiences: Option<&[String]>, limit: usize, offset: usize) -> Result<Vec<Thread>> {
        let names = audiences.map(|names| Vec::from_iter(names.iter().map(|name| key(name))));
        let conditions = Conditions::new("audiences IS NOT NULL", params![]).and_if("audiences && ?", names);
        let window = Window { limit, offset };
        let sql = format!("SELECT head, id FROM everthread.threads WHERE {conditions} ORDER BY active_at, pk {window}");
        self.sound_heads(&sql, &conditions.params).await
    }

    async fn unattended(&self, limit: usize) -> Result<Vec<Thread>> {
        let sql = "SELECT * FROM everthread.unattended($1, $2)";
        self.sound_heads(sql, &params![self.replica.as_str(), integer(limit)]).await
    }

    async fn due(&self, now: Micros, limit: usize) -> Result<Vec<Thread>> {
        let sql = "SELECT head, id FROM everthread.threads WHERE wake_at <= $1 ORDER BY wake_at LIMIT $2";
        self.sound_heads(sql, &params![now.0, integer(limit)]).await
    }

    async fn count(&self) -> Result<usize> {
        let row = self.readers.row("SELECT count(*) FROM everthread.threads", &params![]).await?;
        Ok(row.try_get::<_, i64>(0)? as usize)
    }

    async fn walk(&self, after: &str, limit: usize) -> Result<Vec<(String, Result<Thread>)>> {
        let sql = "SELECT head, id FROM everthread.threads WHERE id > $1 ORDER BY id LIMIT $2";
        let rows = self.readers.query(sql, &params![after, integer(limit)]).await?;
        rows.iter().map(|row| Ok((row.try_get(1)?, record(row)))).collect()
    }
}

impl Postgres {
    /// Decodes rows of head and id. One damaged thread must not keep the others from being attended to.
    async fn sound_heads(&self, sql: &str, params: &Params<'_>) -> Result<Vec<Thread>> {
        let mut threads = Vec::new();
        for row in self.readers.query(sql, params).await? {
            let id: &str = row.try_get(1)?;
            match record(&row) {
                Ok(thread) => threads.push(thread),
                Err(error) => tracing::error!(thread = id, %error, "skipping a damaged thread"),
            }
        }
        Ok(threads)
    }
}

/// Selects the rows of this very thread. A thread that is gone holds nothing.
fn within<'a>(thread: &Thread) -> Conditions<'a> {
    let sql = "thread = (SELECT pk FROM everthread.threads WHERE id = $1 AND created_at = $2)";
    Conditions::new(sql, params![key(thread.id.as_str()), thread.created_at.0])
}

/// From the first column.
fn mime_type(row: &Row) -> Result<String> {
    Ok(String::from_utf8_lossy(row.try_get(0)?).into_owned())
}
