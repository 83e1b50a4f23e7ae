//! An app made ready to run: each agent's definition with its model, its tools and its subagents.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use everthread_app::{self as app, App, Builtin, Config, Env, Limits, Problem, Sandbox};
use everthread_core::{Lane, RouteKey};
use everthread_models::{Embedder, Model};
use everthread_tools::Shell;

use crate::{
    Error, Result, Toolbox,
    tools::{
        self,
        code::{self, CodeTools},
    },
};

pub struct Catalog {
    config: Config,
    agents: BTreeMap<RouteKey, Arc<Agent>>,
    unconfined_shells: Vec<Problem>,
    /// The app folder's name.
    pub(crate) name: String,
    pub(crate) shell: Shell,
    pub(crate) embedder: Option<Embedder>,
}

pub struct Agent {
    pub definition: Arc<app::Agent>,
    pub tools: Toolbox,
    pub(crate) model: Arc<dyn Model>,
    pub(crate) subagents: Vec<Agent>,
}

/// What brings definitions to life.
pub struct Parts<'a> {
    pub model: &'a dyn Fn(&app::Agent) -> Arc<dyn Model>,
    pub code: CodeTools,
    pub embedder: Option<Embedder>,
}

impl Catalog {
    pub fn assemble(app: App, parts: &Parts<'_>) -> Self {
        let agents = app.agents.iter().map(|agent| (agent.route.clone(), Arc::new(Agent::assemble(agent, parts))));
        Self {
            agents: agents.collect(),
            unconfined_shells: unconfined_shells(&app),
            name: app.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            shell: Shell::new(&app),
            embedder: parts.embedder.clone(),
            config: app.config,
        }
    }

    /// Loads the app in `dir` and imports its code. There is a catalog unless one of the problems is an error.
    pub async fn load(dir: &Path, env: &Env) -> (Option<Self>, Vec<Problem>) {
        let (app, mut problems) = app::load(dir, env);
        if app.config.auth.is_some() {
            problems.extend(unconfined_shells(&app));
        }
        let code = code::import(&app, code_tools(&app), &mut problems).await;
        let models = everthread_models::Client::new();
        let embedder = app.config.embeddings.as_ref().map(|model| models.embedder(model));
        let parts = Parts { model: &|agent| models.model(&agent.models), code, embedder };
        let usable = !problems.iter().any(Problem::is_error);
        (usable.then(|| Self::assemble(app, &parts)), problems)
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

    pub fn agent(&self, route: &RouteKey) -> Result<&Arc<Agent>> {
        self.agents.get(route).ok_or_else(|| Error::UnknownRoute(route.clone()))
    }

    /// In order of their routes, without subagents.
    pub fn agents(&self) -> impl Iterator<Item = &Arc<Agent>> {
        self.agents.values()
    }

    /// The agent that speaks in a lane of a run of `route`.
    pub(crate) fn agent_in(&self, route: &RouteKey, lane: &Lane) -> Result<&Agent> {
        let root = self.agent(route)?;
        let Some(branch) = lane.branch() else { return Ok(root) };
        root.descendant(&branch.route_id).ok_or_else(|| Error::UnknownRoute(branch.route_id.as_str().into()))
    }
}

impl Agent {
    fn assemble(definition: &Arc<app::Agent>, parts: &Parts<'_>) -> Self {
        Self {
            definition: definition.clone(),
            model: (parts.model)(definition),
            tools: tools::of(definition, &parts.code),
            subagents: definition.subagents.iter().map(|subagent| Self::assemble(subagent, parts)).collect(),
        }
    }

    pub(crate) fn route_id(&self) -> &str {
        self.definition.route.route_id()
    }

    fn descendant(&self, route_id: &str) -> Option<&Self> {
        self.subagents
            .iter()
            .find_map(|child| if child.route_id() == route_id { Some(child) } else { child.descendant(route_id) })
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

/// Each file once, however many agents share it.
fn code_tools(app: &App) -> Vec<&app::CodeTool> {
    let mut seen = BTreeSet::new();
    let tools = definitions(app).into_iter().flat_map(|agent| &agent.tools);
    let code = tools.filter_map(|tool| if let app::Tool::Code(tool) = tool { Some(tool) } else { None });
    code.filter(|tool| seen.insert(&tool.file)).collect()
}
