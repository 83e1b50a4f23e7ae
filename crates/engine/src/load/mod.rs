//! Turns an app folder into a [`Catalog`]: imports its code, and connects its models and MCP servers.

mod checks;
mod code;
mod hooks;
mod mcp;
mod runnables;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use everthread_app::{self as app, App, Env, Problem, Purpose};
use everthread_models::{Embedder, Model};
use everthread_network::Network;
use everthread_tools::Shell;
use everthread_webhooks::Sender;

pub use self::{checks::problems_with_sign_in, code::Code, mcp::Servers};
use crate::{
    catalog::{Agent, Catalog, Hooks, Models},
    tools::toolbox_of,
};

/// The models, workers and MCP clients that the app's agents run on.
pub struct Parts<'a> {
    pub model: &'a dyn Fn(&[app::Model]) -> Arc<dyn Model>,
    pub code: Code,
    pub servers: Servers,
    pub embedder: Option<Embedder>,
}

impl Parts<'_> {
    fn models(&self, listed: &[app::Model]) -> Models {
        Models { listed: listed.to_vec(), client: (self.model)(listed) }
    }
}

impl Catalog {
    pub fn assemble(app: App, parts: Parts<'_>) -> Self {
        let hooks = parts.code.hooks.of(&app.hooks);
        let roots: Vec<_> = app.agents.iter().map(|agent| assemble_agent(agent, &hooks, &parts)).collect();
        let (mut agents, mut unlisted) = (BTreeMap::new(), roots.clone());
        while let Some(agent) = unlisted.pop() {
            unlisted.extend(agent.subagents.iter().cloned());
            agents.insert(agent.definition.route.clone(), agent);
        }
        let network = Network::new(&app.env, &app.root);
        let is_reported = checks::has_sign_in(&app, &parts.code);
        Self {
            agents,
            roots,
            problems_with_keys: if is_reported { Vec::new() } else { problems_with_sign_in(&app) },
            name: app.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            shell: Shell::new(&app),
            titles: (!app.config.titles.is_empty()).then(|| parts.models(&app.config.titles)),
            replacement: app.providers.replacement().map(|model| parts.models(std::slice::from_ref(model))),
            embedder: parts.embedder,
            workers: parts.code.workers,
            policy: parts.code.policy,
            webhooks: app.config.webhooks.iter().map(|webhook| Sender::new(webhook.clone(), network.clone())).collect(),
            network,
            hooks,
            prices: app.providers.prices(),
            app,
        }
    }

    /// Loads the app in `dir` and imports its code. There is a catalog unless one of the problems is an error.
    pub async fn load(dir: &Path, env: &Env, purpose: &Purpose) -> (Option<Self>, Vec<Problem>) {
        let (mut app, mut problems) = app::load_for(dir, env, purpose, &[]);
        let mut code = Code::new(&app);
        let of_runnables = code.runnables.import(&app, &code.workers).await;
        if !code.runnables.plain.is_empty() {
            (app, problems) = app::load_for(dir, env, purpose, &code.runnables.plain);
        }
        problems.extend(of_runnables);
        problems.extend(code.import(&app).await);
        match checks::has_sign_in(&app, &code) {
            _ if !purpose.serves() => {}
            true => problems.extend(problems_with_sign_in(&app)),
            false => problems.extend(checks::unused_project_auth(&app)),
        }
        let network = Network::new(&app.env, &app.root);
        problems.extend(checks::silent_failures(&app, &code, &network));
        let models = everthread_models::Client::new(&app, network.clone());
        let embedder = app.config.embeddings.as_ref().map(|model| models.embedder(model));
        if problems.iter().any(Problem::is_error) {
            return (None, problems);
        }
        let (servers, warnings) = Servers::connect(&app, &network).await;
        problems.extend(warnings);
        let parts = Parts { model: &|listed| models.model(listed), code, servers, embedder };
        (Some(Self::assemble(app, parts)), problems)
    }
}

fn assemble_agent(definition: &Arc<app::Agent>, above: &Hooks, parts: &Parts<'_>) -> Arc<Agent> {
    let hooks = above.followed_by(parts.code.hooks.of(&definition.hooks));
    Arc::new(Agent {
        definition: definition.clone(),
        models: parts.models(&definition.models),
        tools: toolbox_of(definition, &parts.code.tools),
        servers: parts.servers.of(definition),
        subagents: definition.subagents.iter().map(|subagent| assemble_agent(subagent, &hooks, parts)).collect(),
        hooks,
        chats: parts.code.runnables.chats(definition),
        graph_tools: parts.code.runnables.tools.get(&definition.route).cloned().unwrap_or_default(),
    })
}

/// Every agent and subagent.
fn definitions(app: &App) -> Vec<&app::Agent> {
    app.agents.iter().flat_map(|agent| agent.with_subagents()).collect()
}
