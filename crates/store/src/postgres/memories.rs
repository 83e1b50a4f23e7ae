//! Long-term memory, searched by the stems of its words and by comparing a namespace's vectors one by one.

use async_trait::async_trait;
use everthread_core::{id::MemoryId, memory::Memory};

use super::{
    Postgres,
    pool::Pool,
    sql::{Conditions, Params, Window, params, record},
    text::{key, word},
};
use crate::{Embedding, Memories, MemoryFilter, Result};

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

    /// Scores by BM25, with each word counted once. `ts_rank` would weigh "the" like the rarest word.
    async fn matching(&self, filter: &MemoryFilter, words: &[String]) -> Result<Vec<(Memory, f64)>> {
        let mut conditions = conditions(filter);
        let asked = conditions.params.bind(Vec::from_iter(words.iter().map(|text| word(text))));
        let window = Window { limit: filter.limit, offset: 0 };
        let sql = format!(
            "WITH found AS (
                SELECT pk, words, count(*) OVER () AS total,
                    cardinality(words) / avg(cardinality(words)::float8) OVER () AS length
                FROM everthread.memories WHERE {conditions} AND words && everthread.stems({asked})
            ), hits AS (
                SELECT pk, total, length, count(*) OVER (PARTITION BY stem)::float8 AS holders
                FROM found, unnest(everthread.stems({asked})) stem WHERE stem = ANY (words)
            ), best AS (
                SELECT pk, sum(ln(1 + (total - holders + 0.5) / (holders + 0.5)) / (1.3 + 0.9 * length)) AS score
                FROM hits GROUP BY pk ORDER BY score DESC, pk {window}
            )
            SELECT body, score FROM best JOIN everthread.memories USING (pk) ORDER BY score DESC, pk"
        );
        self.scored(&sql, &conditions.params).await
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
        .and_if("\"user\" = ?", filter.user.as_ref().map(|user| key(user.as_str())))
        .and_if("updated_at >= ?", filter.since.map(|at| at.0))
        .and_if("updated_at <= ?", filter.until.map(|at| at.0))
        .and_if("tags @> ?", Some(tags).filter(|tags| !tags.is_empty()))
}
