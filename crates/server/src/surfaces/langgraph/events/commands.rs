//! The commands that start and resume a thread's runs.

use axum::{Json, extract::State, http::StatusCode};
use everthread_core::{
    activity::Position,
    id::{InterruptId, SegmentId, ThreadId},
    json::Object,
};
use everthread_engine::{Accepted, Engine, Error, Follow};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    auth::Caller,
    http::{Addressed, Fault},
    surfaces::langgraph::{
        Result,
        graphs::is_interrupt_id,
        submit::{self, IfNotExists, NewRun, Strategy, Submitter},
    },
    transfer::Upload,
    wire::typed,
};

#[derive(Deserialize, ToSchema)]
#[schema(as = LangGraphCommand)]
struct Command {
    id: Option<u64>,
    /// `run.start` or `input.respond`.
    method: String,
    #[serde(default)]
    params: Value,
}

#[derive(Deserialize)]
struct Respond {
    #[serde(flatten)]
    one: Option<Response>,
    #[serde(default)]
    responses: Vec<Response>,
    #[serde(default)]
    update: Value,
    #[serde(default)]
    goto: Value,
}

#[derive(Deserialize)]
struct Response {
    interrupt_id: String,
    #[serde(default)]
    response: Value,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub(super) enum Reply {
    Success { id: Option<u64>, result: Begun, meta: Meta },
    Error { id: Option<u64>, error: &'static str, message: String },
}

#[derive(Serialize)]
pub(super) struct Begun {
    run_id: Option<SegmentId>,
}

#[derive(Serialize)]
pub(super) struct Meta {
    /// The hook tells by it which interrupts are only replayed.
    applied_through_seq: Position,
}

/// Start a run, which makes the thread if need be, or answer its interrupts.
#[utoipa::path(post, path = "/langgraph/threads/{thread_id}/commands", operation_id = "langGraphSendCommand",
    params(("thread_id" = String, Path)), request_body = Command, responses((status = OK, body = Object)))]
pub(super) async fn take(
    mut caller: Caller,
    State(engine): State<Engine>,
    Addressed(thread): Addressed,
    mut upload: Upload,
) -> Result<Json<Reply>> {
    let body = upload.json_with_messages().await?.unwrap_or_default();
    caller.0.note_body(&body);
    let Command { id, method, params } = typed(body)?;
    let fault = match carry_out(&engine, &mut caller, &thread, &method, params).await {
        Ok(Accepted { segment: run_id, after, .. }) => {
            let meta = Meta { applied_through_seq: Position::after_entry(after) };
            return Ok(Json(Reply::Success { id, result: Begun { run_id }, meta }));
        }
        Err(fault) => fault,
    };
    // A mistake in the command is the protocol's to tell. Access, limits and outages keep their status.
    let (error, message) = match fault.told_as_text() {
        (_, code @ ("unknown_command" | "not_supported"), message) => (code, message),
        (_, "stale_interrupt", message) => ("no_such_interrupt", message),
        (_, "checkpoint_not_found", message) => ("no_such_checkpoint", message),
        (StatusCode::BAD_REQUEST | StatusCode::CONFLICT, _, message) => ("invalid_argument", message),
        _ => return Err(fault),
    };
    Ok(Json(Reply::Error { id, error, message }))
}

async fn carry_out(
    engine: &Engine,
    caller: &mut Caller,
    thread: &ThreadId,
    method: &str,
    params: Value,
) -> Result<Accepted> {
    let run = match method {
        "run.start" => start(typed(params)?),
        "input.respond" => respond(typed(params)?)?,
        _ => {
            let message = format!("The command {method} is not served; run.start and input.respond are");
            return Err(Fault::Other(StatusCode::BAD_REQUEST, "unknown_command", message));
        }
    };
    Submitter { engine, caller, thread: Some(thread) }.submit(run, Follow::Nothing, Object::new()).await
}

fn start(mut run: NewRun) -> NewRun {
    // The hook stops showing its last run when it starts another.
    run.multitask_strategy.get_or_insert(Strategy::Interrupt);
    run.if_not_exists = Some(IfNotExists::Create);
    if run.input.as_object().is_some_and(|input| input.keys().eq(["decisions"])) {
        run.command = Some(submit::Command { resume: run.input.take(), ..Default::default() });
    }
    run
}

fn respond(Respond { one, responses, update, goto }: Respond) -> Result<NewRun> {
    let by_id = Object::from_iter(one.into_iter().chain(responses).map(|it| (it.interrupt_id, it.response)));
    if by_id.is_empty() {
        return Err(Fault::invalid("`params` needs an `interrupt_id` with its `response`, or `responses`"));
    } else if !by_id.keys().all(|id| InterruptId::has_form(id) || is_interrupt_id(id)) {
        return Err(Error::NothingPending.into());
    }
    Ok(submit::Command { resume: by_id.into(), update, goto }.into())
}
