//! What a thread keeps of a LangGraph graph, which runs in a worker.
//!
//! The graph's checkpoints, its tasks' writes and the values that it shows are the steps of a [`Log`]. That is stored
//! as entries of the history, so a rewind, a fork, a deletion and a backup cover it with no rule of their own.

mod log;
mod options;
mod pool;
mod superstep;
mod tagged;

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::{
    log::{Checkpoint, Found, Log, Query, Writes},
    options::{GivenOptions, GraphOptions},
    superstep::Superstep,
    tagged::view,
};

use crate::id::RouteKey;

/// The key under which LangGraph shows what a graph is asking.
pub const INTERRUPT: &str = "__interrupt__";

/// The code of a `#graph` or `#chain` route.
#[derive(Clone, Debug)]
pub struct Runnable {
    pub kind: RunnableKind,
    /// Relative to the app's root.
    pub file: PathBuf,
    pub export: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunnableKind {
    Graph,
    /// One that `langgraph.json` names. It is imported as a module of its project, and may be a function that makes the graph.
    ListedGraph,
    Chain,
}

/// One item of a graph's own stream, as clients see it. It is not stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// The subgraphs that it comes from, from the outermost in.
    pub ns: Vec<String>,
    /// LangGraph's name for the stream mode.
    pub mode: String,
    pub data: Value,
    /// Where a message comes from. All chunks of one reply share it.
    pub metadata: Option<Arc<Value>>,
}

impl Runnable {
    pub fn route(&self, agent_id: &str) -> RouteKey {
        if self.kind == RunnableKind::Chain { RouteKey::chain(agent_id) } else { RouteKey::graph(agent_id) }
    }
}

impl Part {
    pub const VALUES: &str = "values";
    pub const UPDATES: &str = "updates";
    pub const MESSAGES: &str = "messages";
    pub const CUSTOM: &str = "custom";
}
