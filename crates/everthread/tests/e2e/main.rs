//! The binary, driven as its users drive it. Only the model is scripted.
#![allow(clippy::unwrap_used)]

mod approvals;
mod bad_input;
mod builtins;
mod chat;
mod commands;
mod memory;
mod real_model;
mod reattach;
mod recovery;
mod runs;
mod subagents;
mod threads;
mod tools;
mod turns;
