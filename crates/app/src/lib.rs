//! Parses an app folder into checked definitions: `everthread.toml`, `.env`, the agents, endpoints, hooks and policy.
//!
//! [`load`] returns all that it could read together with every [`Problem`] that it found. YAML and TOML become one
//! tree that remembers positions, and one reader takes typed values from it, so a key gets its errors and suggestions
//! by being read.
//!
//! Each module imports only from those after it in this list: `load`, `cases`, `agents`, `project`, `endpoints`, `hooks`,
//! `settings`, `tools`, `models`, `schema`, `files`, `purpose`, `secret`, `suggest`.
//!
//! This crate only reads files. It must not know of processes, HTTP or the store.
//! It is internal to Everthread and has no stable API.

mod agents;
pub mod cases;
mod endpoints;
mod files;
mod hooks;
mod load;
mod models;
mod project;
mod purpose;
mod schema;
mod secret;
mod settings;
mod suggest;
mod tools;

pub use self::{
    agents::{
        Agent, Approval, Backing, Condition, Dimension, Memory, Prompt, PromptError, PromptVars, RouteInput, Skill,
        Writes, content_parts, decode_base64, langchain,
    },
    endpoints::Endpoints,
    files::{Env, Problem, Severity},
    hooks::HooksFile,
    load::{App, load, load_for},
    models::{
        Abilities, Api, Cloud, Effort, Model, OutputLimitField, Prices, Profile, Provider, Providers, ReplayReasoning,
        Sampling, Scene, Script, ScriptStep, StructuredOutput, Temperature, Thinking, Timeouts,
    },
    project::Project,
    purpose::Purpose,
    schema::Schema,
    secret::Secret,
    settings::{
        AuthConfig, Config, Database, HeaderTemplate, JwksConfig, JwtConfig, JwtKeys, Limits, McpServer, McpTransport,
        Mode, Permissions, Protocol, Retention, Sandbox, ServerConfig, StoreConfig, Token, Webhook,
    },
    suggest::{hint, nearest},
    tools::{Builtin, CodeTool, Tool},
};
