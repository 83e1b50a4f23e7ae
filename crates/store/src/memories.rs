//! Long-term memory: its writes and its searches.

use async_trait::async_trait;
use everthread_core::{
    id::{MemoryId, UserId},
    memory::{Memory, MemoryStatus},
    time::Micros,
};

use crate::Result;

/// A write is a conflict if the record is not in the status that it expects, or if it would leave two active records
/// with one namespace and identity. So a reconciliation that was decided on stale reads never commits.
#[derive(Clone, Debug)]
pub enum MemoryWrite {
    Insert(Memory),
    /// Also drops the record's embedding.
    Update(Memory, MemoryStatus),
    Delete(MemoryId, MemoryStatus),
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
    pub user: Option<UserId>,
    /// A record must have them all.
    pub tags: Vec<String>,
    /// Bounds on `updated_at`, both inclusive.
    pub since: Option<Micros>,
    pub until: Option<Micros>,
    pub limit: usize,
}

impl MemoryFilter {
    pub fn new(status: MemoryStatus, limit: usize) -> Self {
        Self { status, namespace: None, user: None, tags: Vec::new(), since: None, until: None, limit }
    }
}

#[async_trait]
pub trait Memories: Send + Sync {
    async fn get(&self, id: &MemoryId) -> Result<Option<Memory>>;

    /// The active record with the namespace and identity of `like`.
    async fn active_like(&self, like: &Memory) -> Result<Option<Memory>>;

    /// Most recently updated first.
    async fn list(&self, filter: &MemoryFilter, offset: usize) -> Result<Vec<Memory>>;

    /// Active records that hold any of the words, in any inflection, best first, with a positive score.
    async fn matching(&self, filter: &MemoryFilter, words: &[String]) -> Result<Vec<(Memory, f64)>>;

    /// The records closest in meaning, best first, with their cosine similarity.
    async fn nearest(&self, filter: &MemoryFilter, to: &Embedding) -> Result<Vec<(Memory, f64)>>;

    /// Records that have no embedding from `model`.
    async fn unembedded(&self, filter: &MemoryFilter, model: &str) -> Result<Vec<Memory>>;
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

/// What full-text search looks through: the content, the tags and the values in the data.
pub(crate) fn searchable(memory: &Memory) -> String {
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
    text.replace('\0', " ")
}
