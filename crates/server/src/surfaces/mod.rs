//! The client protocols. Each is one folder, and one line in [`SURFACES`].

mod a2a;
mod agent_protocol;
mod agui;
mod ai_sdk;
mod langgraph;
mod mcp;
mod openai;
mod thread_api;

use axum::{http::StatusCode, response::Response};
use everthread_app::Protocol;
use everthread_engine::Engine;

/// The app's own endpoints take the paths that no route has.
pub(crate) use self::thread_api::endpoint as fallback;
use crate::{
    auth::Credential,
    http::Fault,
    ops::{Routes, Schemas},
};

/// A path that none of these owns is answered in the words of the first.
pub(crate) static SURFACES: [Surface; 8] = [
    agent_protocol::SURFACE,
    thread_api::SURFACE,
    agui::SURFACE,
    ai_sdk::SURFACE,
    openai::SURFACE,
    langgraph::SURFACE,
    mcp::SURFACE,
    a2a::SURFACE,
];

/// All that the router needs to know of a protocol.
pub(crate) struct Surface {
    /// Its paths are this one and those beneath it.
    mount: &'static str,
    pub(crate) routes: fn() -> Routes,
    /// When a request for one of its paths needs a credential.
    pub(crate) credential: fn(&str) -> Credential,
    /// Puts a refusal or a failure into its error body.
    pub(crate) refuse: fn(Fault) -> Response,
    /// That body's schema, and then those that it refers to.
    pub(crate) error_schemas: fn() -> Schemas,
}

impl Surface {
    pub(crate) fn of(path: &str) -> &'static Self {
        let owns = |surface: &&Self| {
            path.strip_prefix(surface.mount).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        SURFACES.iter().find(owns).unwrap_or(&SURFACES[0])
    }

    /// Fails if `[server] protocols` leaves it out. That is asked for each request, since `dev` reloads the settings.
    pub(crate) fn check_served(&self, engine: &Engine) -> Result<(), Fault> {
        match Protocol::ALL.into_iter().find(|protocol| protocol.mount() == self.mount) {
            Some(protocol) if !engine.catalog().config().server.protocols.contains(&protocol) => {
                let message = format!("This server does not serve {} (server.protocols)", protocol.name());
                Err(Fault::Other(StatusCode::NOT_FOUND, "not_found", message))
            }
            _ => Ok(()),
        }
    }
}
