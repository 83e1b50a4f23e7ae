//! An app made ready to run: each agent's definition with its model and its tools.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::Arc,
};

use everthread_app::{self as app, App, Config, Env, Limits, Problem};
use everthread_core::RouteKey;
use everthread_models::Model;

use crate::{
    Error, Result, Toolbox,
    tools::code::{self, CodeTools},
};

#[derive(Clone)]
pub struct Catalog {
    config: Config,
    agents: BTreeMap<RouteKey, Arc<Agent>>,
}

pub struct Agent {
    pub definition: Arc<app::Agent>,
    pub model: Arc<dyn Model>,
    pub tools: Toolbox,
}

/// What brings definitions to life.
pub struct Parts<'a> {
    pub model: &'a dyn Fn(&app::Agent) -> Arc<dyn Model>,
    pub code: CodeTools,
}

impl Catalog {
    pub fn assemble(app: App, parts: &Parts<'_>) -> Self {
        let agents = app.agents.iter().map(|agent| (agent.route.clone(), Arc::new(Agent::assemble(agent, parts))));
        Self { agents: agents.collect(), config: app.config }
    }

    /// Loads the app in `dir` and imports its code. There is a catalog unless one of the problems is an error.
    pub async fn load(dir: &Path, env: &Env) -> (Option<Self>, Vec<Problem>) {
        let (app, mut problems) = app::load(dir, env);
        let code = code::import(&app, code_tools(&app), &mut problems).await;
        let models = everthread_models::Client::new();
        let parts = Parts { model: &|agent| models.model(&agent.models), code };
        let usable = !problems.iter().any(Problem::is_error);
        (usable.then(|| Self::assemble(app, &parts)), problems)
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn limits(&self) -> &Limits {
        &self.config.limits
    }

    pub fn agent(&self, route: &RouteKey) -> Result<&Arc<Agent>> {
        self.agents.get(route).ok_or_else(|| Error::UnknownRoute(route.clone()))
    }

    /// In order of their routes.
    pub fn agents(&self) -> impl Iterator<Item = &Arc<Agent>> {
        self.agents.values()
    }
}

impl Agent {
    fn assemble(definition: &Arc<app::Agent>, parts: &Parts<'_>) -> Self {
        let tools = definition.tools.iter().filter_map(|tool| match tool {
            app::Tool::Code(tool) => parts.code.get(&tool.file).cloned(),
        });
        Self { definition: definition.clone(), model: (parts.model)(definition), tools: tools.collect() }
    }
}

/// Each file once, however many agents share it.
fn code_tools(app: &App) -> Vec<&app::CodeTool> {
    let mut seen = BTreeSet::new();
    let tools = app.agents.iter().flat_map(|agent| &agent.tools).map(|app::Tool::Code(tool)| tool);
    tools.filter(|tool| seen.insert(&tool.file)).collect()
}
