//! What a browser needs besides the specification: signing in and out, and the app's load errors.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
};
use everthread_app as app;
use everthread_engine::Engine;
use serde::Serialize;
use utoipa::ToSchema;

use super::Result;
use crate::{
    auth::{Caller, session},
    ops::Console,
};

#[derive(Serialize, ToSchema)]
pub(super) struct Problems {
    /// Whether the server reloads the app on save.
    watching: bool,
    problems: Vec<Problem>,
}

#[derive(Serialize, ToSchema)]
struct Problem {
    severity: &'static str,
    file: String,
    line: Option<usize>,
    column: Option<usize>,
    message: String,
    help: Option<String>,
}

impl From<app::Problem> for Problem {
    fn from(problem: app::Problem) -> Self {
        let severity = if problem.is_error() { "error" } else { "warning" };
        let app::Problem { file, line, column, message, help, .. } = problem;
        Self { severity, file: file.display().to_string(), line, column, message, help }
    }
}

/// Open a session for this request's bearer credential, and keep it in an HttpOnly cookie.
#[utoipa::path(post, path = "/api/session", operation_id = "signIn", responses((status = NO_CONTENT)))]
pub(super) async fn open(
    caller: Caller,
    State(engine): State<Engine>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    Ok((StatusCode::NO_CONTENT, session::open(&engine, &caller, &headers).await?))
}

/// End the cookie's session, and remove the cookie.
#[utoipa::path(delete, path = "/api/session", operation_id = "signOut", responses((status = NO_CONTENT)))]
pub(super) async fn close(_: Caller, State(engine): State<Engine>, headers: HeaderMap) -> Result<impl IntoResponse> {
    Ok((StatusCode::NO_CONTENT, session::end(&engine, &headers).await?))
}

/// List what is wrong with the app as it was last saved. Only `dev` tells, and only an administrator with no tenant.
#[utoipa::path(get, path = "/api/problems", operation_id = "listProblems", responses((status = OK, body = Problems)))]
pub(super) async fn problems(caller: Caller, State(console): State<Console>) -> Json<Problems> {
    let problems = console.problems().filter(|_| caller.is_operator());
    Json(Problems { watching: problems.is_some(), problems: problems.into_iter().flatten().map(Into::into).collect() })
}
