//! Reads of threads and what they hold.

use async_trait::async_trait;
use everthread_core::{
    file::{File, FileInfo, FilePart, FilePath},
    history::Entry,
    id::{Seq, ThreadId},
    thread::Thread,
    time::Micros,
    user::{Account, Owners},
};
use tokio_postgres::Row;

use super::{
    Postgres,
    sql::{Conditions, Params, Window, array_of_records, integer, params},
    text::{key, name},
};
use crate::{
    Error, MessageFilter, Page, Result, ThreadFilter, Threads, decode,
    listing::{folded, tag_line},
    owners::tenant_column,
};

#[async_trait]
impl Threads for Postgres {
    async fn head(&self, id: &ThreadId) -> Result<Option<Thread>> {
        Ok(self.readers.records("SELECT everthread.head($1)", &params![key(id.as_str())]).await?.pop())
    }

    async fn page_of_entries(&self, thread: &Thread, after: Seq, until: Seq, bytes: usize) -> Result<Vec<Entry>> {
        if after >= until {
            return Ok(Vec::new());
        }
        let params = params![key(thread.id.as_str()), thread.created_at.0, after.0, until.0, integer(bytes)];
        self.readers.records("SELECT everthread.page_of_entries($1, $2, $3, $4, $5)", &params).await
    }

    async fn messages(&self, thread: &Thread, filter: &MessageFilter) -> Result<Page<Entry>> {
        let MessageFilter { max_depth, include_silent, from_end, limit, offset } = *filter;
        let conditions = within(thread).and("depth <= ?", i64::from(max_depth)).and("silent <= ?", include_silent);
        let (order, window) = (if from_end { "seq DESC" } else { "seq" }, Window { limit, offset });
        let sql = format!(
            "SELECT ARRAY(SELECT body FROM everthread.entries WHERE {conditions} ORDER BY {order} {window}), head
             FROM everthread.threads WHERE id = $1 AND created_at = $2"
        );
        let Some(row) = self.readers.query(&sql, &conditions.params).await?.pop() else {
            return Ok(Page { items: Vec::new(), total: 0 });
        };
        let (mut items, head): (Vec<Entry>, Thread) = (array_of_records(&row)?, decode(row.try_get(1)?)?);
        items.sort_by_key(|entry| entry.seq);
        Ok(Page { items, total: head.extent.messages(max_depth, include_silent) })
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

    async fn file_part(
        &self,
        thread: &Thread,
        path: &FilePath,
        offset: u64,
        length: usize,
    ) -> Result<Option<FilePart>> {
        let mut conditions = within(thread).and("path = ?", path.as_str());
        let (offset, length) = (conditions.params.bind(offset.cast_signed()), conditions.params.bind(integer(length)));
        let sql = format!(
            "SELECT mime_type, length(bytes), version, substr(bytes, {offset}::int + 1, {length}::int)
             FROM everthread.files WHERE {conditions}"
        );
        let part = |row: &Row| {
            let size = row.try_get::<_, i32>(1)?.unsigned_abs().into();
            let info = FileInfo { path: path.clone(), mime_type: mime_type(row)?, size };
            Ok(FilePart { info, version: row.try_get(2)?, bytes: row.try_get(3)? })
        };
        self.readers.query(&sql, &conditions.params).await?.first().map(part).transpose()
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

    async fn list(&self, owners: &Owners, filter: &ThreadFilter) -> Result<Page<Thread>> {
        let conditions = listed(owners, filter);
        let window = Window { limit: filter.limit, offset: filter.offset };
        let counted = match filter.is_counted(owners) {
            true => "coalesce(sum(threads), 0)::bigint FROM everthread.thread_counts",
            false => "count(*) FROM everthread.threads",
        };
        let sql = format!(
            "SELECT ARRAY(SELECT head FROM everthread.threads WHERE {conditions} ORDER BY active_at DESC, pk DESC {window}),
                 (SELECT {counted} WHERE {conditions})"
        );
        let row = self.readers.row(&sql, &conditions.params).await?;
        Ok(Page { items: array_of_records(&row)?, total: row.try_get::<_, i64>(1)? as usize })
    }

    async fn owned_by(&self, account: &Account) -> Result<Vec<ThreadId>> {
        // An id that is too long for its column is whole only in the head.
        let among = |routed| {
            format!(
                "SELECT id, CASE WHEN starts_with(id, chr(1)) THEN head END FROM everthread.threads
                 WHERE owner = $1 AND tenant = $2 AND agent IS {routed}"
            )
        };
        let params = params![key(account.user.as_str()), key(tenant_column(account.tenant.as_ref()))];
        let rows = self.readers.query(&format!("{} UNION ALL {}", among("NOT NULL"), among("NULL")), &params).await?;
        let id = |row: &Row| match row.try_get(1)? {
            Some(head) => decode(head).map(|thread: Thread| thread.id),
            None => Ok(name(row.try_get(0)?).into()),
        };
        rows.iter().map(id).collect()
    }

    async fn inactive_roots(&self, before: Micros, after: Option<&Thread>, limit: usize) -> Result<Vec<Thread>> {
        let (at, id) = after.map_or((i64::MIN, String::new()), |last| (last.updated_at.0, key(last.id.as_str())));
        let among = |routed| {
            format!(
                "(SELECT head, id, active_at FROM everthread.threads WHERE agent IS {routed} AND parent IS NULL
                  AND active_at >= $1 AND active_at < $3 AND (active_at, id) > ($1, $2) ORDER BY active_at, id LIMIT $4)"
            )
        };
        let sql = format!("{} UNION ALL {} ORDER BY active_at, id LIMIT $4", among("NOT NULL"), among("NULL"));
        self.readers.sound_records(&sql, &params![at, id, before.0, integer(limit)]).await
    }

    async fn children(&self, parent: &ThreadId) -> Result<Vec<Thread>> {
        let sql = "SELECT head FROM everthread.threads WHERE parent = $1 ORDER BY pk";
        self.readers.records(sql, &params![key(parent.as_str())]).await
    }

    async fn waiting_for(
        &self,
        audiences: &[String],
        since: Micros,
        limit: usize,
        offset: usize,
    ) -> Result<Vec<Thread>> {
        let names = Vec::from_iter(audiences.iter().map(|name| key(name)));
        let window = Window { limit, offset };
        let sql = format!(
            "SELECT (SELECT head FROM everthread.threads WHERE id = thread), thread FROM (
                 SELECT DISTINCT since, pk, thread FROM unnest($1) name, LATERAL (
                     SELECT * FROM everthread.audiences WHERE audience = name AND since >= $3 ORDER BY since, pk LIMIT $2
                 ) longest ORDER BY since, pk {window}
             ) page ORDER BY since, pk"
        );
        self.readers.sound_records(&sql, &params![names, integer(offset.saturating_add(limit)), since.0]).await
    }

    async fn unattended(&self, except: &[Account], limit: usize) -> Result<Vec<Thread>> {
        let sql = "SELECT * FROM everthread.unattended($3, $1, $2, $4)";
        self.readers.sound_records(sql, &columns(except).with(self.replica.as_str()).with(integer(limit))).await
    }

    async fn due(&self, now: Micros, except: &[Account], limit: usize) -> Result<Vec<Thread>> {
        let sql = "SELECT head, id FROM everthread.threads 
                   WHERE wake_at <= $3 AND (tenant, owner) NOT IN (SELECT * FROM unnest($1, $2))
                   ORDER BY wake_at LIMIT $4";
        self.readers.sound_records(sql, &columns(except).with(now.0).with(integer(limit))).await
    }

    async fn count(&self) -> Result<usize> {
        let row = self.readers.row("SELECT count(*) FROM everthread.threads", &params![]).await?;
        Ok(row.try_get::<_, i64>(0)? as usize)
    }

    async fn walk(&self, after: &str, limit: usize) -> Result<Vec<(String, Result<Thread>)>> {
        let sql = "SELECT head, id FROM everthread.threads WHERE id > $1 ORDER BY id LIMIT $2";
        self.readers.walked(sql, &params![after, integer(limit)]).await
    }
}

/// Selects the threads on all pages of a listing.
pub(super) fn listed<'a>(owners: &Owners, filter: &ThreadFilter) -> Conditions<'a> {
    Conditions::new("agent IS NOT NULL", params![])
        .of(owners)
        .and_if("active_at < ?", filter.before.map(|at| at.0))
        .and_if("agent = ?", filter.agent.as_deref().map(key))
        .and_if("parent = ?", filter.parent.as_ref().map(|parent| key(parent.as_str())))
        .and_if("phase = ?", filter.phase.map(|phase| phase.name()))
        .and_if("strpos(tags, ?) > 0", filter.tag.as_deref().map(tag_line))
        .and_if("strpos(search, ?) > 0", filter.part.as_deref().map(folded))
}

/// Two arrays: the accounts' tenants, and their users.
fn columns<'a>(accounts: &[Account]) -> Params<'a> {
    let (tenants, users): (Vec<_>, Vec<_>) =
        accounts.iter().map(|it| (key(tenant_column(it.tenant.as_ref())), key(it.user.as_str()))).unzip();
    params![tenants, users]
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
