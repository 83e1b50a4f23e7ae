#![allow(clippy::unwrap_used)]

mod agents;
mod approvals;
mod auth;
mod clouds;
mod conditions;
mod dotenv;
mod endpoints;
mod families;
mod fixture;
mod hooks;
mod memory;
mod permissions;
mod policy;
mod problems;
mod prompts;
mod providers;
mod routes;
mod saved_files;
mod settings;
mod sides;
mod skills;
mod subagents;
mod tools;
mod workflows;
