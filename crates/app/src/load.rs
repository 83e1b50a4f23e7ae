//! A whole app, and the order in which its parts are read.

use std::{
    collections::BTreeSet,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};

use everthread_core::{thread::ClientSide, user::User};

use crate::agents::{Agent, Candidates, Surroundings, ToolFolder, routes};
use crate::endpoints::Endpoints;
use crate::files::{Env, Folder, Problem, code::POLICY, dotenv};
use crate::hooks::HooksFile;
use crate::models::{Mention, Providers, Script, predefined};
use crate::project::Project;
use crate::purpose::Purpose;
use crate::settings::{self, Config, Settings};
use crate::suggest;

/// An app folder as it was when [`load`] read it.
#[derive(Clone, Debug)]
pub struct App {
    /// Canonical.
    pub root: PathBuf,
    pub config: Config,
    /// `.env`, under the real environment.
    pub env: Env,
    /// Sorted by id. A folder's `#agent` route comes before those of its code.
    pub agents: Vec<Arc<Agent>>,
    /// The policy file, relative to the root.
    pub policy: Option<PathBuf>,
    /// The files at its top that may hold hooks.
    pub hooks: Vec<HooksFile>,
    pub endpoints: Endpoints,
    pub project: Project,
    pub providers: Providers,
}

/// Loads as much as it can and reports every problem at once, sorted by file and line.
///
/// Defaults stand in for what is wrong, so an app that comes with an error can be checked further but must not be
/// served.
pub fn load(dir: &Path, env: &Env) -> (App, Vec<Problem>) {
    load_for(dir, env, &Purpose::Production, &[])
}

/// As [`load`]. The files in `plain` are known to hold no graph and no chain, whatever their names.
pub fn load_for(dir: &Path, env: &Env, purpose: &Purpose, plain: &[PathBuf]) -> (App, Vec<Problem>) {
    let folder = match open(dir) {
        Ok(root) => Folder::new(root),
        Err((message, help)) => {
            let app = App {
                root: dir.into(),
                config: Config::default(),
                env: env.clone(),
                agents: Vec::new(),
                policy: None,
                hooks: Vec::new(),
                endpoints: Endpoints::default(),
                project: Project::default(),
                providers: Providers::predefined(env, Script::default(), purpose),
            };
            return (app, vec![Problem::error(dir, message, help)]);
        }
    };

    let (project, variables) = Project::read(&folder);
    let from_files = dotenv::read(&folder, dotenv::FILE).into_iter().chain(variables);
    let mut env: Env = from_files.chain(env.iter().map(|(k, v)| (k.into(), v.into()))).collect();
    let Settings { config, providers, cost_budget_line } = settings::read(&folder, &env, purpose);
    let shared = ToolFolder::scan(&folder, Path::new("")).with_servers(&config.mcp);
    let around = Surroundings { folder: &folder, providers: &providers, shared: &shared };
    let routes = routes::find(&folder, Candidates { project: &project, plain });
    let agents: Vec<_> = routes.into_iter().flat_map(|route| Agent::read(around, route, None)).map(Arc::new).collect();
    if !purpose.calls_own_models() && agents.iter().any(|agent| agent.runnable.is_some()) {
        env = with_dummy_keys(&env, *purpose == Purpose::Test);
    }
    folder.warn_of_misnamed(Path::new(""), &["tools"]);
    if folder.error_count() == 0 {
        warn_of_unknown_calls(&folder, &providers, &agents);
        cost_budget_line.into_iter().for_each(|line| require_prices(&folder, &config, &agents, line));
        refuse_token_of_schedules(&folder, &config, &agents);
    }
    let top = folder.list(Path::new(""));
    let policy = POLICY.pick_optional(&folder, &top);
    let hooks = HooksFile::find(&folder, &top);
    let endpoints = Endpoints::scan(&folder, &top);

    let (root, problems) = folder.finish();
    (App { root, config, env, agents, policy, hooks, endpoints, project, providers }, problems)
}

/// LangChain makes no model without a key, even one that will never be called. `is_offline` takes the real keys away
/// too, so that a call which gets past the stand-in spends nothing.
fn with_dummy_keys(env: &Env, is_offline: bool) -> Env {
    let variables = predefined::ALL.iter().flat_map(|service| service.key_variables);
    let dummies = variables.filter(|name| is_offline || env.filled(name).is_none()).map(|name| (*name, "unused"));
    let untraced =
        ["LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"].map(|name| (name, "false")).into_iter().filter(|_| is_offline);
    env.iter().chain(dummies).chain(untraced).map(|(name, value)| (name.into(), value.into())).collect()
}

/// A model that has no price would spend past a budget that counts cost. `line` is where that budget stands.
fn require_prices(folder: &Folder, config: &Config, agents: &[Arc<Agent>], line: usize) {
    let callers = agents.iter().flat_map(|agent| agent.with_subagents()).filter(|agent| agent.has_prompt());
    let unpriced =
        callers.flat_map(|agent| &agent.models).chain(&config.titles).filter(|model| model.profile.price.is_none());
    for (provider, name) in BTreeSet::from_iter(unpriced.map(|model| (&model.provider.name, &model.name))) {
        let message = format!("this budget counts cost, and the model {provider}/{name} has no price");
        let help = format!("add `[providers.{provider}.models.{name:?}]` with `price = {{ input = …, output = … }}`");
        folder.report(Problem::error(Path::new(settings::FILE), message, help).on_line(folder.root(), line));
    }
}

/// Such a token would own the threads of the app's schedules.
fn refuse_token_of_schedules(folder: &Folder, config: &Config, agents: &[Arc<Agent>]) {
    let mut tokens = config.auth.iter().flat_map(|auth| &auth.tokens);
    if agents.iter().any(|agent| !agent.schedules.is_empty()) && tokens.any(|it| it.user.id.as_str() == User::SCHEDULE)
    {
        let message = format!("a token is for the user `{}`, whom the app's schedules act as", User::SCHEDULE);
        let problem = Problem::error(Path::new(settings::FILE), message, "give the token another `user`");
        folder.report(problem.at_word(folder.root(), &format!("{:?}", User::SCHEDULE)));
    }
}

/// A scripted call of a tool that no agent has would only come back as an error result.
fn warn_of_unknown_calls(folder: &Folder, providers: &Providers, agents: &[Arc<Agent>]) {
    let agents = Vec::from_iter(agents.iter().flat_map(|agent| agent.with_subagents()));
    let names = BTreeSet::from_iter(agents.iter().flat_map(|agent| agent.callable_names()));
    let may_have = |agent: &&Agent, tool: &str| {
        agent.has_mcp_tool(tool) || (agent.client_tools && tool.starts_with(ClientSide::PREFIX))
    };
    for Mention { tool, file, line } in providers.scripted_calls() {
        if !names.contains(tool.as_str()) && !agents.iter().any(|agent| may_have(agent, tool)) {
            let help = suggest::hint(tool, &Vec::from_iter(names.iter().copied()));
            folder.report(
                Problem::warning(file, format!("no agent has a tool `{tool}`"), help).on_line(folder.root(), *line),
            );
        }
    }
}

/// The canonical path of `dir`, or a message and its help.
fn open(dir: &Path) -> Result<PathBuf, (String, &'static str)> {
    match dir.canonicalize() {
        Ok(root) if root.is_dir() => Ok(root),
        Ok(_) => Err(("this is a file, not an app folder".into(), "name the folder that holds `agents/`")),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(("this folder does not exist".into(), "check the path, or create an app with `everthread init`"))
        }
        Err(error) => Err((format!("cannot open this folder: {error}"), "check the path and its permissions")),
    }
}
