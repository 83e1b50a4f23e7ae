//! Runs as records, at `/api/runs`, whichever protocol started them.

mod create;
mod list;

use std::time::Duration;

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_core::id::RunId;
use everthread_engine::{Engine, Run};
use everthread_views::RunView;

use super::{Result, interrupts::on_thread};
use crate::{
    auth::Caller,
    http::{Addressed, Fault, NO_STORE, Query},
    ops::{Routes, routes},
};

const LONGEST_WAIT: Duration = Duration::from_secs(3600);

pub(super) fn routes() -> Routes {
    routes![create::create, list::list, self::read, self::cancel, self::retry]
}

/// Read a run. With `wait`, answer as soon as it is waiting or over, or else when the time is up.
#[utoipa::path(get, path = "/api/runs/{run_id}", operation_id = "getRun",
    params(("run_id" = String, Path), ("wait" = Option<f64>, Query, description = "Seconds, up to 3600")),
    responses((status = OK, body = RunView)))]
async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<RunId>,
    query: Query,
) -> Result<Response> {
    let patience = patience(&query.only(&["wait"])?)?;
    Ok(respond(StatusCode::OK, &engine.await_run(&caller, &id, patience).await?))
}

/// Cancel a run, and answer once it is over. One that already is stays as it is.
#[utoipa::path(post, path = "/api/runs/{run_id}/cancel", operation_id = "cancelRunById",
    params(("run_id" = String, Path)), responses((status = OK, body = RunView)))]
async fn cancel(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<RunId>,
    query: Query,
) -> Result<Response> {
    query.only(&[])?;
    Ok(respond(StatusCode::OK, &engine.cancel_run(&caller, &id).await?))
}

/// Let a failed run that is its thread's latest go on from its last stored step.
#[utoipa::path(post, path = "/api/runs/{run_id}/retry", operation_id = "retryRun",
    params(("run_id" = String, Path)), responses((status = ACCEPTED, body = RunView)))]
async fn retry(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<RunId>,
    query: Query,
) -> Result<Response> {
    query.only(&[])?;
    Ok(respond(StatusCode::ACCEPTED, &engine.retry_run(&caller, &id).await?))
}

fn patience(query: &Query) -> Result<Duration, Fault> {
    let Some(seconds) = query.get("wait") else { return Ok(Duration::ZERO) };
    let patience = seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    patience.filter(|patience| *patience <= LONGEST_WAIT).ok_or_else(|| {
        Fault::invalid(format!("`wait` must be a number of seconds from 0 to {}", LONGEST_WAIT.as_secs()))
    })
}

pub(super) fn respond(status: StatusCode, run: &Run) -> Response {
    (status, NO_STORE, Json(view(run))).into_response()
}

fn view(run: &Run) -> RunView<'_> {
    RunView::new(&run.record, &run.thread, run.interrupts.iter().map(on_thread).collect(), run.output.as_ref())
}
