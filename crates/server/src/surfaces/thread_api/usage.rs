//! What a thread's runs have cost, in tokens.

use axum::{Json, extract::State};
use everthread_core::run::RunRecord;
use everthread_engine::Engine;
use everthread_views::Usage;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, routed};
use crate::{auth::Caller, http::Addressed};

const LISTED_RUNS: usize = 500;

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
    let mut records = thread.latest_runs(LISTED_RUNS + 1).await?;
    let truncated = records.len() > LISTED_RUNS;
    records.truncate(LISTED_RUNS);
    let runs = records.iter().rev().filter_map(run_usage).collect();
    Ok(Json(ThreadUsage { total: thread.head().usage.into(), runs, truncated }))
}

/// `None` for a run that has not started.
fn run_usage(run: &RunRecord) -> Option<RunUsage> {
    Some(RunUsage { run_id: run.id.to_string(), started_at: run.started_at?.0, usage: run.usage.into() })
}
