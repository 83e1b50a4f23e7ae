//! Finds memories by their words, and by their meaning where there is an embedding model.

use std::collections::HashMap;

use everthread_core::memory::Memory;
use everthread_models::Embedder;
use everthread_store::{Batch, Embedding, MemoryFilter, MemoryWrite};

use crate::{error::Result, thread::Replica};

/// How many hits of each kind are ranked, at least.
pub(crate) const SEARCH_POOL: usize = 100;
/// Below this cosine, texts have nothing to do with each other.
const MIN_SIMILARITY: f64 = 0.2;
/// Facts are embedded when a search first needs them: this many a request, in at most this many requests.
const EMBED_PAGE: usize = 64;
const EMBED_PAGES: usize = 8;
const EMBED_CHARS: usize = 1_000;

/// The best matches first; without a query, the newest.
pub(crate) async fn search_memories(
    replica: &Replica,
    filter: MemoryFilter,
    query: &str,
    offset: usize,
) -> Result<Vec<Memory>> {
    let memories = replica.store().memories();
    if query.trim().is_empty() {
        return Ok(memories.list(&filter, offset).await?);
    }
    let (limit, now) = (filter.limit, replica.now());
    let pool = MemoryFilter { limit: SEARCH_POOL.max(offset.saturating_add(limit)), ..filter };
    let by_words = memories.matching(&pool, query).await?;
    let by_meaning = match &replica.catalog().embedder {
        Some(embedder) => nearest(replica, embedder, &pool, query).await?,
        None => Vec::new(),
    };

    let mut fused = HashMap::new();
    for (memory, share) in scaled(by_words).chain(scaled(by_meaning)) {
        fused.entry(memory.id.clone()).or_insert((memory, 0.0)).1 += share;
    }
    let mut ranked: Vec<_> = scaled(fused.into_values().collect())
        .map(|(memory, relevance)| (memory.score(relevance, now), memory))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| b.1.id.cmp(&a.1.id)));
    Ok(ranked.into_iter().skip(offset).take(limit).map(|(_, memory)| memory).collect())
}

/// While the embedding model is away there are no such hits, and words alone decide.
async fn nearest(
    replica: &Replica,
    embedder: &Embedder,
    filter: &MemoryFilter,
    query: &str,
) -> Result<Vec<(Memory, f64)>> {
    let (memories, model) = (replica.store().memories(), embedder.name());
    let embed = async |texts: Vec<&str>| {
        let texts: Vec<_> = texts.into_iter().map(|text| everthread_core::text::head(text, EMBED_CHARS)).collect();
        let vectors = embedder.embed(&texts).await.inspect_err(|error| tracing::warn!(%error, "cannot embed"));
        vectors
            .unwrap_or_default()
            .into_iter()
            .map(|vector| Embedding { model: model.clone(), vector })
            .collect::<Vec<_>>()
    };
    let Some(query) = embed(vec![query]).await.pop() else { return Ok(Vec::new()) };
    for _ in 0..EMBED_PAGES {
        let page = memories.unembedded(&MemoryFilter { limit: EMBED_PAGE, ..filter.clone() }, &model).await?;
        let embeddings = if page.is_empty() {
            Vec::new()
        } else {
            embed(page.iter().map(|memory| &*memory.content).collect()).await
        };
        if embeddings.is_empty() {
            break;
        }
        let write =
            |(memory, embedding): (Memory, _)| MemoryWrite::Embed { id: memory.id, of: memory.updated_at, embedding };
        replica
            .store()
            .commit(Batch { memories: page.into_iter().zip(embeddings).map(write).collect(), ..Batch::default() })
            .await?;
    }
    let mut nearest = memories.nearest(filter, &query).await?;
    nearest.retain(|(_, similarity)| *similarity >= MIN_SIMILARITY);
    Ok(nearest)
}

/// Scales positive scores so that the best is 1.
fn scaled(hits: Vec<(Memory, f64)>) -> impl Iterator<Item = (Memory, f64)> {
    let best = hits.iter().map(|(_, score)| *score).fold(f64::MIN_POSITIVE, f64::max);
    hits.into_iter().map(move |(memory, score)| (memory, score / best))
}
