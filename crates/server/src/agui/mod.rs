//! AG-UI 1.0: runs as a stream of its events, and a thread's history as the same events.

mod capabilities;
mod client_tools;
mod encoder;
mod events;
mod input;
mod replay;
mod run;

use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{Context, refusal::ApiError};

const VERSION: &str = "1.0";

type Result<T, E = ApiError> = std::result::Result<T, E>;

pub(crate) fn routes() -> OpenApiRouter<Context> {
    OpenApiRouter::new().routes(routes!(capabilities::read, run::run)).routes(routes!(replay::read))
}
