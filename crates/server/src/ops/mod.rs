//! Routes for operators and browsers that belong to no protocol: health, metrics, the OpenAPI document, the console.

mod console;
mod health;
mod metrics;
mod openapi;

use axum::extract::FromRef;
use everthread_engine::Engine;
use utoipa_axum::{router::OpenApiRouter, routes};

pub use self::console::Console;
pub(crate) use self::{
    console::console_routes,
    openapi::{Schemas, document_routes, schemas_of},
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

pub(crate) fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new().routes(routes!(health::live)).routes(routes!(health::ready)).routes(routes!(metrics::read))
}

/// Whether a path needs no credential.
pub(crate) fn is_public(path: &str) -> bool {
    matches!(path, "/healthz" | "/readyz" | "/openapi.json" | "/" | "/console") || path.starts_with("/console/")
}
