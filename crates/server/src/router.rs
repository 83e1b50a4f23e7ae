//! Puts the surfaces, the operational routes and the middleware together.

use std::panic::AssertUnwindSafe;

use axum::{
    Router,
    extract::{Request, State},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use everthread_engine::Engine;
use futures_util::FutureExt;

use crate::{
    auth::{self, Auth, Credential, Gate},
    http::{Fault, request_id},
    ops::{self, AppState, Console, Routes},
    surfaces::{self, SURFACES, Surface},
    transfer,
};

pub fn router(engine: Engine, auth: Auth, console: Console) -> Router {
    let gate = Gate { engine: engine.clone(), auth, need: credential_for };
    routes()
        .into_router()
        .merge(ops::document_routes(|| routes().into_document(), |path| (Surface::of(path).error_schemas)()))
        .merge(ops::console_routes())
        .method_not_allowed_fallback(async || Fault::NoSuchRoute)
        .fallback(surfaces::fallback)
        .layer(middleware::from_fn_with_state(engine.clone(), transfer::count_answer))
        .layer(middleware::from_fn_with_state(gate.clone(), auth::authenticate))
        .layer(middleware::from_fn(survive_panics))
        .layer(middleware::from_fn_with_state(gate, auth::guard_origin))
        .layer(middleware::from_fn_with_state(engine.clone(), front))
        .with_state(AppState { engine, console })
}

fn routes() -> Routes {
    SURFACES.iter().map(|surface| (surface.routes)()).fold(Routes::default(), Routes::merge).merge(ops::own_routes())
}

fn credential_for(path: &str) -> Credential {
    if ops::is_public(path) { Credential::Never } else { (Surface::of(path).credential)(path) }
}

/// The outermost middleware. It gives the request an id, and puts a [`Fault`] into the words of the path's surface.
async fn front(State(engine): State<Engine>, request: Request, next: Next) -> Response {
    let surface = Surface::of(request.uri().path());
    let answer = async |request| match surface.check_served(&engine) {
        Ok(()) => next.run(request).await,
        Err(fault) => fault.into_response(),
    };
    request_id::assign(request, async |request| Fault::render(answer(request).await, surface.refuse)).await
}

async fn survive_panics(request: Request, next: Next) -> Response {
    AssertUnwindSafe(next.run(request)).catch_unwind().await.unwrap_or_else(|_| Fault::Bug.into_response())
}
