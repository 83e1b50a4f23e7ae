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

use super::Surface;
use crate::{
    auth::Credential,
    ops::{Routes, routes, schemas_of},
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

fn routes() -> Routes {
    routes![
        threads::create,
        threads::read,
        threads::delete,
        state::read,
        runs::wait,
        runs::stream,
        reattach::attach,
        runs::cancel,
        interrupts::resume,
        interrupts::pending,
        turns::read,
        memory::candidates,
        memory::approve,
        memory::reject,
        memory::records,
        memory::forget,
    ]
}
