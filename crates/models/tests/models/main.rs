#![allow(clippy::unwrap_used)]

mod anthropic;
mod calls;
mod embeddings;
mod errors;
mod gemini;
mod kit;
mod line;
mod output;
mod rate_limits;
mod replay;
mod requests;
mod responses;
mod retries;
mod scripted;
mod server;
mod streams;
mod transport;
