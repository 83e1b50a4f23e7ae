//! Parses an app folder into checked definitions: `everthread.toml`, `.env`, the agents, endpoints and policy.
//!
//! [`load`] returns all that it could read together with every [`Problem`] that it found. YAML and TOML become one
//! tree that remembers positions, and one reader takes typed values from it, so a key gets its errors and suggestions
//! by being read.
//!
//! This crate only reads files. It must not know of processes, HTTP or the store.
//! It is internal to Everthread and has no stable API.

mod agent;
mod app;
mod approval;
mod auth;
mod builtin;
mod catalog;
mod code;
mod condition;
mod config;
mod document;
mod dotenv;
mod endpoints;
mod env;
mod excerpt;
mod folder;
mod front_matter;
mod mcp;
mod memory;
mod permissions;
mod predefined;
mod problem;
mod prompt;
mod provider;
mod request;
mod routes;
mod secret;
mod settings;
mod side;
mod skill;
mod source;
mod subagent;
mod suggest;
mod tool;
mod toolbox;
mod windows;

pub use self::{
    agent::Agent,
    app::{App, load},
    approval::Approval,
    auth::*,
    builtin::Builtin,
    condition::Condition,
    config::*,
    endpoints::Endpoints,
    env::Env,
    mcp::{HeaderTemplate, McpServer, McpTransport},
    memory::{Dimension, Memory, Writes},
    permissions::*,
    problem::{Problem, Severity},
    prompt::{Prompt, PromptError, PromptVars},
    provider::*,
    secret::Secret,
    side::Backing,
    skill::Skill,
    tool::{CodeTool, Tool},
};
