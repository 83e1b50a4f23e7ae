//! What takes the place of models and tools while a case is tried.

use std::sync::Arc;

use async_trait::async_trait;
use everthread_core::{history::Entry, id::ThreadId, json::Object, message::ModelName, time::Micros};
use everthread_models::{Completion, Error, Request, Sink};
use serde_json::Value;
use tokio::sync::watch;

#[async_trait]
pub trait StandIn: Send + Sync {
    /// `None` leaves the call to a real model.
    async fn answer(&self, call: &ModelRequest<'_>, sink: &mut dyn Sink) -> Option<Result<Completion, Error>>;

    /// A real model has answered a call.
    fn overhear(&self, call: &ModelRequest<'_>, result: &Result<Completion, Error>);

    /// The result or the error of a tool that is about to run. `None` lets it run.
    fn mock(&self, tool: &str, args: &Object) -> Option<Result<Value, String>>;

    /// Is told of the new entries of all threads, in the order of their commits.
    fn note(&self, thread: &ThreadId, entry: &Arc<Entry>);
}

pub struct ModelRequest<'a> {
    /// The id of the agent, subagent, graph or chain that asks.
    pub agent: &'a str,
    /// Those that the app would try. Never empty.
    pub models: Vec<ModelName>,
    pub request: &'a Request<'a>,
}

/// What a replica has that tries a case, and serves nobody.
pub(crate) struct Trial {
    pub(crate) stand_in: Arc<dyn StandIn>,
    /// What its clock shows.
    pub(crate) now: watch::Sender<Micros>,
    /// Changes with every commit.
    pub(crate) commits: watch::Sender<()>,
}
