//! An agent, workflow, graph or chain that is ready to run.

use std::sync::Arc;

use everthread_app::{self as app, Backing};
use everthread_core::{
    context::TokenBudget,
    history::{Player, Sides},
    id::RouteKey,
    message::ToolSpec,
    user::User,
};

use everthread_tools::mcp;
use serde_json::json;

use super::{hooks::Hooks, models::Models, toolbox::Toolbox};

/// In tokens, for a model whose window is unknown. If it is smaller, the provider's refusal shows that.
const ASSUMED_WINDOW: u32 = 128_000;

pub struct Agent {
    pub definition: Arc<app::Agent>,
    /// Without those of its MCP servers.
    pub tools: Toolbox,
    pub(crate) servers: Vec<Arc<mcp::Server>>,
    pub(crate) models: Models,
    /// Its own, after those that the app and the agents above it hand down.
    pub(crate) hooks: Hooks,
    pub(crate) subagents: Vec<Arc<Agent>>,
    /// Whether one can chat with it. That goes for an agent, and for a graph whose input has `messages`.
    pub chats: bool,
    /// Those that its graph is known to have.
    pub(crate) graph_tools: Vec<String>,
}

impl Agent {
    pub fn admits(&self, caller: &User) -> bool {
        self.definition.roles.is_empty() || caller.has_any_role(&self.definition.roles)
    }

    /// Whether the name is taken by a tool of its own, or could be by one of its servers'.
    pub fn has_tool(&self, name: &str) -> bool {
        self.tools.specs().iter().any(|spec| spec.name == name) || self.definition.has_mcp_tool(name)
    }

    /// Its own and its subagents' tools, with those of their MCP servers. Of a graph's, only the names are known.
    pub async fn found_tools(&self) -> Vec<ToolSpec> {
        let mut found = self.own_tools().await;
        for subagent in &self.subagents {
            found.extend(Box::pin(subagent.found_tools()).await);
        }
        found
    }

    /// As [`Self::found_tools`], without its subagents'.
    pub async fn own_tools(&self) -> Vec<ToolSpec> {
        let named = |name: &String| ToolSpec { name: name.clone(), description: String::new(), parameters: json!({}) };
        let mut found = Vec::from_iter(self.tools.specs().iter().cloned().chain(self.graph_tools.iter().map(named)));
        for server in &self.servers {
            let listed = server.check().await.ok().flatten();
            let specs = listed.iter().flat_map(|tools| tools.iter()).map(|tool| tool.spec.clone());
            found.extend(specs.filter(|spec| self.definition.has_mcp_tool(&spec.name)));
        }
        found
    }

    pub(crate) fn route_id(&self) -> &str {
        self.definition.route.route_id()
    }

    /// What a conversation may take up in the window of any of its models, beside this prompt and these tools.
    pub(crate) fn budget(&self, system: &str, tools: &[ToolSpec]) -> TokenBudget {
        let windows =
            self.definition.models.iter().map(|model| model.profile.abilities.context_window.unwrap_or(ASSUMED_WINDOW));
        TokenBudget::within(
            windows.min().unwrap_or(ASSUMED_WINDOW),
            self.definition.sampling.max_output_tokens,
            system,
            tools,
        )
    }

    pub(crate) fn sides(&self) -> Sides {
        let player = |backing: &Backing| match backing {
            // No message starts it.
            _ if !self.chats => Player::Human,
            Backing::Prompt => Player::Prompt,
            Backing::Handler(_) => Player::Handler,
            Backing::Human => Player::Human,
        };
        Sides { a: player(&self.definition.side_a), b: player(&self.definition.side_b) }
    }

    pub(super) fn includes(&self, route: &RouteKey) -> bool {
        self.definition.route == *route || self.subagents.iter().any(|subagent| subagent.includes(route))
    }
}
