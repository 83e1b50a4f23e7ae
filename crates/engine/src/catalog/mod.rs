//! An app made ready to run: each agent's definition with its model, its tools and its subagents.

mod agent;
mod hooks;
mod models;
mod receivers;
mod rules;
mod tool;
mod toolbox;

use std::{collections::BTreeMap, sync::Arc};

use everthread_app::{App, Config, Limits, Prices, Problem};
use everthread_core::{id::RouteKey, message::Lane, user::User};
use everthread_models::Embedder;
use everthread_network::Network;
use everthread_tools::Shell;
use everthread_webhooks::Sender;
use everthread_workers::Workers;

pub use self::{
    agent::Agent,
    tool::{NativeTool, Output, ToolError},
    toolbox::{CheckedTool, Toolbox},
};
pub(crate) use self::{
    hooks::Hooks,
    models::Models,
    tool::{CodeTool, McpTool, ToolKind, text_arg},
};
use crate::{
    access::Policy,
    error::{Error, Result},
};

pub struct Catalog {
    pub app: App,
    /// Subagents too, since a child thread runs on a subagent's route.
    pub(crate) agents: BTreeMap<RouteKey, Arc<Agent>>,
    /// What clients may run.
    pub(crate) roots: Vec<Arc<Agent>>,
    pub(crate) problems_with_keys: Vec<Problem>,
    /// The app folder's name.
    pub(crate) name: String,

    pub(crate) prices: Prices,
    pub(crate) shell: Shell,
    pub(crate) embedder: Option<Embedder>,
    /// `None` if the app does not have threads named.
    pub(crate) titles: Option<Models>,
    /// What answers in the place of every model that the app names, also in its graphs.
    pub(crate) replacement: Option<Models>,
    pub workers: Workers,

    /// Those at the top of the app.
    pub(crate) hooks: Hooks,
    pub(crate) webhooks: Vec<Sender>,
    pub policy: Option<Policy>,
    pub network: Network,
}

impl Catalog {
    pub fn config(&self) -> &Config {
        &self.app.config
    }

    /// What is wrong, besides what loading reported, if API keys give the app sign-in.
    pub fn problems_with_keys(&self) -> &[Problem] {
        &self.problems_with_keys
    }

    pub fn limits(&self) -> &Limits {
        &self.config().limits
    }

    /// Any agent, subagent or workflow.
    pub fn agent(&self, route: &RouteKey) -> Result<&Arc<Agent>> {
        self.agents.get(route).ok_or_else(|| unknown(route))
    }

    /// One that clients may run.
    pub fn root(&self, route: &RouteKey) -> Result<&Arc<Agent>> {
        self.roots.iter().find(|root| root.definition.route == *route).ok_or_else(|| unknown(route))
    }

    /// The routes that clients may run under one id: an agent's, a workflow's, a graph's and a chain's, in that order.
    pub fn roots_named(&self, id: &str) -> impl Iterator<Item = &Arc<Agent>> {
        self.roots.iter().filter(move |root| root.definition.id == id)
    }

    /// The first of those that one can chat with.
    pub fn chat_named(&self, id: &str) -> Option<&Arc<Agent>> {
        self.roots_named(id).find(|root| root.chats)
    }

    /// The root that a client names. If there is none, the error has the nearest ones that `caller` may use.
    pub fn root_for(&self, caller: &User, route: &RouteKey) -> Result<&Arc<Agent>> {
        self.root(route).map_err(|_| {
            let usable = || self.roots.iter().filter(|root| root.admits(caller)).map(|root| &root.definition.route);
            let meant = everthread_app::nearest(route.agent_id(), usable().map(RouteKey::agent_id));
            let nearest = usable().filter(|key| Some(key.agent_id()) == meant).cloned().collect();
            Error::UnknownRoute { route: route.clone(), nearest }
        })
    }

    /// The agents and workflows that clients may run, in order of their ids.
    pub fn agents(&self) -> impl Iterator<Item = &Arc<Agent>> {
        self.roots.iter()
    }

    /// Subagents too.
    pub(crate) fn every_agent(&self) -> impl Iterator<Item = &Agent> {
        self.agents.values().map(Arc::as_ref)
    }

    /// The root that `route` is, or is a subagent of.
    pub(crate) fn root_of(&self, route: &RouteKey) -> Result<&Arc<Agent>> {
        self.roots.iter().find(|root| root.includes(route)).ok_or_else(|| unknown(route))
    }

    /// The agent that speaks in a lane of a run of `route`.
    pub(crate) fn agent_in(&self, route: &RouteKey, lane: &Lane) -> Result<&Arc<Agent>> {
        match lane.task() {
            Some(branch) => self.agent(&RouteKey::agent(branch.route_id.trim_start_matches('/'))),
            None => self.agent(route),
        }
    }
}

fn unknown(route: &RouteKey) -> Error {
    Error::UnknownRoute { route: route.clone(), nearest: Vec::new() }
}
