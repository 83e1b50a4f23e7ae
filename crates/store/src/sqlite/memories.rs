//! Long-term memory, searched by FTS5 and by comparing a namespace's vectors one by one.

use async_trait::async_trait;
use everthread_core::{
    id::MemoryId,
    memory::{Memory, MemoryStatus},
};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, params};

use super::{
    Sqlite,
    sql::{Conditions, execute, integer, record, records},
};
use crate::{Embedding, Error, Memories, MemoryFilter, MemoryWrite, Result, encode, memories::searchable};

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

    async fn matching(&self, filter: &MemoryFilter, words: &[String]) -> Result<Vec<(Memory, f64)>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let quoted: Vec<_> = words.iter().map(|word| format!("\"{}\"", word.replace(['"', '\0'], " "))).collect();
        let within = filter.namespace.as_ref().map(|name| format!("place:{} AND ", place(name))).unwrap_or_default();
        let conditions =
            conditions(filter).and("memory_words MATCH ?", format!("{within}words:({})", quoted.join(" OR ")));
        let sql = format!(
            "SELECT body, -bm25(memory_words, 0, 1) AS score FROM memory_words CROSS JOIN memories ON pk = memory_words.rowid
             WHERE {conditions} ORDER BY score DESC LIMIT ?"
        );
        let limit = [integer(filter.limit)];
        let read = move |db: &Connection| {
            db.prepare_cached(&sql)?
                .query_and_then(conditions.params(&limit), |row| Ok((record(row)?, row.get(1)?)))?
                .collect()
        };
        self.readers.read(read).await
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
        .and_if("user = ?", filter.user.as_ref().map(ToString::to_string))
        .and_if("updated_at >= ?", filter.since.map(|at| at.0))
        .and_if("updated_at <= ?", filter.until.map(|at| at.0));
    filter.tags.iter().fold(all, |all, tag| all.and("? IN (SELECT value FROM json_each(tags))", tag.clone()))
}

/// A namespace as one word that no stemmer changes.
fn place(namespace: &str) -> String {
    namespace.bytes().map(|byte| format!("{byte:03}")).collect()
}

pub(super) fn write(db: &Connection, write: &MemoryWrite) -> Result<()> {
    match write {
        MemoryWrite::Insert(memory) => insert(db, memory),
        MemoryWrite::Update(memory, expected) => delete(db, &memory.id, *expected).and_then(|()| insert(db, memory)),
        MemoryWrite::Delete(id, expected) => delete(db, id, *expected),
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
    let sql = "INSERT INTO memories (id, namespace, user, identity, status, updated_at, tags, body)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING pk";
    let user = namespace.user.as_ref().map(|user| user.as_str());
    let row = params![
        id.as_str(),
        namespace.name,
        user,
        identity,
        status.name(),
        updated_at.0,
        encode(tags)?,
        encode(memory)?
    ];
    let pk = one_row(db, sql, row)?;
    if *status != MemoryStatus::Active {
        return Ok(());
    }
    let row = params![pk, place(&namespace.name), searchable(memory)];
    execute(db, "INSERT INTO memory_words (rowid, place, words) VALUES (?, ?, ?)", row)
}

fn delete(db: &Connection, id: &MemoryId, expected: MemoryStatus) -> Result<()> {
    let pk =
        one_row(db, "DELETE FROM memories WHERE id = ? AND status = ? RETURNING pk", [id.as_str(), expected.name()])?;
    execute(db, "DELETE FROM memory_words WHERE rowid = ?", [pk])
}

/// The row number that the statement yields. No row, or a broken constraint, is a conflict.
fn one_row(db: &Connection, sql: &str, params: impl Params) -> Result<i64> {
    match db.prepare_cached(sql)?.query_one(params, |row| row.get(0)).optional() {
        Err(error) if error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation) => Err(Error::Conflict),
        found => found?.ok_or(Error::Conflict),
    }
}
