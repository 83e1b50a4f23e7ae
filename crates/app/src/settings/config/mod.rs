//! The types that hold the settings of `everthread.toml`, with their defaults.

mod auth;
mod mcp;
mod permissions;
mod protocol;
mod webhook;

use std::{path::PathBuf, time::Duration};

use everthread_core::ledger::Budget;
use url::Url;

pub(super) use self::auth::is_loopback;
pub use self::{
    auth::{AuthConfig, JwksConfig, JwtConfig, JwtKeys, Token},
    mcp::{HeaderTemplate, McpServer, McpTransport},
    permissions::{Mode, Permissions, Sandbox},
    protocol::Protocol,
    webhook::Webhook,
};
use crate::models::Model;
use crate::secret::Secret;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub store: StoreConfig,
    pub server: ServerConfig,
    /// Present if the app has an `[auth]` table, even an empty one.
    pub auth: Option<AuthConfig>,
    pub limits: Limits,
    pub permissions: Permissions,
    pub mcp: Vec<McpServer>,
    /// `[memory] embeddings`. Never of a scripted provider.
    pub embeddings: Option<Model>,
    /// The models that name new threads, in the order in which they are tried. With none, threads are not named.
    pub titles: Vec<Model>,
    pub webhooks: Vec<Webhook>,
    pub budgets: Vec<Budget>,
    /// With `None`, threads are kept until somebody deletes them.
    pub retention: Option<Retention>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Retention {
    /// How long a thread is kept after its last activity.
    pub threads: Duration,
    /// A thread that has one of these is kept, and so is its tree.
    pub keep_tags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoreConfig {
    pub database: Database,
    /// How long a silent replica keeps its runs. Only for PostgreSQL.
    pub lease: Duration,
    /// How many connections reads may use. Only for PostgreSQL.
    pub connections: usize,
}

impl Default for StoreConfig {
    fn default() -> Self {
        Self { database: Database::Sqlite(PathBuf::new()), lease: Duration::from_secs(6), connections: 8 }
    }
}

/// `[store] url`.
#[derive(Clone, Debug, PartialEq)]
pub enum Database {
    /// The file, absolute; by default `.everthread/everthread.db`.
    Sqlite(PathBuf),
    /// The URL, which may hold a password.
    Postgres(Secret),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ServerConfig {
    /// Whether the latest requests to models stay in memory.
    pub keep_requests: bool,
    pub heartbeat: Duration,
    pub drain: Duration,
    /// Origins such as `https://app.example`, normalised, or `*`.
    pub cors_origins: Vec<String>,
    /// The names that a client may set in a thread's `env`. `None` admits any.
    pub thread_env: Option<Vec<String>>,
    /// The address that clients use, with any path prefix.
    pub public_url: Option<Url>,
    pub protocols: Vec<Protocol>,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            heartbeat: Duration::from_secs(15),
            drain: Duration::from_secs(25),
            cors_origins: Vec::new(),
            thread_env: None,
            public_url: None,
            keep_requests: false,
            protocols: Protocol::ALL.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// A request body, in bytes.
    pub body: usize,
    /// The body of a message on `/api`, with its attachments, in bytes.
    pub message_body: usize,
    /// Request bodies, and answers that have not been read, of all callers together.
    pub bytes_in_flight: usize,
    /// One thread's messages and steps, in bytes. Its files do not count.
    pub thread_size: usize,
    /// What the runs of long threads may have in memory together, in bytes.
    pub history_in_memory: usize,
    /// For each thread.
    pub queued_messages: usize,
    /// How many runs may wait on one thread.
    pub queued_runs: usize,
    /// At most [`everthread_core::json::MAX_DEPTH`].
    pub json_depth: usize,
    /// In one request.
    pub json_values: usize,
    /// How long a request's body may stop arriving.
    pub slow_client: Duration,
    pub tool_call: Duration,
    /// One `runBash` command.
    pub command: Duration,
    /// How much of a tool's result the model sees.
    pub tool_result_chars: usize,
    pub active_runs: usize,
    /// The active runs of one owner who is no operator.
    pub user_runs: usize,
    /// Open event streams and WebSockets.
    pub streams: usize,
    /// The open streams of one caller who is no operator.
    pub user_streams: usize,
    /// Worker processes for each language, apart from the policy's.
    pub workers: usize,
    /// How many of those one user's calls may take up.
    pub user_workers: usize,
    /// How long a spare worker is kept.
    pub worker_idle: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body: 8 << 20,
            message_body: 48 << 20,
            bytes_in_flight: 512 << 20,
            thread_size: 128 << 20,
            history_in_memory: 1 << 30,
            queued_messages: 1_000,
            queued_runs: 100,
            json_depth: everthread_core::json::MAX_DEPTH,
            json_values: 250_000,
            slow_client: Duration::from_secs(30),
            tool_call: Duration::from_mins(10),
            command: Duration::from_secs(30),
            tool_result_chars: 40_000,
            active_runs: 10_000,
            user_runs: 500,
            streams: 50_000,
            user_streams: 1_000,
            workers: 8,
            user_workers: 4,
            worker_idle: Duration::from_mins(1),
        }
    }
}
