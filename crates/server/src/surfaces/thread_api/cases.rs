//! A thread as a test case.

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_core::id::ThreadId;
use everthread_engine::Engine;
use everthread_trials::{self as trials, WrittenCase, case_from_thread};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Result, routed};
use crate::{
    auth::Caller,
    http::{Addressed, Fault, NO_STORE, Query},
    ops::Console,
};

const NOT_DEV: &str = "Only `everthread dev` writes to the app's folder. Read the case, and save it there yourself";

#[derive(Serialize, ToSchema)]
struct Case {
    /// Where it belongs, relative to the app's folder.
    file: String,
    /// YAML.
    text: String,
    /// What the thread has that a case cannot say.
    left_out: Vec<&'static str>,
}

/// For an administrator with no tenant: a case that does what this thread did.
#[utoipa::path(get, path = "/api/threads/{thread_id}/_case", operation_id = "readCase",
    params(("thread_id" = String, Path)), responses((status = OK, body = Case)))]
pub(super) async fn read(
    caller: Caller,
    State(engine): State<Engine>,
    Addressed(id): Addressed,
    query: Query,
) -> Result<Response> {
    let case = case_of(&engine, &caller, &id, query).await?;
    Ok((NO_STORE, Json(Case::from(case))).into_response())
}

/// Under `dev`, write that case into the app's folder.
#[utoipa::path(post, path = "/api/threads/{thread_id}/_case", operation_id = "saveCase",
    params(("thread_id" = String, Path)), responses((status = CREATED, body = Case)))]
pub(super) async fn save(
    caller: Caller,
    State(engine): State<Engine>,
    State(console): State<Console>,
    Addressed(id): Addressed,
    query: Query,
) -> Result<Response> {
    let case = case_of(&engine, &caller, &id, query).await?;
    if !console.is_watching() {
        return Err(Fault::Other(StatusCode::CONFLICT, "dev_required", NOT_DEV.into()).into());
    }
    case.save(&engine.catalog().app.root).map_err(fault)?;
    Ok((StatusCode::CREATED, Json(Case::from(case))).into_response())
}

async fn case_of(engine: &Engine, caller: &Caller, id: &ThreadId, query: Query) -> Result<WrittenCase> {
    let thread = routed(engine.thread_for_read(caller, id).await?)?;
    query.only(&[])?;
    let past = thread.past().await?;
    Ok(case_from_thread(&engine.catalog().app, thread.head(), &past).map_err(fault)?)
}

fn fault(error: trials::Error) -> Fault {
    let (status, code) = match error {
        trials::Error::EmptyThread => (StatusCode::CONFLICT, "thread_empty"),
        trials::Error::CaseExists(_) => (StatusCode::CONFLICT, "case_exists"),
        _ => (StatusCode::INTERNAL_SERVER_ERROR, "case_not_written"),
    };
    Fault::Other(status, code, format!("No case was written: {error}"))
}

impl From<WrittenCase> for Case {
    fn from(WrittenCase { file, text, left_out }: WrittenCase) -> Self {
        Self { file: file.display().to_string(), text, left_out: left_out.into_iter().collect() }
    }
}
