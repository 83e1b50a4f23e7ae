//! Reads of threads and what they hold.

use std::collections::BTreeSet;

use async_trait::async_trait;
use everthread_core::{
    file::{File, FileInfo, FilePart, FilePath},
    history::Entry,
    id::{Seq, ThreadId},
    thread::Thread,
    time::Micros,
    user::{Account, Owners},
};
use rusqlite::{Connection, MAIN_DB, OptionalExtension, params};

use super::{
    Sqlite,
    sql::{Conditions, count, integer, record, records, sound_records, walked},
};
use crate::{
    Error, MessageFilter, Page, Phase, Result, ThreadFilter, Threads, encode,
    listing::{folded, tag_line},
    owners::tenant_column,
};

#[async_trait]
impl Threads for Sqlite {
    async fn head(&self, id: &ThreadId) -> Result<Option<Thread>> {
        let id = id.clone();
        self.readers
            .read(move |db| Ok(records(db, "SELECT head FROM threads WHERE id = ?", [id.as_str()])?.pop()))
            .await
    }

    async fn page_of_entries(&self, thread: &Thread, after: Seq, until: Seq, bytes: usize) -> Result<Vec<Entry>> {
        let sql = "SELECT body, octet_length(body) FROM entries WHERE thread = ? AND seq > ? AND seq <= ? ORDER BY seq";
        let read = move |db: &Connection, pk| {
            let mut query = db.prepare_cached(sql)?;
            let (mut rows, mut entries, mut read) = (query.query([pk, after.0, until.0])?, Vec::new(), 0);
            while read < bytes
                && let Some(row) = rows.next()?
            {
                entries.push(record(row)?);
                read += row.get::<_, u32>(1)? as usize;
            }
            Ok(entries)
        };
        self.readers.read_in(thread, read).await
    }

    async fn messages(&self, thread: &Thread, filter: &MessageFilter) -> Result<Page<Entry>> {
        let MessageFilter { max_depth, include_silent, from_end, limit, offset } = *filter;
        let sql = format!(
            "SELECT body FROM entries WHERE thread = ? AND depth <= ? AND silent <= ? ORDER BY seq {} LIMIT ? OFFSET ?",
            if from_end { "DESC" } else { "" }
        );
        let read = move |db: &Connection, pk| {
            let mut items: Vec<Entry> =
                records(db, &sql, (pk, max_depth, include_silent, integer(limit), integer(offset)))?;
            items.sort_by_key(|entry| entry.seq);
            let head = records::<Thread>(db, "SELECT head FROM threads WHERE pk = ?", [pk])?.pop();
            Ok(head.map(|head| Page { items, total: head.extent.messages(max_depth, include_silent) }))
        };
        Ok(self.readers.read_in(thread, read).await?.unwrap_or(Page { items: Vec::new(), total: 0 }))
    }

    async fn list(&self, owners: &Owners, filter: &ThreadFilter) -> Result<Page<Thread>> {
        let conditions = listed(owners, filter);
        let select =
            format!("SELECT head FROM threads WHERE {conditions} ORDER BY active_at DESC, pk DESC LIMIT ? OFFSET ?");
        let counted = if filter.is_counted(owners) {
            "coalesce(sum(threads), 0) FROM thread_counts"
        } else {
            "count(*) FROM threads"
        };
        let window = [filter.limit, filter.offset].map(integer);
        let read = move |db: &Connection| {
            let total = count(db, &format!("SELECT {counted} WHERE {conditions}"), conditions.params(&[]))?;
            Ok(Page { items: records(db, &select, conditions.params(&window))?, total })
        };
        self.readers.read(read).await
    }

    async fn owned_by(&self, account: &Account) -> Result<Vec<ThreadId>> {
        let params = (account.user.to_string(), tenant_column(account.tenant.as_ref()).to_owned());
        let sql = "SELECT id FROM threads WHERE owner = ?1 AND tenant = ?2 AND agent IS NOT NULL
                   UNION ALL SELECT id FROM threads WHERE owner = ?1 AND tenant = ?2 AND agent IS NULL";
        let read = move |db: &Connection| {
            db.prepare_cached(sql)?.query_and_then(params, |row| Ok(row.get::<_, String>(0)?.into()))?.collect()
        };
        self.readers.read(read).await
    }

    async fn inactive_roots(&self, before: Micros, after: Option<&Thread>, limit: usize) -> Result<Vec<Thread>> {
        let (at, id) = after.map_or((i64::MIN, String::new()), |last| (last.updated_at.0, last.id.to_string()));
        let among = |routed| {
            format!(
                "SELECT head, id, active_at FROM threads WHERE agent IS {routed} AND parent IS NULL
                 AND active_at >= ?1 AND active_at < ?3 AND (active_at, id) > (?1, ?2)"
            )
        };
        let sql = format!("{} UNION ALL {} ORDER BY active_at, id LIMIT ?4", among("NOT NULL"), among("NULL"));
        self.readers.read(move |db| sound_records(db, &sql, (at, id, before.0, integer(limit)))).await
    }

    async fn children(&self, parent: &ThreadId) -> Result<Vec<Thread>> {
        let (parent, sql) = (parent.clone(), "SELECT head FROM threads WHERE parent = ? ORDER BY pk");
        self.readers.read(move |db| records(db, sql, [parent.as_str()])).await
    }

    async fn waiting_for(
        &self,
        audiences: &[String],
        since: Micros,
        limit: usize,
        offset: usize,
    ) -> Result<Vec<Thread>> {
        let names = audiences.to_vec();
        let read = move |db: &Connection| {
            let sql =
                "SELECT since, thread FROM audiences WHERE audience = ? AND since >= ? ORDER BY since, thread LIMIT ?";
            let (mut query, mut longest) = (db.prepare_cached(sql)?, BTreeSet::<(i64, i64)>::new());
            for name in names {
                let rows =
                    query.query_map((name, since.0, integer(offset.saturating_add(limit))), |row| row.try_into())?;
                longest.extend(rows.collect::<Result<Vec<(i64, i64)>, _>>()?);
            }
            let page = longest.into_iter().skip(offset).take(limit);
            let heads = page.map(|(_, pk)| sound_records(db, "SELECT head, id FROM threads WHERE pk = ?", [pk]));
            Ok(heads.collect::<Result<Vec<Vec<Thread>>>>()?.concat())
        };
        self.readers.read(read).await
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

    async fn unattended(&self, except: &[Account], limit: usize) -> Result<Vec<Thread>> {
        let params = (self.replica.to_string(), pairs(except)?, integer(limit));
        // Ranges of the index, so that this replica's own runs are not even looked at.
        let sql = "SELECT head, id FROM threads WHERE holder > '' AND holder < ?1
                   UNION ALL SELECT head, id FROM threads WHERE holder > ?1
                   UNION ALL SELECT head, id FROM threads
                       WHERE holder = '' AND (tenant, owner) NOT IN (SELECT value ->> 0, value ->> 1 FROM json_each(?2))
                   LIMIT ?3";
        self.readers.read(move |db| sound_records(db, sql, params)).await
    }

    async fn due(&self, now: Micros, except: &[Account], limit: usize) -> Result<Vec<Thread>> {
        let params = (now.0, pairs(except)?, integer(limit));
        let sql = "SELECT head, id FROM threads WHERE wake_at <= ? 
                   AND (tenant, owner) NOT IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))
                   ORDER BY wake_at LIMIT ?";
        self.readers.read(move |db| sound_records(db, sql, params)).await
    }

    async fn count(&self) -> Result<usize> {
        self.readers.read(|db| count(db, "SELECT count(*) FROM threads", [])).await
    }

    async fn walk(&self, after: &str, limit: usize) -> Result<Vec<(String, Result<Thread>)>> {
        let (after, sql) = (after.to_owned(), "SELECT head, id FROM threads WHERE id > ? ORDER BY id LIMIT ?");
        self.readers.read(move |db| walked(db, sql, &after, limit)).await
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

    async fn file_part(
        &self,
        thread: &Thread,
        path: &FilePath,
        offset: u64,
        length: usize,
    ) -> Result<Option<FilePart>> {
        let (path, sql) = (path.clone(), "SELECT rowid, mime_type, version FROM files WHERE thread = ? AND path = ?");
        let read = move |db: &Connection, pk| {
            let found = db.prepare_cached(sql)?.query_one((pk, path.as_str()), |row| row.try_into()).optional()?;
            let Some((row, mime_type, version)) = found else { return Ok(None) };
            // Selecting the column would read all of it.
            let blob = db.blob_open(MAIN_DB, c"files", c"bytes", row, true)?;
            let start = blob.len().min(offset.try_into().unwrap_or(usize::MAX));
            let mut bytes = vec![0; length.min(blob.len() - start)];
            blob.read_at_exact(&mut bytes, start)?;
            Ok(Some(FilePart { info: FileInfo { path, mime_type, size: blob.len() as u64 }, version, bytes }))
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

/// Selects the threads on all pages of a listing.
pub(super) fn listed(owners: &Owners, filter: &ThreadFilter) -> Conditions {
    // The threads of one owner or one tenant are the narrower index.
    let is_narrow = *owners != Owners::ALL;
    if filter.parent.is_some() { Conditions::also_of(owners) } else { Conditions::of(owners) }
        .and_plain(Some("agent IS NOT NULL"))
        .and_if(if is_narrow { "+agent = ?" } else { "agent = ?" }, filter.agent.clone())
        .and_if("parent = ?", filter.parent.as_ref().map(ToString::to_string))
        .and_plain(filter.phase.filter(|_| !is_narrow).map(Phase::condition))
        .and_if("+phase = ?", filter.phase.filter(|_| is_narrow).map(|phase| phase.name().to_owned()))
        .and_if("active_at < ?", filter.before.map(|at| at.0))
        .and_if("instr(tags, ?)", filter.tag.as_deref().map(tag_line))
        .and_if("instr(search, ?)", filter.part.as_deref().map(folded))
}

/// The accounts as a JSON array, each with its two columns.
fn pairs(accounts: &[Account]) -> Result<String> {
    encode(&Vec::from_iter(accounts.iter().map(|account| (tenant_column(account.tenant.as_ref()), &account.user))))
}
