//! An app made ready to run: each agent's definition with its model, its tools and its subagents.

mod toolbox;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use everthread_app::{self as app, App, Backing, Builtin, Config, Endpoints, Env, Limits, Problem, Sandbox};
use everthread_core::{
    context::TokenBudget,
    history::{Player, Sides},
    id::RouteKey,
    message::{Lane, ToolSpec},
};
use everthread_models::{Embedder, Model};
use everthread_tools::{Shell, mcp};
use everthread_workers::Workers;

pub(crate) use self::toolbox::Action;
pub use self::toolbox::{Checked, Toolbox};
use crate::{
    Result,
    access::Policy,
    error::Error,
    tools::{Code, Servers, toolbox_of},
};

/// In tokens, for a model whose window is unknown. If it is smaller, the provider's refusal shows that.
const ASSUMED_WINDOW: u32 = 128_000;

pub struct Catalog {
    config: Config,
    /// Subagents too, since a child thread runs on a subagent's route.
    agents: BTreeMap<RouteKey, Arc<Agent>>,
    /// What clients may run.
    roots: Vec<Arc<Agent>>,
    unconfined_shells: Vec<Problem>,
    /// The app folder's name.
    pub(crate) name: String,
    pub(crate) env: Env,
    pub(crate) shell: Shell,
    pub(crate) embedder: Option<Embedder>,
    pub(crate) workers: Workers,
    pub(crate) endpoints: Endpoints,
    pub policy: Option<Policy>,
}

pub struct Agent {
    pub definition: Arc<app::Agent>,
    /// Without those of its MCP servers.
    pub tools: Toolbox,
    pub(crate) servers: Vec<Arc<mcp::Server>>,
    pub(crate) model: Arc<dyn Model>,
    pub(crate) subagents: Vec<Arc<Agent>>,
}

/// What brings definitions to life.
pub struct Parts<'a> {
    pub model: &'a dyn Fn(&app::Agent) -> Arc<dyn Model>,
    pub code: Code,
    pub servers: Servers,
    pub embedder: Option<Embedder>,
}

impl Catalog {
    pub fn assemble(app: App, parts: Parts<'_>) -> Self {
        let roots: Vec<_> = app.agents.iter().map(|agent| Agent::assemble(agent, &parts)).collect();
        let (mut agents, mut unlisted) = (BTreeMap::new(), roots.clone());
        while let Some(agent) = unlisted.pop() {
            unlisted.extend(agent.subagents.iter().cloned());
            agents.insert(agent.definition.route.clone(), agent);
        }
        Self {
            agents,
            roots,
            unconfined_shells: unconfined_shells(&app),
            name: app.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            shell: Shell::new(&app),
            embedder: parts.embedder,
            workers: parts.code.workers,
            policy: parts.code.policy,
            endpoints: app.endpoints,
            env: app.env,
            config: app.config,
        }
    }

    /// Loads the app in `dir` and imports its code. There is a catalog unless one of the problems is an error.
    pub async fn load(dir: &Path, env: &Env) -> (Option<Self>, Vec<Problem>) {
        let (app, mut problems) = app::load(dir, env);
        let mut code = Code::new(&app);
        problems.extend(code.import(&app).await);
        if app.config.auth.is_some() || code.policy.as_ref().is_some_and(Policy::authenticates) {
            problems.extend(unconfined_shells(&app));
        }
        let models = everthread_models::Client::new();
        let embedder = app.config.embeddings.as_ref().map(|model| models.embedder(model));
        if problems.iter().any(Problem::is_error) {
            return (None, problems);
        }
        let (servers, warnings) = Servers::connect(&app).await;
        problems.extend(warnings);
        let parts = Parts { model: &|agent| models.model(&agent.models), code, servers, embedder };
        (Some(Self::assemble(app, parts)), problems)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// See [`unconfined_shells`]. API keys give an app sign-in too, and only the store knows of them.
    pub fn unconfined_shells(&self) -> &[Problem] {
        &self.unconfined_shells
    }

    pub fn limits(&self) -> &Limits {
        &self.config.limits
    }

    /// Any agent, subagent or workflow.
    pub fn agent(&self, route: &RouteKey) -> Result<&Arc<Agent>> {
        self.agents.get(route).ok_or_else(|| Error::UnknownRoute(route.clone()))
    }

    /// One that clients may run.
    pub fn root(&self, route: &RouteKey) -> Result<&Arc<Agent>> {
        self.roots.iter().find(|root| root.definition.route == *route).ok_or_else(|| Error::UnknownRoute(route.clone()))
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
        self.roots.iter().find(|root| root.includes(route)).ok_or_else(|| Error::UnknownRoute(route.clone()))
    }

    /// The agent that speaks in a lane of a run of `route`.
    pub(crate) fn agent_in(&self, route: &RouteKey, lane: &Lane) -> Result<&Arc<Agent>> {
        match lane.task() {
            Some(branch) => self.agent(&RouteKey::agent(branch.route_id.trim_start_matches('/'))),
            None => self.agent(route),
        }
    }
}

impl Agent {
    fn assemble(definition: &Arc<app::Agent>, parts: &Parts<'_>) -> Arc<Self> {
        Arc::new(Self {
            definition: definition.clone(),
            model: (parts.model)(definition),
            tools: toolbox_of(definition, &parts.code),
            servers: parts.servers.of(definition),
            subagents: definition.subagents.iter().map(|subagent| Self::assemble(subagent, parts)).collect(),
        })
    }

    /// Whether the name is taken by a tool of its own, or could be by one of its servers'.
    pub fn has_tool(&self, name: &str) -> bool {
        let is_listed = |(server, _)| self.servers.iter().any(|ours| ours.settings().name == server);
        self.tools.specs().iter().any(|spec| spec.name == name) || app::McpServer::split(name).is_some_and(is_listed)
    }

    pub(crate) fn route_id(&self) -> &str {
        self.definition.route.route_id()
    }

    /// What a conversation may take up in the window of any of its models, beside this prompt and these tools.
    pub(crate) fn budget(&self, system: &str, tools: &[ToolSpec]) -> TokenBudget {
        let windows = self.definition.models.iter().map(|model| model.profile.context_window.unwrap_or(ASSUMED_WINDOW));
        TokenBudget::within(
            windows.min().unwrap_or(ASSUMED_WINDOW),
            self.definition.sampling.max_output_tokens,
            system,
            tools,
        )
    }

    pub(crate) fn sides(&self) -> Sides {
        let player = |backing: &Backing| match backing {
            // No message starts a workflow.
            _ if self.definition.workflow.is_some() => Player::Human,
            Backing::Prompt => Player::Prompt,
            Backing::Handler(_) => Player::Handler,
            Backing::Human => Player::Human,
        };
        Sides { a: player(&self.definition.side_a), b: player(&self.definition.side_b) }
    }

    fn includes(&self, route: &RouteKey) -> bool {
        self.definition.route == *route || self.subagents.iter().any(|subagent| subagent.includes(route))
    }
}

/// What is wrong with the app if it has sign-in: an unconfined command could read every user's threads.
pub fn unconfined_shells(app: &App) -> Vec<Problem> {
    if app.config.permissions.sandbox == Sandbox::None || Shell::sandbox_available() {
        return Vec::new();
    }
    let message = "this system cannot confine `runBash`, so one user's commands could read the others' data";
    let help =
        r#"serve on Linux with Landlock, remove `runBash`, or accept that with `[permissions] sandbox = "none"`"#;
    let has_shell =
        |agent: &&app::Agent| agent.tools.iter().any(|tool| matches!(tool, app::Tool::Builtin(Builtin::RunBash)));
    let problem = |agent: &app::Agent| Problem::in_file(&app.root, &agent.file, None, message, Some(help.into()));
    definitions(app).into_iter().filter(has_shell).map(problem).collect()
}

/// Every agent and subagent.
pub(crate) fn definitions(app: &App) -> Vec<&app::Agent> {
    let mut all: Vec<&app::Agent> = app.agents.iter().map(|agent| &**agent).collect();
    let mut next = 0;
    while let Some(&agent) = all.get(next) {
        all.extend(agent.subagents.iter().map(|subagent| &**subagent));
        next += 1;
    }
    all
}
