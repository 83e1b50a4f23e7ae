//! The Agent Protocol: threads and runs over HTTP and server-sent events.

mod envelope;
mod error;
mod frames;
mod health;
mod input;
mod reattach;
mod runs;
mod state;
mod threads;

use axum::{
    Router,
    extract::{FromRequestParts, Path},
    http::request::Parts,
    routing::{get, post},
};
use everthread_core::ThreadId;

pub(crate) use self::error::ApiError;
use crate::{Context, Fault};

type Result<T, E = ApiError> = std::result::Result<T, E>;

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
}

/// The thread that the path names.
struct Addressed(ThreadId);

impl<S: Send + Sync> FromRequestParts<S> for Addressed {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Path(id) = Path::from_request_parts(parts, state).await.map_err(|bad| Fault::invalid(bad.body_text()))?;
        Ok(Self(id))
    }
}
