//! The Model Context Protocol: each agent and workflow as a tool, over streamable HTTP.
//!
//! Clients come in two generations. From 2026-07-28 on, each request stands alone, and rmcp serves all of them through
//! [`handler`]. It also serves the older generation's handshake and listing.
//!
//! An older client's tool call does not go through rmcp. Its answers, its cancel and its reconnect are further
//! requests, which rmcp would hand to a task in the memory of the replica that has the call. Here the run is all that
//! those requests share, so that any replica can take each of them: see [`session`] and [`stream`].

mod arguments;
mod call;
mod error;
mod form;
mod handler;
mod progress;
mod result;
mod routes;
mod session;
mod stream;
mod tools;

use axum::routing::post;
use everthread_app::Protocol;

use super::Surface;
use crate::{
    auth::Credential,
    ops::{Routes, routes, schemas_of},
};

pub(super) const SURFACE: Surface = Surface {
    mount: Protocol::Mcp.mount(),
    routes,
    credential: |_| Credential::WithSignInOrKey,
    refuse: error::refuse,
    error_schemas: schemas_of::<error::McpRefusal>,
};

fn routes() -> Routes {
    let documented = routes![routes::send, routes::resume, routes::end_session];
    // The address of many MCP servers ends with a slash.
    documented.with_alias("/mcp/", post(routes::send).get(routes::resume).delete(routes::end_session))
}
