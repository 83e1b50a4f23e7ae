//! A2A 1.0 over JSON-RPC. A task is a run, and a context is a thread.

mod address;
mod answers;
mod card;
mod consent;
mod content;
mod error;
mod list;
mod objects;
mod progress;
mod report;
mod request;
mod rpc;
mod send;
mod tasks;

use axum::routing::post;
use everthread_app::Protocol;

use super::Surface;
use crate::{
    auth::Credential,
    ops::{Routes, routes, schemas_of},
};

const VERSION: &str = "1.0";

type Result<T, E = error::RpcError> = std::result::Result<T, E>;

pub(super) const SURFACE: Surface = Surface {
    mount: Protocol::A2a.mount(),
    routes,
    credential: |path| if card::is_at(path) { Credential::IfSent } else { Credential::WithSignInOrKey },
    refuse: error::refuse,
    error_schemas: schemas_of::<error::Failure<'_>>,
};

fn routes() -> Routes {
    let documented = routes![card::read, rpc::serve];
    // Some clients add a slash to the card's address.
    documented.with_alias("/a2a/{agent}/", post(rpc::serve))
}
