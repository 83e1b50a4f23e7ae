//! The HTTP surfaces.
//!
//! A surface only translates: requests into engine calls, and the engine's events and errors into its own wire
//! shapes. Surfaces never import each other; what they share (callers, bodies, SSE, the browser guard) lives beside
//! them. This crate knows nothing of SQL or of model providers. It is internal to Everthread, with no stable API.

mod agent_protocol;
mod body;
mod browser;
mod caller;
mod connection;
mod content;
mod fault;
mod prompts;
mod query;
mod recent;
mod sse;

use axum::{Router, extract::FromRef, middleware, response::IntoResponse};
use everthread_engine::Engine;
use tower_http::catch_panic::CatchPanicLayer;

pub use self::connection::{listen, serve};
use self::{agent_protocol::ApiError, fault::Fault};

/// Who can reach the server's socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    Loopback,
    Network,
}

#[derive(Clone)]
struct Context {
    engine: Engine,
    exposure: Exposure,
}

impl FromRef<Context> for Engine {
    fn from_ref(context: &Context) -> Self {
        context.engine.clone()
    }
}

pub fn router(engine: Engine, exposure: Exposure) -> Router {
    let context = Context { engine, exposure };
    let not_found = async || ApiError::from(Fault::NoSuchRoute);
    agent_protocol::routes()
        .fallback(not_found)
        .method_not_allowed_fallback(not_found)
        .layer(CatchPanicLayer::custom(|_| ApiError::from(Fault::Bug).into_response()))
        .layer(middleware::from_fn_with_state(context.clone(), browser::guard))
        .with_state(context)
}
