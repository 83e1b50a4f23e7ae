//! Listing and searching threads (§7).

use axum::{Json, extract::State};
use everthread_core::thread::Thread;
use everthread_engine::{Catalog, Engine, Found, Page, Phase, ThreadFilter};
use everthread_views::{ThreadStatus, schema::ThreadActivity};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Result,
    agents::AgentSummary,
    threads::{ThreadFacts, agent_of},
};
use crate::{
    auth::Caller,
    http::{Fault, Query},
};

const DEFAULT_PAGE: usize = 50;
const MAX_SEARCH_CHARS: usize = 1_000;

#[derive(Serialize, ToSchema)]
pub(super) struct ThreadList {
    threads: Vec<ThreadListEntry>,
    total: usize,
    #[serde(rename = "hasMore")]
    has_more: bool,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ThreadListEntry {
    #[serde(flatten)]
    facts: ThreadFacts,
    last_activity_at: i64,
    #[schema(required)]
    first_message_preview: Option<String>,
    #[schema(required)]
    last_message_preview: Option<String>,
    #[schema(required)]
    last_message_at: Option<i64>,
    #[schema(value_type = ThreadActivity)]
    status: &'static str,
    #[schema(required)]
    status_reason: Option<&'static str>,
    /// How many interrupts wait for an answer.
    pending_interrupts: usize,
    agent: AgentSummary,
    /// Plain text around a match. Only in a search.
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<String>,
}

impl ThreadListEntry {
    pub(super) fn new(catalog: &Catalog, thread: &Thread, snippet: Option<String>) -> Self {
        let (facts, status) = (ThreadFacts::from(thread), ThreadStatus::from(&thread.status()));
        Self {
            last_activity_at: thread.updated_at.seconds().0,
            first_message_preview: thread.opening.as_ref().map(|preview| preview.text.clone()),
            last_message_preview: thread.preview.as_ref().map(|preview| preview.text.clone()),
            last_message_at: thread.preview.as_ref().map(|preview| preview.at.seconds().0),
            status: status.state,
            status_reason: status.reason.filter(|_| status.state == "failed"),
            pending_interrupts: thread.interrupts.len(),
            agent: agent_of(catalog, thread).unwrap_or_else(|| AgentSummary::named(&facts.agent_id)),
            facts,
            snippet,
        }
    }
}

impl ThreadList {
    fn of<T>(page: Page<T>, offset: usize, entry: impl FnMut(T) -> ThreadListEntry) -> Self {
        Self {
            total: page.total,
            has_more: page.has_more(offset),
            threads: page.items.into_iter().map(entry).collect(),
        }
    }
}

/// List the caller's threads, or for an administrator their tenant's, most recently active first.
#[utoipa::path(get, path = "/api/threads", operation_id = "listThreads",
    params(
        ("limit" = Option<u32>, Query), ("offset" = Option<u32>, Query), ("agent_id" = Option<String>, Query),
        ("status" = Option<String>, Query, description = "idle, running, awaiting or failed"),
        ("tag" = Option<String>, Query), ("parent" = Option<String>, Query),
        ("user_id" = Option<String>, Query), ("tenant" = Option<String>, Query),
        ("before" = Option<String>, Query, description = "Last active before this ISO 8601 time"),
        ("q" = Option<String>, Query, description = "Part of the id, the title, a tag, the first message or the latest"),
        ("search" = Option<String>, Query, description = "Words that must all be in the title or the visible messages"),
    ),
    responses((status = OK, body = ThreadList)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Json<ThreadList>> {
    let (limit, offset) = query.page(DEFAULT_PAGE)?;
    let phases =
        [("idle", Phase::Idle), ("running", Phase::Running), ("awaiting", Phase::Parked), ("failed", Phase::Failed)];
    let filter = ThreadFilter {
        agent: query.get("agent_id").map(Into::into),
        parent: query.get("parent").map(Into::into),
        phase: query.choice("status", &phases)?,
        tag: query.get("tag").map(Into::into),
        part: query.get("q").map(|text| text.trim().into()),
        before: query.time("before")?,
        limit,
        offset,
    };
    let (owners, catalog) = (query.owners()?, engine.catalog());
    Ok(Json(match query.get("search").filter(|text| !text.trim().is_empty()) {
        Some(text) if text.chars().count() > MAX_SEARCH_CHARS => {
            return Err(Fault::invalid(format!("`search` may have {MAX_SEARCH_CHARS} characters")).into());
        }
        Some(text) => {
            let page = engine.search_threads(&caller, &owners, &filter, text).await?;
            ThreadList::of(page, offset, |Found { thread, snippet }| {
                ThreadListEntry::new(&catalog, &thread, Some(snippet))
            })
        }
        None => {
            let page = engine.list_threads(&caller, &owners, &filter).await?;
            ThreadList::of(page, offset, |thread| ThreadListEntry::new(&catalog, &thread, None))
        }
    }))
}
