//! The Agent Protocol: threads and runs over HTTP and server-sent events.

mod envelope;
mod error;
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

use everthread_core::ThreadId;
use everthread_engine::{Access, Caller, Engine, Error, ThreadHandle};
use utoipa_axum::{router::OpenApiRouter, routes};

pub(crate) use self::error::{ApiError, ErrorEnvelope};
use crate::{Addressed, Context, NO_STORE};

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

/// For the reads that show a thread's activity, where a denial is the same as a miss.
async fn readable(engine: &Engine, caller: &Caller, id: &ThreadId) -> Result<ThreadHandle> {
    engine
        .thread(caller, id, Access::Read)
        .await
        .map_err(|error| ApiError::hiding(error, || Error::ThreadNotFound.into()))
}
