//! The Agent Protocol: threads and runs over HTTP and server-sent events.

mod envelope;
mod error;
mod frames;
mod health;
mod input;
mod interrupts;
mod memory;
mod reattach;
mod runs;
mod state;
mod threads;
mod turns;

use axum::{
    Router,
    extract::{FromRequestParts, Path},
    http::{HeaderName, header, request::Parts},
    routing::{delete, get, post},
};
use everthread_core::{ThreadId, User};
use everthread_engine::{Engine, Error, ThreadHandle};
use serde::de::DeserializeOwned;

pub(crate) use self::error::ApiError;
use crate::{Context, Fault};

type Result<T, E = ApiError> = std::result::Result<T, E>;

const NO_STORE: [(HeaderName, &str); 1] = [(header::CACHE_CONTROL, "no-store")];

pub(crate) fn routes() -> Router<Context> {
    Router::new()
        .route("/healthz", get(health::live))
        .route("/readyz", get(health::ready))
        .route("/threads", post(threads::create))
        .route("/threads/{thread_id}", get(threads::read).delete(threads::delete))
        .route("/threads/{thread_id}/state", get(state::read))
        .route("/threads/{thread_id}/runs/wait", post(runs::wait))
        .route("/threads/{thread_id}/runs/stream", post(runs::stream).get(reattach::attach))
        .route("/threads/{thread_id}/cancel", post(runs::cancel))
        .route("/threads/{thread_id}/resume", post(interrupts::resume))
        .route("/threads/{thread_id}/pending_interrupts", get(interrupts::pending))
        .route("/threads/{thread_id}/turns", get(turns::read))
        .route("/memory/candidates", get(memory::candidates))
        .route("/memory/candidates/{id}/approve", post(memory::approve))
        .route("/memory/candidates/{id}/reject", post(memory::reject))
        .route("/memory/records", get(memory::records))
        .route("/memory/records/{id}", delete(memory::forget))
}

/// The gate of the reads that show a thread's activity.
async fn viewable(engine: &Engine, caller: &User, id: &ThreadId) -> Result<ThreadHandle> {
    let thread =
        engine.thread(caller, id).await.map_err(|error| ApiError::hiding(error, || Error::ThreadNotFound.into()))?;
    thread.check_route_is_known()?;
    Ok(thread)
}

/// What the path names.
struct Addressed<Id = ThreadId>(Id);

impl<S: Send + Sync, Id: DeserializeOwned + Send> FromRequestParts<S> for Addressed<Id> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Path(id) = Path::from_request_parts(parts, state).await.map_err(|bad| Fault::invalid(bad.body_text()))?;
        Ok(Self(id))
    }
}
