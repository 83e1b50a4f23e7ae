//! The `recall` tool, and the search behind it.

use std::collections::HashMap;

use async_trait::async_trait;
use everthread_app as app;
use everthread_core::{
    display::StepDisplay,
    json::Object,
    memory::{Memory, MemoryStatus},
    time::Micros,
};
use everthread_models::Embedder;
use everthread_store::{Batch, Embedding, MemoryFilter, MemoryWrite};
use serde::Deserialize;
use serde_json::json;

use super::{CallContext, Output, Tool, ToolError, spec, text_arg, typed};
use crate::{Engine, Result, catalog::Checked, memory::one_line};

const DEFAULT_LIMIT: usize = 8;
/// How many hits of each kind are ranked, at least.
const POOL: usize = 100;
const MAX_WORDS: usize = 32;
/// Below this cosine, texts have nothing to do with each other.
const MIN_SIMILARITY: f64 = 0.2;
/// Facts are embedded when a search first needs them: this many a request, in at most this many requests.
const EMBED_PAGE: usize = 64;
const EMBED_PAGES: usize = 8;
const EMBED_CHARS: usize = 1_000;

pub(crate) struct Recall(app::Memory);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Args {
    query: String,
    tags: Vec<String>,
    limit: Option<usize>,
    since: Option<String>,
    until: Option<String>,
}

impl Recall {
    pub(crate) fn tool(memory: &app::Memory) -> Checked {
        let bound = json!({ "type": "string", "description": "An ISO time, or one such as -30m, -24h or -7d." });
        let properties = json!({
            "query": { "type": "string" },
            "tags": { "type": "array", "items": { "type": "string" } },
            "limit": { "type": "integer", "minimum": 1, "maximum": POOL },
            "since": bound,
            "until": bound,
        });
        let description = "Search the facts that you remember from earlier conversations.";
        Checked::builtin(spec("recall", description, properties, &[]), Self(memory.clone()))
    }
}

#[async_trait]
impl Tool for Recall {
    fn is_idempotent(&self) -> bool {
        true
    }

    fn display(&self, args: &Object) -> Option<StepDisplay> {
        StepDisplay::new(Some("memory"), Some(format!("Recalling {}", text_arg(args, "query")).trim_end()))
    }

    async fn call(&self, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
        let Args { query, tags, limit, since, until } = typed(args)?;
        let filter = MemoryFilter {
            namespace: Some(context.work.namespace(context.agent, &self.0)?.name),
            tags,
            since: since.as_deref().map(instant).transpose()?,
            until: until.as_deref().map(instant).transpose()?,
            ..MemoryFilter::new(MemoryStatus::Active, limit.unwrap_or(DEFAULT_LIMIT))
        };
        let found = context.work.engine.search_memories(filter, &query, 0).await.map_err(ToolError::failed)?;
        let lines: Vec<_> = found.iter().map(|memory| format!("{}: {}", memory.id, one_line(memory))).collect();
        Ok(if lines.is_empty() { "(no memories found)".into() } else { lines.join("\n").into() })
    }
}

fn instant(text: &str) -> Result<Micros, ToolError> {
    let ago = || {
        let span = humantime::parse_duration(text.strip_prefix('-')?).ok()?;
        Micros::now().0.checked_sub(span.as_micros().try_into().ok()?)
    };
    // A time without a zone, or a bare date, is in UTC.
    let absolute =
        || ["", "Z", "T00:00Z"].iter().find_map(|rest| format!("{text}{rest}").parse::<jiff::Timestamp>().ok());
    let absolute = || absolute().map(|time| time.as_microsecond());
    ago()
        .or_else(absolute)
        .map(Micros)
        .ok_or_else(|| ToolError::failed(format!("{text:?} is neither an ISO time nor one such as -24h")))
}

impl Engine {
    /// The best matches first; without a query, the newest.
    pub(crate) async fn search_memories(
        &self,
        filter: MemoryFilter,
        query: &str,
        offset: usize,
    ) -> Result<Vec<Memory>> {
        let memories = self.store().memories();
        if query.trim().is_empty() {
            return Ok(memories.list(&filter, offset).await?);
        }
        let (limit, now) = (filter.limit, Micros::now());
        let pool = MemoryFilter { limit: POOL.max(offset.saturating_add(limit)), ..filter };
        let words = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(MAX_WORDS);
        let by_words = memories.matching(&pool, &words.map(Into::into).collect::<Vec<_>>()).await?;
        let by_meaning = match &self.catalog().embedder {
            Some(embedder) => self.nearest(embedder, &pool, query).await?,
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
    async fn nearest(&self, embedder: &Embedder, filter: &MemoryFilter, query: &str) -> Result<Vec<(Memory, f64)>> {
        let (memories, model) = (self.store().memories(), embedder.name());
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
            let write = |(memory, embedding): (Memory, _)| MemoryWrite::Embed {
                id: memory.id,
                of: memory.updated_at,
                embedding,
            };
            self.store()
                .commit(Batch { memories: page.into_iter().zip(embeddings).map(write).collect(), ..Batch::default() })
                .await?;
        }
        let mut nearest = memories.nearest(filter, &query).await?;
        nearest.retain(|(_, similarity)| *similarity >= MIN_SIMILARITY);
        Ok(nearest)
    }
}

/// Scales positive scores so that the best is 1.
fn scaled(hits: Vec<(Memory, f64)>) -> impl Iterator<Item = (Memory, f64)> {
    let best = hits.iter().map(|(_, score)| *score).fold(f64::MIN_POSITIVE, f64::max);
    hits.into_iter().map(move |(memory, score)| (memory, score / best))
}
