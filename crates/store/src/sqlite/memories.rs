//! Long-term memory, searched by the text index and by comparing a namespace's vectors one by one.

use async_trait::async_trait;
use everthread_core::{
    id::MemoryId,
    memory::{Memory, MemoryStatus},
};
use rusqlite::{Connection, OptionalExtension, Params, ffi::SQLITE_CONSTRAINT_UNIQUE, params};

use super::{
    Sqlite,
    sql::{Conditions, execute, integer, record, records, walked},
};
use crate::{
    Embedding, Error, Hit, Memories, MemoryFilter, MemoryWrite, Result, encode,
    memories::{indexed_words, scope_of},
    owners::{index_hint, tenant_column, tenant_of},
};

#[async_trait]
impl Memories for Sqlite {
    async fn get(&self, id: &MemoryId) -> Result<Option<Memory>> {
        let id = id.clone();
        self.readers
            .read(move |db| Ok(records(db, "SELECT body FROM memories WHERE id = ?", [id.as_str()])?.pop()))
            .await
    }

    async fn active_like(&self, like: &Memory) -> Result<Option<Memory>> {
        let key = [like.namespace.name.clone(), like.identity.clone()];
        let sql = "SELECT body FROM memories WHERE namespace = ? AND identity = ? AND status = 'active'";
        self.readers.read(move |db| Ok(records(db, sql, key)?.pop())).await
    }

    async fn list(&self, filter: &MemoryFilter, offset: usize) -> Result<Vec<Memory>> {
        self.newest(conditions(filter), filter.limit, offset).await
    }

    async fn get_all(&self, ids: &[&str]) -> Result<Vec<Memory>> {
        let (ids, sql) = (encode(&ids)?, "SELECT body FROM memories WHERE id IN (SELECT value FROM json_each(?))");
        self.readers.read(move |db| records(db, sql, [ids])).await
    }

    async fn hits(&self, filter: &MemoryFilter, scope: Option<&str>, words: &[String]) -> Result<Vec<Hit>> {
        let conditions = conditions(filter)
            .and_if("scope = ?", scope.map(str::to_owned))
            .and("word IN (SELECT value FROM json_each(?))", encode(&words)?);
        // `CROSS` makes SQLite begin with the first table.
        let is_one_tenants = scope.is_none() && tenant_of(&filter.owners).is_some();
        let tables = if is_one_tenants { "memories CROSS JOIN words" } else { "words CROSS JOIN memories" };
        let sql = format!("SELECT id, word, length FROM {tables} ON pk = document WHERE {conditions}");
        let read = move |db: &Connection| {
            let hit =
                |row: &rusqlite::Row<'_>| Ok(Hit { document: row.get(0)?, word: row.get(1)?, length: row.get(2)? });
            db.prepare_cached(&sql)?.query_and_then(conditions.params(&[]), hit)?.collect()
        };
        self.readers.read(read).await
    }

    async fn walk(&self, after: &str, limit: usize) -> Result<Vec<(String, Result<Memory>)>> {
        let (after, sql) = (after.to_owned(), "SELECT body, id FROM memories WHERE id > ? ORDER BY id LIMIT ?");
        self.readers.read(move |db| walked(db, sql, &after, limit)).await
    }

    async fn nearest(&self, filter: &MemoryFilter, to: &Embedding) -> Result<Vec<(Memory, f64)>> {
        let (conditions, to, limit) =
            (conditions(filter).and("embedded_by = ?", to.model.clone()), to.clone(), filter.limit);
        let read = move |db: &Connection| {
            let mut query = db.prepare_cached(&format!("SELECT pk, embedding FROM memories WHERE {conditions}"))?;
            let compare = |row: &rusqlite::Row<'_>| {
                Ok((row.get(0)?, to.similarity(Embedding::values(row.get_ref(1)?.as_blob()?))))
            };
            let mut scores: Vec<(i64, f64)> =
                query.query_map(conditions.params(&[]), compare)?.collect::<Result<_, _>>()?;
            scores.sort_by(|a, b| b.1.total_cmp(&a.1));
            let mut load = db.prepare_cached("SELECT body FROM memories WHERE pk = ?")?;
            let best = scores.into_iter().take(limit);
            best.map(|(pk, score)| Ok((load.query_one([pk], |row| Ok(record(row)))??, score))).collect()
        };
        self.readers.read(read).await
    }

    async fn unembedded(&self, filter: &MemoryFilter, model: &str) -> Result<Vec<Memory>> {
        self.newest(conditions(filter).and("embedded_by IS NOT ?", model.to_owned()), filter.limit, 0).await
    }
}

impl Sqlite {
    async fn newest(&self, conditions: Conditions, limit: usize, offset: usize) -> Result<Vec<Memory>> {
        let sql =
            format!("SELECT body FROM memories WHERE {conditions} ORDER BY updated_at DESC, pk DESC LIMIT ? OFFSET ?");
        self.readers.read(move |db| records(db, &sql, conditions.params(&[limit, offset].map(integer)))).await
    }
}

fn conditions(filter: &MemoryFilter) -> Conditions {
    let all = Conditions::default()
        .and("status = ?", filter.status.name().to_owned())
        .and_if("namespace = ?", filter.namespace.clone())
        .and_if("user = ?", filter.owners.user.as_ref().map(ToString::to_string))
        .and_if("tenant = ?", tenant_of(&filter.owners).map(str::to_owned))
        .and_plain(index_hint(&filter.owners))
        .and_if("updated_at >= ?", filter.since.map(|at| at.0))
        .and_if("updated_at <= ?", filter.until.map(|at| at.0));
    filter.tags.iter().fold(all, |all, tag| all.and("? IN (SELECT value FROM json_each(tags))", tag.clone()))
}

pub(super) fn write(db: &Connection, write: &MemoryWrite) -> Result<()> {
    match write {
        MemoryWrite::Insert(memory) => insert(db, memory),
        MemoryWrite::Update(memory, expected) => delete(db, &memory.id, *expected).and_then(|()| insert(db, memory)),
        MemoryWrite::Delete(id, expected) => delete(db, id, *expected),
        MemoryWrite::Index(memory) => {
            index(db, one_row(db, "SELECT pk FROM memories WHERE id = ?", [memory.id.as_str()])?, memory)
        }
        MemoryWrite::Expect(id, expected) => {
            one_row(db, "SELECT pk FROM memories WHERE id = ? AND status = ?", [id.as_str(), expected.name()]).map(drop)
        }
        MemoryWrite::Embed { id, of, embedding } => {
            let sql = "UPDATE memories SET embedded_by = ?, embedding = ? WHERE id = ? AND updated_at = ?";
            execute(db, sql, params![embedding.model, embedding.to_bytes(), id.as_str(), of.0])
        }
    }
}

fn insert(db: &Connection, memory: &Memory) -> Result<()> {
    let Memory { id, namespace, identity, status, updated_at, tags, .. } = memory;
    let sql = "INSERT INTO memories (id, namespace, user, identity, status, updated_at, tags, body, tenant)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING pk";
    let user = namespace.user.as_ref().map(|user| user.as_str());
    let row = params![
        id.as_str(),
        namespace.name,
        user,
        identity,
        status.name(),
        updated_at.0,
        encode(tags)?,
        encode(memory)?,
        tenant_column(namespace.tenant.as_ref())
    ];
    index(db, one_row(db, sql, row)?, memory)
}

fn index(db: &Connection, pk: i64, memory: &Memory) -> Result<()> {
    let (scope, words) = (scope_of(&memory.namespace), indexed_words(memory));
    let sql = "INSERT OR REPLACE INTO words VALUES (?, ?, ?, ?)";
    words.iter().try_for_each(|word| execute(db, sql, params![scope, word, pk, integer(words.len())]))
}

fn delete(db: &Connection, id: &MemoryId, expected: MemoryStatus) -> Result<()> {
    let pk =
        one_row(db, "DELETE FROM memories WHERE id = ? AND status = ? RETURNING pk", [id.as_str(), expected.name()])?;
    execute(db, "DELETE FROM words WHERE document = ?", [pk])
}

/// The row number that the statement yields. No row, or a key that is taken, is a conflict.
fn one_row(db: &Connection, sql: &str, params: impl Params) -> Result<i64> {
    match db.prepare_cached(sql)?.query_one(params, |row| row.get(0)).optional() {
        Err(error) if error.sqlite_error().is_some_and(|it| it.extended_code.get() == SQLITE_CONSTRAINT_UNIQUE) => {
            Err(Error::Conflict)
        }
        found => found?.ok_or(Error::Conflict),
    }
}
