//! The Agent Protocol: threads and runs over HTTP and server-sent events.

mod encoder;
mod envelope;
mod frames;
mod input;
mod interrupts;
mod memory;
mod reattach;
mod runs;
mod state;
mod threads;
mod turns;

use axum::response::IntoResponse;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::Surface;
use crate::{
    auth::Credential,
    ops::{AppState, schemas_of},
    wire::{ApiError, ErrorEnvelope},
};

type Result<T, E = ApiError> = std::result::Result<T, E>;

pub(super) const SURFACE: Surface = Surface {
    mount: "/threads",
    routes,
    credential: |_| Credential::WithSignIn,
    refuse: |fault| ApiError::from(fault).into_response(),
    error_schemas: schemas_of::<ErrorEnvelope>,
};

fn routes() -> OpenApiRouter<AppState> {
    OpenApiRouter::new()
        .routes(routes!(threads::create))
        .routes(routes!(threads::read, threads::delete))
        .routes(routes!(state::read))
        .routes(routes!(runs::wait))
        .routes(routes!(runs::stream, reattach::attach))
        .routes(routes!(runs::cancel))
        .routes(routes!(interrupts::resume))
        .routes(routes!(interrupts::pending))
        .routes(routes!(turns::read))
        .routes(routes!(memory::candidates))
        .routes(routes!(memory::approve))
        .routes(routes!(memory::reject))
        .routes(routes!(memory::records))
        .routes(routes!(memory::forget))
}
