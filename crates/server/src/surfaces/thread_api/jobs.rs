//! The server's jobs, for an administrator with no tenant.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_core::{id::JobId, job::JobStatus};
use everthread_engine::{Engine, JobFilter};
use everthread_views::JobView;
use serde::Serialize;
use utoipa::ToSchema;

use super::Result;
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE, Query, cursor},
};

const DEFAULT_PAGE: usize = 50;
/// A delivery is read with its event, which may be long.
const MAX_PAGE: usize = 200;

#[derive(Serialize, ToSchema)]
struct JobsPage<'a> {
    jobs: Vec<JobView<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// List the jobs that are not done, oldest first, and then the schedules.
#[utoipa::path(get, path = "/api/jobs", operation_id = "listJobs",
    params(
        ("status" = Option<String>, Query, description = "pending, running or failed"),
        ("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query),
    ),
    responses((status = OK, body = JobsPage)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let query = query.only(&["status", "limit", "cursor"])?;
    let status = query.choice("status", &JobStatus::ALL.map(|status| (status.name(), status)))?;
    let (limit, after) = query.page_after(DEFAULT_PAGE).map(|(limit, after)| (limit.min(MAX_PAGE), after))?;
    let found =
        engine.list_jobs(&caller, &JobFilter { status, after, limit: limit + 1, ..JobFilter::default() }).await?;
    let next_cursor = (found.len() > limit).then(|| cursor(&found[limit - 1].id));
    Ok((NO_STORE, Json(JobsPage { jobs: found.iter().take(limit).map(JobView::from).collect(), next_cursor }))
        .into_response())
}

/// Try a failed job again now.
#[utoipa::path(post, path = "/api/jobs/{job_id}/retry", operation_id = "retryJob",
    params(("job_id" = String, Path)), responses((status = ACCEPTED, body = JobView)))]
pub(super) async fn retry(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<JobId>,
    query: Query,
) -> Result<Response> {
    query.only(&[])?;
    let job = engine.retry_job(&caller, &id).await?;
    Ok((StatusCode::ACCEPTED, NO_STORE, Json(JobView::from(&job))).into_response())
}
