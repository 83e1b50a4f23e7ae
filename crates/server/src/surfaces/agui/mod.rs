//! AG-UI 1.0: runs as a stream of its events, and a thread's history as the same events.

mod capabilities;
mod encoder;
mod events;
mod input;
mod replay;
mod run;
mod transcript;

use axum::response::IntoResponse;

use super::Surface;
use crate::{
    auth::Credential,
    ops::{Routes, routes, schemas_of},
    wire::{ApiError, ErrorEnvelope},
};

const VERSION: &str = "1.0";

type Result<T, E = ApiError> = std::result::Result<T, E>;

pub(super) const SURFACE: Surface = Surface {
    mount: "/agui",
    routes,
    credential: |_| Credential::WithSignIn,
    refuse: |fault| ApiError::from(fault).into_response(),
    error_schemas: schemas_of::<ErrorEnvelope>,
};

fn routes() -> Routes {
    routes![capabilities::read, run::run, replay::read]
}
