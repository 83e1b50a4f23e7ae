//! The HTTP surfaces.
//!
//! A surface only translates: requests into engine calls, and the engine's events and errors into its own wire
//! shapes. Surfaces never import each other; what they share (callers, bodies, SSE, the browser guard) lives beside
//! them. This crate knows nothing of SQL or of model providers. It is internal to Everthread, with no stable API.

mod addressed;
mod agent_protocol;
mod agui;
mod auth;
mod body;
mod browser;
mod caller;
mod connection;
mod console;
mod content;
mod fault;
mod interrupts;
mod metrics;
mod openapi;
mod params;
mod query;
mod recent;
mod refusal;
mod request;
mod request_id;
mod sse;
mod status;
mod thread_api;

use axum::{
    Json, Router,
    extract::{FromRef, Request},
    http::{HeaderName, Uri, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use everthread_engine::Engine;
use everthread_views as views;
use futures_util::FutureExt;

use self::{addressed::Addressed, fault::Fault};
pub use self::{
    auth::{Auth, Exposure, SignIn},
    connection::{listen, serve},
    console::Console,
};

const NO_STORE: [(HeaderName, &str); 1] = [(header::CACHE_CONTROL, "no-store")];

#[derive(Clone)]
struct Context {
    engine: Engine,
    auth: Auth,
    console: Console,
}

impl FromRef<Context> for Engine {
    fn from_ref(context: &Context) -> Self {
        context.engine.clone()
    }
}

pub fn router(engine: Engine, auth: Auth, console: Console) -> Router {
    let context = Context { engine, auth, console };
    let (routes, document) = agent_protocol::routes()
        .merge(thread_api::routes())
        .merge(agui::routes())
        .merge(metrics::routes())
        .split_for_parts();
    let document = std::sync::Arc::new(openapi::complete(document));
    let not_found = async |uri: Uri| refuse(uri.path(), Fault::NoSuchRoute);
    routes
        .route("/openapi.json", get(async move || Json(document)))
        .merge(console::routes())
        .fallback(thread_api::endpoint)
        .method_not_allowed_fallback(not_found)
        .layer(middleware::from_fn_with_state(context.clone(), auth::authenticate))
        .layer(middleware::from_fn(survive_panics))
        .layer(middleware::from_fn_with_state(context.clone(), browser::guard))
        .layer(middleware::from_fn(request_id::assign))
        .with_state(context)
}

/// Answers in the words of the surface that `path` belongs to.
fn refuse(path: &str, fault: Fault) -> Response {
    if thread_api::owns(path) {
        thread_api::ApiError::from(fault).into_response()
    } else {
        refusal::ApiError::from(fault).into_response()
    }
}

async fn survive_panics(request: Request, next: Next) -> Response {
    let uri = request.uri().clone();
    let answered = std::panic::AssertUnwindSafe(next.run(request)).catch_unwind().await;
    answered.unwrap_or_else(|_| refuse(uri.path(), Fault::Bug))
}
