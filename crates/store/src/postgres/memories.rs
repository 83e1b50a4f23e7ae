//! Long-term memory, searched by the text index and by comparing a namespace's vectors one by one.

use async_trait::async_trait;
use everthread_core::{id::MemoryId, memory::Memory};
use tokio_postgres::Row;

use super::{
    Postgres,
    pool::Pool,
    sql::{Conditions, Params, Window, integer, params, record},
    text::key,
};
use crate::{Embedding, Hit, Memories, MemoryFilter, Result, owners::tenant_of};

/// The lengths of vector that pgvector takes.
const PGVECTOR_DIMENSIONS: std::ops::RangeInclusive<usize> = 1..=16_000;

#[async_trait]
impl Memories for Postgres {
    async fn get(&self, id: &MemoryId) -> Result<Option<Memory>> {
        let sql = "SELECT body FROM everthread.memories WHERE id = $1";
        Ok(self.readers.records(sql, &params![key(id.as_str())]).await?.pop())
    }

    async fn active_like(&self, like: &Memory) -> Result<Option<Memory>> {
        let sql = "SELECT body FROM everthread.memories WHERE namespace = $1 AND identity = $2 AND status = 'active'";
        Ok(self.readers.records(sql, &params![key(&like.namespace.name), key(&like.identity)]).await?.pop())
    }

    async fn list(&self, filter: &MemoryFilter, offset: usize) -> Result<Vec<Memory>> {
        self.newest(&conditions(filter), Window { limit: filter.limit, offset }).await
    }

    async fn get_all(&self, ids: &[&str]) -> Result<Vec<Memory>> {
        self.readers.records("SELECT body FROM everthread.memories WHERE id = ANY ($1)", &params![ids.to_vec()]).await
    }

    async fn hits(&self, filter: &MemoryFilter, scope: Option<&str>, words: &[String]) -> Result<Vec<Hit>> {
        let conditions = conditions(filter).and_if("scope = ?", scope.map(key)).and("word = ANY (?)", words.to_vec());
        let sql = format!(
            "SELECT id, word, length FROM everthread.words JOIN everthread.memories ON pk = document WHERE {conditions}"
        );
        let hit = |row: &Row| {
            Ok(Hit {
                document: row.try_get(0)?,
                word: row.try_get(1)?,
                length: row.try_get::<_, i32>(2)?.unsigned_abs(),
            })
        };
        self.readers.query(&sql, &conditions.params).await?.iter().map(hit).collect()
    }

    async fn walk(&self, after: &str, limit: usize) -> Result<Vec<(String, Result<Memory>)>> {
        let sql = "SELECT body, id FROM everthread.memories WHERE id > $1 ORDER BY id LIMIT $2";
        self.readers.walked(sql, &params![after, integer(limit)]).await
    }

    async fn nearest(&self, filter: &MemoryFilter, to: &Embedding) -> Result<Vec<(Memory, f64)>> {
        let conditions = conditions(filter).and("embedded_by = ?", key(&to.model));
        match &self.pgvector {
            Some(schema) if to.is_finite() && PGVECTOR_DIMENSIONS.contains(&to.vector.len()) => {
                self.nearest_in_database(schema, conditions, to, filter.limit).await
            }
            _ => self.nearest_in_process(&conditions, to, filter.limit).await,
        }
    }

    async fn unembedded(&self, filter: &MemoryFilter, model: &str) -> Result<Vec<Memory>> {
        let conditions = conditions(filter).and("embedded_by IS DISTINCT FROM ?", key(model));
        self.newest(&conditions, Window { limit: filter.limit, offset: 0 }).await
    }
}

impl Postgres {
    async fn newest(&self, conditions: &Conditions<'_>, window: Window) -> Result<Vec<Memory>> {
        let sql = format!(
            "SELECT body FROM everthread.memories WHERE {conditions} ORDER BY updated_at DESC, pk DESC {window}"
        );
        self.readers.records(&sql, &conditions.params).await
    }

    async fn nearest_in_database<'a>(
        &self,
        schema: &str,
        mut conditions: Conditions<'a>,
        to: &'a Embedding,
        limit: usize,
    ) -> Result<Vec<(Memory, f64)>> {
        let (to, window) = (conditions.params.bind(&to.vector[..]), Window { limit, offset: 0 });
        // A vector of another length, or of zeros, is close to nothing.
        let sql = format!(
            "SELECT body, coalesce(CASE WHEN cardinality(embedding) = cardinality({to}) THEN
                nullif(1 - {schema}.cosine_distance(embedding::{schema}.vector, {to}::{schema}.vector), 'NaN')
             END, 0) AS score
             FROM everthread.memories WHERE {conditions} ORDER BY score DESC, pk {window}"
        );
        self.scored(&sql, &conditions.params).await
    }

    async fn nearest_in_process(
        &self,
        conditions: &Conditions<'_>,
        to: &Embedding,
        limit: usize,
    ) -> Result<Vec<(Memory, f64)>> {
        let sql = format!("SELECT body, embedding FROM everthread.memories WHERE {conditions} ORDER BY pk");
        let mut scored = Vec::new();
        for row in self.readers.query(&sql, &conditions.params).await? {
            scored.push((to.similarity(row.try_get::<_, Vec<f32>>(1)?.into_iter()), row));
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.iter().take(limit).map(|(score, row)| Ok((record(row)?, *score))).collect()
    }

    /// Decodes rows of body and score.
    async fn scored(&self, sql: &str, params: &Params<'_>) -> Result<Vec<(Memory, f64)>> {
        self.readers.query(sql, params).await?.iter().map(|row| Ok((record(row)?, row.try_get(1)?))).collect()
    }
}

/// The extension's schema, quoted. Installing it is left to whoever runs the database.
pub(super) async fn find_pgvector(pool: &Pool) -> Result<Option<String>> {
    let sql = "SELECT extnamespace::regnamespace::text FROM pg_extension
               WHERE extname = 'vector' AND has_schema_privilege(extnamespace, 'USAGE')";
    Ok(pool.column(sql, &params![]).await?.pop())
}

fn conditions<'a>(filter: &MemoryFilter) -> Conditions<'a> {
    let tags = Vec::from_iter(filter.tags.iter().map(|tag| key(tag)));
    Conditions::new("status = $1", params![filter.status.name()])
        .and_if("namespace = ?", filter.namespace.as_deref().map(key))
        .and_if("\"user\" = ?", filter.owners.user.as_ref().map(|user| key(user.as_str())))
        .and_if("tenant = ?", tenant_of(&filter.owners).map(key))
        .and_if("updated_at >= ?", filter.since.map(|at| at.0))
        .and_if("updated_at <= ?", filter.until.map(|at| at.0))
        .and_if("tags @> ?", Some(tags).filter(|tags| !tags.is_empty()))
}
