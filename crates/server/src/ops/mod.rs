//! Routes for operators and browsers that belong to no protocol: health, metrics, the OpenAPI document, the console.

mod console;
mod health;
mod metrics;
mod openapi;
mod routes;

use axum::extract::FromRef;
use everthread_engine::Engine;

pub use self::console::Console;
pub(crate) use self::{
    console::console_routes,
    openapi::{Schemas, document_routes, schemas_of},
    routes::{Routes, routes},
};

/// What a handler can ask for with `State`.
#[derive(Clone)]
pub(crate) struct AppState {
    pub(crate) engine: Engine,
    pub(crate) console: Console,
}

impl FromRef<AppState> for Engine {
    fn from_ref(state: &AppState) -> Self {
        state.engine.clone()
    }
}

impl FromRef<AppState> for Console {
    fn from_ref(state: &AppState) -> Self {
        state.console.clone()
    }
}

pub(crate) fn own_routes() -> Routes {
    routes![health::live, health::ready, metrics::read]
}

/// Whether a path needs no credential.
pub(crate) fn is_public(path: &str) -> bool {
    matches!(path, "/healthz" | "/readyz" | "/openapi.json" | "/" | "/console") || path.starts_with("/console/")
}
