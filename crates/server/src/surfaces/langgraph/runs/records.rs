//! Reads, lists and cancels runs.

use axum::{Json, extract::State, http::StatusCode};
use everthread_core::{
    id::{SegmentId, ThreadId},
    json::Object,
    run::RunStatus,
    thread::Thread,
};
use everthread_engine::{Catalog, Engine, Error, SegmentView};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    auth::Caller,
    http::{Addressed, Query},
    surfaces::langgraph::{Result, readable, unsupported},
    wire::agents,
};

/// A listing goes no further back than this many runs.
const MAX_LISTED: usize = 1_000;

#[derive(Serialize, ToSchema)]
#[schema(as = LangGraphRun)]
pub(super) struct RunView {
    #[schema(value_type = String)]
    run_id: SegmentId,
    #[schema(value_type = String)]
    thread_id: ThreadId,
    assistant_id: String,
    /// `pending`, `running`, `success`, `error` or `interrupted`.
    status: &'static str,
    #[schema(value_type = Object)]
    metadata: Object,
    created_at: String,
    updated_at: String,
}

impl RunView {
    pub(super) fn new(catalog: &Catalog, thread: &Thread, SegmentView { id, status, run }: SegmentView) -> Self {
        Self {
            run_id: id,
            thread_id: thread.id.clone(),
            assistant_id: agents::name(catalog, &run.route).into(),
            status: match status {
                RunStatus::Queued => "pending",
                RunStatus::Running | RunStatus::Sleeping => "running",
                // It is the thread that is interrupted then.
                RunStatus::Completed | RunStatus::Waiting => "success",
                RunStatus::Failed => "error",
                RunStatus::Cancelled => "interrupted",
            },
            created_at: run.created_at.iso(),
            updated_at: run.ended_at.unwrap_or(thread.updated_at).iso(),
            metadata: run.metadata,
        }
    }
}

/// Read a run.
#[utoipa::path(get, path = "/langgraph/threads/{thread_id}/runs/{run_id}", operation_id = "langGraphGetRun",
    params(("thread_id" = String, Path), ("run_id" = String, Path)), responses((status = OK, body = RunView)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((thread, id)): Addressed<(ThreadId, SegmentId)>,
) -> Result<Json<RunView>> {
    let (thread, segment) = find(&engine, &caller, &thread, &id).await?;
    Ok(Json(RunView::new(&engine.catalog(), &thread, segment)))
}

/// List a thread's runs, newest first. A run that was resumed is listed once, under its latest id.
#[utoipa::path(get, path = "/langgraph/threads/{thread_id}/runs", operation_id = "langGraphListRuns",
    params(
        ("thread_id" = String, Path),
        ("limit" = Option<u32>, Query),
        ("offset" = Option<u32>, Query),
        ("status" = Option<String>, Query),
    ),
    responses((status = OK, body = Vec<RunView>)))]
pub(super) async fn list(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
) -> Result<Json<Vec<RunView>>> {
    let (thread, catalog) = (readable(&engine, &caller, &id).await?, engine.catalog());
    let ((limit, offset), status) = (query.page(10)?, query.get("status"));
    let needed = if status.is_some() { MAX_LISTED } else { offset.saturating_add(limit).min(MAX_LISTED) };
    let runs = thread.latest_runs(needed).await?.into_iter();
    let views = runs.map(|run| RunView::new(&catalog, thread.head(), SegmentView::latest(run, thread.head())));
    Ok(Json(views.filter(|view| status.is_none_or(|status| status == view.status)).skip(offset).take(limit).collect()))
}

/// Cancel a run, and answer once it is over.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/runs/{run_id}/cancel", operation_id = "langGraphCancelRun",
    params(("thread_id" = String, Path), ("run_id" = String, Path)),
    responses((status = NO_CONTENT, description = "It is over")))]
pub(super) async fn cancel(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed((thread, id)): Addressed<(ThreadId, SegmentId)>,
    query: Query,
) -> Result<StatusCode> {
    let (_, segment) = find(&engine, &caller, &thread, &id).await?;
    if query.get("action").is_some_and(|action| action != "interrupt") {
        return Err(unsupported("action", "a run is cancelled with `interrupt`, which keeps what it has said"));
    }
    engine.cancel_run(&caller, &segment.run.id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A run is not found under another thread's path.
pub(super) async fn find(
    engine: &Engine,
    caller: &Caller,
    thread: &ThreadId,
    id: &SegmentId,
) -> Result<(Thread, SegmentView)> {
    Ok(Some(engine.segment(caller, id).await?).filter(|(found, _)| found.id == *thread).ok_or(Error::RunNotFound)?)
}
