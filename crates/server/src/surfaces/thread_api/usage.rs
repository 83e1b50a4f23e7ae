//! What a thread's runs have cost, in tokens.

use std::sync::Arc;

use axum::{Json, extract::State};
use everthread_core::{
    self as core,
    history::{Entry, Record},
    id::Seq,
};
use everthread_engine::Engine;
use everthread_views::Usage;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, routed};
use crate::{auth::Caller, http::Addressed};

#[derive(Serialize, ToSchema)]
pub(super) struct ThreadUsage {
    /// Of the whole thread, with its subagents and child threads.
    total: Usage,
    /// Oldest first. A run that parked and was resumed is listed once.
    runs: Vec<RunUsage>,
    /// Whether earlier runs are left out.
    truncated: bool,
}

#[derive(Serialize, ToSchema)]
struct RunUsage {
    run_id: String,
    /// Microseconds since the Unix epoch.
    started_at: i64,
    usage: Usage,
}

/// Read the tokens that a thread and its latest runs have used.
#[utoipa::path(get, path = "/api/threads/{thread_id}/_usage", operation_id = "getUsage",
    params(("thread_id" = String, Path)), responses((status = OK, body = ThreadUsage)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
) -> Result<Json<ThreadUsage>> {
    let thread = routed(engine.thread_for_read(&caller, &id).await?)?;
    let history = thread.history().await?;
    let recent = history.after(Seq(thread.head().last_seq.0 - 2_000));
    let runs = recent.chunk_by(|_, next| next.segment_start().is_none_or(|start| start.resumes)).filter_map(run_usage);
    let truncated = recent.len() < history.entries().len();
    Ok(Json(ThreadUsage { total: thread.head().usage.into(), runs: runs.collect(), truncated }))
}

fn run_usage(entries: &[Arc<Entry>]) -> Option<RunUsage> {
    let first = entries.first()?;
    let Record::SegmentStarted(start) = &first.record else { return None };
    let mut usage = core::message::Usage::default();
    entries.iter().filter_map(|entry| entry.usage()).for_each(|more| usage += more);
    Some(RunUsage { run_id: start.segment.to_string(), started_at: first.at.0, usage: usage.into() })
}
