//! Model providers that yield typed deltas.
//!
//! A [`Client`] makes a [`Model`] from an app's definitions. Each wire format is an adapter that supplies only its
//! route, its request body and a reader for its events (`adapter.rs`). Transport, time-outs, retries, event framing,
//! error classification, tool names and reply assembly are shared. An [`Embedder`] turns texts into vectors
//! over the same transport. Calls to a provider that limits their rate wait in one [`line`](mod@line).
//!
//! This crate must not know threads or the store. It is internal to Everthread and has no stable API.

mod adapter;
mod anthropic;
mod arguments;
mod attachment;
mod backoff;
mod client;
mod deadline;
mod decoder;
mod embedder;
mod ending;
mod endpoint;
mod error;
mod failure;
mod fragment;
mod gemini;
mod keys;
pub mod line;
mod model;
mod names;
mod openai_chat;
mod openai_responses;
mod options;
mod output;
mod pools;
mod remote;
mod reply_builder;
mod retry;
mod schema;
mod scripted;
mod sse;
mod switch;
mod transport;
mod window;

pub use everthread_app::Sampling;

pub use self::{
    attachment::as_text,
    client::Client,
    decoder::Decoder,
    embedder::Embedder,
    error::{Error, ErrorKind},
    model::{Completion, Model, Request, Sink, Unwatched},
    output::read_output,
    scripted::perform,
};
