//! Long-term memory: its writes and its searches.

use std::collections::HashMap;

use async_trait::async_trait;
use everthread_core::{
    id::MemoryId,
    memory::{Memory, MemoryStatus, Namespace},
    time::Micros,
    user::{Account, Owners, Tenants},
};

use crate::{
    Result,
    words::{Hit, rank, words_in},
};

/// How many of a query's words are looked for.
const MAX_QUERY_WORDS: usize = 64;

/// A write is a conflict if the record is not in the status that it expects, or if it would leave two active records
/// with one namespace and identity. So a reconciliation that was decided on stale reads never commits.
#[derive(Clone, Debug)]
pub enum MemoryWrite {
    Insert(Memory),
    /// Also drops the record's embedding.
    Update(Memory, MemoryStatus),
    Delete(MemoryId, MemoryStatus),
    /// Puts the words of a record from format 1 into the text index.
    Index(Memory),
    /// Changes nothing.
    Expect(MemoryId, MemoryStatus),
    /// Skipped, without a conflict, if the record has changed since it was `of`.
    Embed {
        id: MemoryId,
        of: Micros,
        embedding: Embedding,
    },
}

#[derive(Clone, Debug)]
pub struct Embedding {
    /// Vectors of different models cannot be compared.
    pub model: String,
    pub vector: Vec<f32>,
}

/// Which records a search looks at.
#[derive(Clone, Debug)]
pub struct MemoryFilter {
    pub status: MemoryStatus,
    pub namespace: Option<String>,
    pub owners: Owners,
    /// A record must have them all.
    pub tags: Vec<String>,
    /// Bounds on `updated_at`, both inclusive.
    pub since: Option<Micros>,
    pub until: Option<Micros>,
    pub limit: usize,
}

impl MemoryFilter {
    pub fn new(owners: Owners, status: MemoryStatus, limit: usize) -> Self {
        Self { status, namespace: None, owners, tags: Vec::new(), since: None, until: None, limit }
    }

    /// The active records of one namespace, which is within one tenant.
    pub fn active_in(namespace: &Namespace, limit: usize) -> Self {
        Self { namespace: Some(namespace.name.clone()), ..Self::new(Owners::ALL, MemoryStatus::Active, limit) }
    }
}

#[async_trait]
pub trait Memories: Send + Sync {
    async fn get(&self, id: &MemoryId) -> Result<Option<Memory>>;

    /// The active record with the namespace and identity of `like`.
    async fn active_like(&self, like: &Memory) -> Result<Option<Memory>>;

    /// Most recently updated first.
    async fn list(&self, filter: &MemoryFilter, offset: usize) -> Result<Vec<Memory>>;

    /// Those of the records that exist, in any order.
    async fn get_all(&self, ids: &[&str]) -> Result<Vec<Memory>>;

    /// Each of `words` that a record within `filter` holds. With a `scope`, nothing else of the text index is read.
    async fn hits(&self, filter: &MemoryFilter, scope: Option<&str>, words: &[String]) -> Result<Vec<Hit>>;

    /// Up to `limit` of all records, in order of their ids as they are stored, from the one that follows `after`. Each
    /// comes with that id, even if it cannot be read.
    async fn walk(&self, after: &str, limit: usize) -> Result<Vec<(String, Result<Memory>)>>;

    /// The records closest in meaning, best first, with their cosine similarity.
    async fn nearest(&self, filter: &MemoryFilter, to: &Embedding) -> Result<Vec<(Memory, f64)>>;

    /// Records that have no embedding from `model`.
    async fn unembedded(&self, filter: &MemoryFilter, model: &str) -> Result<Vec<Memory>>;
}

impl dyn Memories + '_ {
    /// Active records that hold any word of the query, in any inflection, best first, with a positive score.
    pub async fn matching(&self, filter: &MemoryFilter, query: &str) -> Result<Vec<(Memory, f64)>> {
        let scope = match (&filter.owners, &filter.namespace) {
            (Owners { tenants: Tenants::Only(tenant), user: Some(user) }, _) => {
                Some(scope_of_account(&Account { tenant: tenant.clone(), user: user.clone() }))
            }
            (_, Some(_)) => match self.list(&MemoryFilter { limit: 1, ..filter.clone() }, 0).await?.pop() {
                Some(any) => Some(scope_of(&any.namespace)),
                None => return Ok(Vec::new()),
            },
            (_, None) => None,
        };
        let mut words = words_in(query);
        words.truncate(MAX_QUERY_WORDS);
        let hits = self.hits(filter, scope.as_deref(), &words).await?;
        let (ids, scores): (Vec<_>, Vec<_>) = rank(&hits).into_iter().take(filter.limit).unzip();
        let mut found: HashMap<_, _> = self.get_all(&ids).await?.into_iter().map(|it| (it.id.clone(), it)).collect();
        Ok(ids.into_iter().zip(scores).filter_map(|(id, score)| Some((found.remove(id)?, score))).collect())
    }
}

impl Embedding {
    pub(crate) fn from_bytes(model: String, bytes: &[u8]) -> Self {
        Self { model, vector: bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect() }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.vector.iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    pub(crate) fn values(bytes: &[u8]) -> impl ExactSizeIterator<Item = f32> {
        bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes))
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.vector.iter().all(|value| value.is_finite())
    }

    /// The cosine of the angle to a stored vector; zero if they cannot be compared.
    pub(crate) fn similarity(&self, stored: impl ExactSizeIterator<Item = f32>) -> f64 {
        if stored.len() != self.vector.len() {
            return 0.0;
        }
        let sums = |(dot, a2, b2): (f32, f32, f32), (a, b): (f32, &f32)| (dot + a * b, a2 + a * a, b2 + b * b);
        let (dot, a2, b2) = stored.zip(&self.vector).fold((0.0, 0.0, 0.0), sums);
        Some(f64::from(dot / (a2 * b2).sqrt())).filter(|cosine| cosine.is_finite()).unwrap_or(0.0)
    }
}

/// The part of the text index that holds a namespace's words. All of one user's namespaces share theirs.
pub(crate) fn scope_of(namespace: &Namespace) -> String {
    match namespace.user.clone() {
        Some(user) => scope_of_account(&Account { tenant: namespace.tenant.clone(), user }),
        None => format!("namespace {}", namespace.name),
    }
}

fn scope_of_account(account: &Account) -> String {
    format!("user {}", account.key())
}

/// What an active record is found by: the words of its content, its tags and the values in its data.
pub(crate) fn indexed_words(memory: &Memory) -> Vec<String> {
    if memory.status != MemoryStatus::Active {
        return Vec::new();
    }
    let (mut text, mut values) =
        (format!("{} {}", memory.content, memory.tags.join(" ")), Vec::from_iter(memory.data.values()));
    while let Some(value) = values.pop() {
        match value {
            serde_json::Value::Array(items) => values.extend(items),
            serde_json::Value::Object(fields) => values.extend(fields.values()),
            serde_json::Value::String(said) => text += &format!(" {said}"),
            other => text += &format!(" {other}"),
        }
    }
    words_in(&text)
}
