//! What a server tells its operators: metrics, spans, and the ids that its logs carry.
//!
//! All of it belongs to the process, as the log does. Nothing here is touched per token, and a [`Span`] is empty
//! until [`start_tracing`] is called.
//!
//! This crate knows nothing of agents, of stores, or of where spans are sent. It is internal to Everthread, with no
//! stable API.

mod metrics;
mod origin;
mod span;

pub use self::{
    metrics::{METRICS, Metrics, Share},
    origin::Origin,
    span::{Capture, Span, SpanKind, start_tracing},
};
