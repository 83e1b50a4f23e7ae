//! Starts a run, or queues it.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
    response::Response,
};
use everthread_core::{id::ThreadId, json::Object};
use everthread_engine::{Dedupe, Engine, Error, IfBusy, RunOptions, Submission};
use everthread_views::RunView;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::respond;
use crate::{
    auth::Caller,
    http::{Fault, Query, body::idempotency},
    surfaces::thread_api::{Result, error::ApiError, read_body, refuse_unknown_fields, typed},
    transfer::Upload,
    wire::{check_metadata, check_schema, read_run},
};

const GONE: &str = "This request has started a run, which was deleted with its thread or which the caller may not read";
const FIELDS: [&str; 6] = ["route", "input", "thread_id", "if_busy", "metadata", "output_schema"];

#[derive(Deserialize, ToSchema)]
#[expect(dead_code, reason = "`route` and `input` are read as on the Agent Protocol, and are only described here")]
struct NewRun {
    #[schema(example = "/support#agent")]
    route: String,
    /// Usually `{messages: [{role, content}]}`, and any JSON for a workflow.
    input: Option<Value>,
    /// The thread is made if there is none such. Without this, the run gets a new thread.
    #[schema(value_type = Option<String>)]
    thread_id: Option<ThreadId>,
    /// `reject` (the default), `enqueue` or `interrupt`.
    if_busy: Option<String>,
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
    /// A JSON Schema that the run's output must fit.
    #[schema(value_type = Option<Object>)]
    output_schema: Option<Value>,
}

/// Start a run. It is on disk when this answers.
#[utoipa::path(post, path = "/api/runs", operation_id = "createRun",
    params(("Idempotency-Key" = Option<String>, Header)), request_body = NewRun,
    responses((status = ACCEPTED, body = RunView)))]
pub(super) async fn create(
    Caller(mut caller): Caller,
    State(engine): State<Engine>,
    headers: HeaderMap,
    query: Query,
    mut upload: Upload,
) -> Result<Response> {
    query.only(&[])?;
    let mut body: Value = read_body(&mut upload).await?;
    caller.note_body(&body);
    let dedupe = idempotency(&headers, &body)?.map_or(Dedupe::None, Dedupe::CallerKey);
    let catalog = engine.catalog();
    let submission = read_run(&catalog, &mut caller, &mut body)?;
    refuse_unknown_fields(&body, &FIELDS, "a run")?;
    let NewRun { thread_id, if_busy, metadata, output_schema, .. } = typed(body)?;
    if let Some((schema, route)) = output_schema.as_ref().zip(submission.route.as_ref()) {
        check_schema(schema, "output_schema", catalog.root(route)?)?;
    }
    let options =
        RunOptions { metadata: check_metadata(metadata.unwrap_or_default())?, output_schema, ..RunOptions::default() };
    let submission = Submission { if_busy: read_if_busy(if_busy.as_deref())?, options, dedupe, ..submission };
    let run = engine.submit(&caller, thread_id.as_ref(), submission).await?.run.ok_or(Fault::Bug)?;
    match engine.run(&caller, &run).await {
        Err(Error::RunNotFound) => Err(ApiError::not_found("run_not_found", GONE)),
        run => Ok(respond(StatusCode::ACCEPTED, &run?)),
    }
}

fn read_if_busy(given: Option<&str>) -> Result<IfBusy, Fault> {
    match given {
        None | Some("reject") => Ok(IfBusy::Reject),
        Some("enqueue") => Ok(IfBusy::Enqueue),
        Some("interrupt") => Ok(IfBusy::Interrupt),
        Some(_) => Err(Fault::invalid("`if_busy` must be one of reject, enqueue, interrupt")),
    }
}
