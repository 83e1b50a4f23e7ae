//! The binary, driven as its users drive it. Only the model is scripted.
#![allow(clippy::unwrap_used)]

mod access;
mod agui;
mod approvals;
mod auth;
mod backup;
mod bad_input;
mod builtins;
mod cases;
mod chat;
mod check;
mod commands;
mod console;
mod conversations;
mod event_loops;
mod large_data;
mod limits;
mod long_threads;
mod mcp;
mod memory;
mod observability;
mod operations;
mod prefix;
mod protocols;
mod providers;
mod proxy;
mod real_model;
mod reattach;
mod recovery;
mod replicas;

mod run_records;
mod runs;
mod staff;
mod stored_data;
mod subagents;
mod tenants;
mod thread_api;
mod threads;
mod tools;
mod transcripts;
mod turns;
mod usage;
mod user_code;
