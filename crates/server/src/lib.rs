//! The HTTP server.
//!
//! A surface only translates: requests into engine calls, and the engine's activities and errors into its own wire
//! shapes. Surfaces never import each other; what they share lives in the modules below them. This crate knows nothing
//! of SQL or of model providers. It is internal to Everthread, with no stable API.

mod auth;
mod http;
mod ops;
mod router;
mod surfaces;
mod transfer;
mod wire;

pub use self::{
    auth::{Auth, Exposure, SignIn},
    http::{EventLoops, listen, serve},
    ops::Console,
    router::router,
};
