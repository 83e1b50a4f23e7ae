//! LangGraph's server, at `/langgraph`: its threads and assistants, its runs API and its events API.
//!
//! An assistant is any route. What LangGraph calls a run is a segment, since its runs end at an interrupt.
//!
//! An agent is made to look like a graph. A real graph speaks for itself, which is what `graphs` is for.

mod assistants;
mod checkpoints;
mod events;
mod graphs;
mod input;
mod interrupts;
mod messages;
mod modes;
mod runs;
mod search;
mod states;
mod submit;
mod threads;
mod values;

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use everthread_app::Protocol;
use everthread_core::{id::ThreadId, json::Object};
use everthread_engine::{Engine, Error, ForActivity, ThreadHandle};
use serde::{Serialize, de::DeserializeOwned};
use utoipa::ToSchema;

use super::Surface;
use crate::{
    auth::{Caller, Credential},
    http::{Fault, Query, advice},
    ops::{Routes, routes, schemas_of},
    transfer::Upload,
    wire::typed,
};

type Result<T, E = Fault> = std::result::Result<T, E>;

/// The names that the steps of an agent have, as in LangChain's `create_agent`.
const MODEL_NODE: &str = "model";
const TOOLS_NODE: &str = "tools";
/// A page of threads or states shows no more than about this much of their messages.
const PAGE_BYTES: usize = 16 << 20;

pub(super) const SURFACE: Surface = Surface {
    mount: Protocol::LangGraph.mount(),
    routes,
    credential: |_| Credential::WithSignInOrKey,
    refuse,
    error_schemas: schemas_of::<ErrorBody>,
};

#[derive(Serialize, ToSchema)]
#[schema(as = LangGraphError)]
struct ErrorBody {
    detail: String,
}

fn routes() -> Routes {
    routes![
        assistants::info,
        assistants::search,
        assistants::read,
        assistants::graph,
        assistants::schemas,
        assistants::subgraphs,
        assistants::subgraph,
        threads::create,
        threads::read,
        threads::update,
        threads::delete,
        threads::copy,
        search::search,
        states::latest,
        states::update,
        states::by_id,
        states::by_checkpoint,
        states::history,
    ]
    .merge(runs::routes())
    .merge(events::routes())
}

fn refuse(fault: Fault) -> Response {
    let (status, code, detail) = fault.told_as_text();
    (status, advice(status, code), Json(ErrorBody { detail })).into_response()
}

/// No body at all counts as an empty one.
async fn read_body<T: DeserializeOwned>(upload: &mut Upload) -> Result<T> {
    typed(upload.json().await?.unwrap_or_else(|| Object::new().into()))
}

/// A thread that the caller may not read does not exist for them.
async fn readable(engine: &Engine, caller: &Caller, id: &ThreadId) -> Result<ThreadHandle<ForActivity>> {
    Ok(engine.thread_for_activity(caller, id).await.map_err(Error::hiding_denial)?)
}

/// For a field that would change the meaning of its request.
fn unsupported(field: &str, advice: &str) -> Fault {
    Fault::Other(StatusCode::UNPROCESSABLE_ENTITY, "not_supported", format!("`{field}` is not supported: {advice}"))
}

/// Whether a field says anything. Clients send null, `[]` and `{}` for what they leave out.
fn is_given(value: &serde_json::Value) -> bool {
    !(value.is_null() || value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Object::is_empty))
}

/// Whether a flag in a query is true. Python's client has written that with a capital.
fn is_set(query: &Query, name: &str) -> bool {
    matches!(query.get(name), Some("1" | "true" | "True"))
}
