//! HTTP itself: connections, bodies, paths, queries, event streams and faults.

pub(crate) mod body;
mod connection;
mod event_loops;
mod fault;
pub(crate) mod path;
mod prefix;
mod query;
pub(crate) mod request;
pub(crate) mod request_id;
pub(crate) mod sse;

use axum::http::{HeaderName, header};

pub use self::{
    connection::{listen, serve},
    event_loops::EventLoops,
};
pub(crate) use self::{
    fault::{Fault, advice},
    path::Addressed,
    prefix::Prefix,
    query::{Query, cursor, position_of},
};

pub(crate) const NO_STORE: [(HeaderName, &str); 1] = [(header::CACHE_CONTROL, "no-store")];
