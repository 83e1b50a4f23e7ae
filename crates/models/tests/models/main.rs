#![allow(clippy::unwrap_used)]

mod anthropic;
mod calls;
mod embeddings;
mod errors;
mod kit;
mod replay;
mod requests;
mod retries;
mod scripted;
mod server;
mod streams;
mod transport;
