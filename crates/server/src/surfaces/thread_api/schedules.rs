//! Schedules: those in the app's front matter, and those that callers add.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_core::{
    id::{JobId, RouteKey, ThreadId},
    timetable::Timetable,
};
use everthread_engine::{Engine, NewSchedule};
use everthread_views::{RunView, ScheduleView};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Result, read_body, refuse_unknown_fields, runs, typed};
use crate::{
    auth::Caller,
    http::{Addressed, NO_STORE, Query, cursor},
    transfer::Upload,
};

const DEFAULT_PAGE: usize = 100;
const FIELDS: [&str; 5] = ["route", "cron", "timezone", "input", "thread_id"];

#[derive(Deserialize, ToSchema)]
struct AddSchedule {
    #[schema(value_type = String, example = "/report#agent")]
    route: RouteKey,
    /// Five fields, or six that begin with the seconds.
    #[schema(example = "0 7 * * *")]
    cron: String,
    /// An IANA name. The default is UTC.
    timezone: Option<String>,
    /// As for a run.
    input: Option<Value>,
    /// Without this, each run gets a new thread.
    #[schema(value_type = Option<String>)]
    thread_id: Option<ThreadId>,
}

#[derive(Serialize, ToSchema)]
struct SchedulesPage<'a> {
    schedules: Vec<ScheduleView<'a>>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ScheduleRemoved {
    success: bool,
}

/// List the caller's schedules, or for an administrator their tenant's.
#[utoipa::path(get, path = "/api/schedules", operation_id = "listSchedules",
    params(
        ("user_id" = Option<String>, Query), ("tenant" = Option<String>, Query),
        ("limit" = Option<u32>, Query), ("cursor" = Option<String>, Query),
    ),
    responses((status = OK, body = SchedulesPage)))]
pub(super) async fn list(caller: Caller, State(engine): State<Engine>, query: Query) -> Result<Response> {
    let query = query.only(&["user_id", "tenant", "limit", "cursor"])?;
    let (limit, after) = query.page_after(DEFAULT_PAGE)?;
    let (jobs, last) = engine.list_schedules(&caller, &query.owners()?, after, limit).await?;
    let schedules = jobs.iter().filter_map(ScheduleView::of).collect();
    Ok((NO_STORE, Json(SchedulesPage { schedules, next_cursor: last.map(cursor) })).into_response())
}

/// Add a schedule, whose runs act as the caller.
#[utoipa::path(post, path = "/api/schedules", operation_id = "addSchedule", request_body = AddSchedule,
    responses((status = CREATED, body = ScheduleView)))]
pub(super) async fn add(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    query: Query,
    mut upload: Upload,
) -> Result<Response> {
    query.only(&[])?;
    let body: Value = read_body(&mut upload).await?;
    caller.note_body(&body);
    refuse_unknown_fields(&body, &FIELDS, "a schedule")?;
    let AddSchedule { route, cron, timezone, input, thread_id } = typed(body)?;
    let timezone = timezone.unwrap_or_else(|| Timetable::DEFAULT_ZONE.into());
    let job = engine.add_schedule(caller, NewSchedule { route, cron, timezone, input, thread: thread_id }).await?;
    Ok((StatusCode::CREATED, NO_STORE, Json(ScheduleView::of(&job))).into_response())
}

/// Remove a schedule that was added. Its runs stay.
#[utoipa::path(delete, path = "/api/schedules/{schedule_id}", operation_id = "removeSchedule",
    params(("schedule_id" = String, Path)), responses((status = OK, body = ScheduleRemoved)))]
pub(super) async fn remove(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<JobId>,
    query: Query,
) -> Result<Json<ScheduleRemoved>> {
    query.only(&[])?;
    engine.remove_schedule(&caller, &id).await?;
    Ok(Json(ScheduleRemoved { success: true }))
}

/// Start a schedule's run now. Its next tick stays as it is.
#[utoipa::path(post, path = "/api/schedules/{schedule_id}/run", operation_id = "runSchedule",
    params(("schedule_id" = String, Path)), responses((status = ACCEPTED, body = RunView)))]
pub(super) async fn run(
    Caller(caller): Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed<JobId>,
    query: Query,
) -> Result<Response> {
    query.only(&[])?;
    Ok(runs::respond(StatusCode::ACCEPTED, &engine.run_schedule(caller, &id).await?))
}
