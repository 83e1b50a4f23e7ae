//! The Agent Protocol: threads and runs over HTTP and server-sent events.

mod envelope;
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

use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    Addressed, Context, NO_STORE,
    refusal::{ApiError, readable},
};

type Result<T, E = ApiError> = std::result::Result<T, E>;

pub(crate) fn routes() -> OpenApiRouter<Context> {
    OpenApiRouter::new()
        .routes(routes!(health::live))
        .routes(routes!(health::ready))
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
