//! One agent, workflow, graph or chain: its `agent.md` and the files beside it.

use std::{collections::BTreeMap, io::ErrorKind, path::PathBuf, sync::Arc};

use everthread_core::{graph::Runnable, id::RouteKey, job::Schedule, json::Object};
use serde_json::Value;

use super::{
    Approval, Backing, Memory, Prompt, RouteInput, Skill, ToolFolder, Writes, approval, input, output,
    routes::{AGENT_FILE, Home, PARTS, Route},
    sampling::Wishes,
    schedule,
    side::{DEFAULT_MAX_SESSION_TURNS, Sides},
    skill,
    subagent::{self, Lineage},
};
use crate::{
    files::{Document, Field, Folder, Mark, Problem, Severity, Source, Span, front_matter},
    hooks::HooksFile,
    models::{Model, ModelSelection, Providers, Sampling, TOKENS},
    schema::Schema,
    settings::McpServer,
    tools::{Builtin, Implied, Tool},
};

const DEFAULT_MAX_STEPS: u32 = 25;

#[derive(Clone, Debug)]
pub struct Agent {
    /// Its folder under `agents/`, without groups: `support`, `hello/[tenant]`, `support/subagents/clerk`.
    pub id: String,
    /// Its folder's name. A subagent is called by it.
    pub name: String,
    pub route: RouteKey,
    /// Its `agent.md`, or the code of a folder that has none. Relative to the app's root.
    pub file: PathBuf,
    pub title: Option<String>,
    pub description: Option<String>,
    pub icon: Option<String>,
    /// Whether clients offer it in their pickers.
    pub primary: bool,
    /// A caller needs one of these. If there are none, any caller may use it.
    pub roles: Vec<String>,
    /// The names in brackets in its id, whose values come from a run's input.
    pub params: Vec<String>,
    /// In the order in which they are tried. Never empty, but they may be unusable if no side is a prompt.
    pub models: Vec<Model>,
    pub sampling: Sampling,
    /// Model calls per turn.
    pub max_steps: u32,
    /// Tokens per turn, in and out, its subagents' included.
    pub max_run_tokens: Option<u64>,
    /// Its own by name, then the built-in and shared ones as it lists them. No two have one name.
    pub tools: Vec<Tool>,
    /// Whether an AG-UI client may lend it tools.
    pub client_tools: bool,
    /// The keys of a thread's state that a client may set.
    pub client_state: Vec<String>,
    /// What its answers must fit. That is for what a workflow returns only in a folder that has no agent.
    pub output: Option<Schema>,
    /// The roles to which its model may hand a thread over.
    pub handover: Vec<String>,
    /// The tools and subagents that need consent, by name.
    pub approve: BTreeMap<String, Approval>,
    pub memory: Option<Memory>,
    /// Those in its front matter. Beside a workflow, a graph or a chain they start that.
    pub schedules: Vec<Schedule>,
    /// The real folder that its file tools and commands work on. Canonical.
    pub workspace: Option<PathBuf>,
    /// Sorted by name.
    pub skills: Vec<Skill>,
    /// Sorted by name. They are not among `App::agents`.
    pub subagents: Vec<Arc<Agent>>,
    /// Side A's.
    pub prompt: Prompt,
    pub side_a: Backing,
    pub side_b: Backing,
    /// Present exactly when side B is a prompt.
    pub side_b_prompt: Option<Prompt>,
    /// Binds only when neither side is human.
    pub max_session_turns: u32,
    /// Whether this subagent runs as a child thread.
    pub background: bool,
    /// The file that a `#workflow` route runs, relative to the app's root. Such a route has the default sides.
    pub workflow: Option<PathBuf>,
    /// What a `#graph` or `#chain` route runs. Such a route has the default sides, and no tools.
    pub runnable: Option<Runnable>,
    /// The files in its folder that may hold hooks.
    pub hooks: Vec<HooksFile>,
}

/// What all the agents of an app are read against.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) folder: &'a Folder,
    pub(crate) providers: &'a Providers,
    pub(crate) shared: &'a ToolFolder,
}

impl Agent {
    /// The terms on which a tool needs consent. An MCP tool that has none of its own has its server's.
    pub fn approval(&self, tool: &str) -> Option<&Approval> {
        self.approve.get(tool).or_else(|| self.approve.get(McpServer::split(tool)?.0))
    }

    /// The approvers, if some calls of a built-in tool need consent although `approve` does not name the tool.
    pub fn may_ask(&self, tool: &str) -> Option<&[String]> {
        let asks_about_facts = self.memory.as_ref().is_some_and(|memory| memory.writes == Writes::Ask);
        match Implied::named(tool) {
            Some(Implied::Task) => self.subagents.iter().find_map(|it| Some(&*self.approve.get(&it.name)?.by)),
            Some(Implied::Remember) => asks_about_facts.then_some(&[]),
            Some(Implied::Forget) => (asks_about_facts && self.forgets()).then_some(&[]),
            _ => (tool == Builtin::RunBash.name()).then_some(&[]),
        }
    }

    /// Whether it has the built-in `forget`. A tool of the app's own by that name wins.
    pub fn forgets(&self) -> bool {
        self.remembers() && self.leaves_name_to(Implied::Forget)
    }

    /// Whether it has the built-in `handOver`. A tool of the app's own by that name wins.
    pub fn hands_over(&self) -> bool {
        !self.handover.is_empty() && self.leaves_name_to(Implied::HandOver)
    }

    fn leaves_name_to(&self, implied: Implied) -> bool {
        self.tools.iter().all(|tool| tool.name() != implied.name())
    }

    pub fn remembers(&self) -> bool {
        self.memory.as_ref().is_some_and(|memory| memory.writes != Writes::Off)
    }

    /// Whether it lists this MCP server, or any of its tools.
    pub fn uses_server(&self, server: &str) -> bool {
        self.mcp_names().any(|name| McpServer::split(name).map_or(name, |(owner, _)| owner) == server)
    }

    /// Whether it lists this `server.tool`, or that whole server.
    pub fn has_mcp_tool(&self, tool: &str) -> bool {
        McpServer::split(tool).is_some_and(|(server, _)| self.mcp_names().any(|name| name == tool || name == server))
    }

    /// The MCP servers and the single tools of such servers that it lists.
    pub fn mcp_names(&self) -> impl Iterator<Item = &str> {
        self.tools.iter().filter(|tool| matches!(tool, Tool::Mcp(_))).map(Tool::name)
    }

    /// Itself, and all its subagents at any depth.
    pub fn with_subagents(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.subagents.iter().flat_map(|subagent| subagent.with_subagents())).collect()
    }

    /// Whether it calls a model itself.
    pub fn has_prompt(&self) -> bool {
        let has_side = [&self.side_a, &self.side_b].iter().any(|side| matches!(side, Backing::Prompt));
        has_side && self.workflow.is_none() && self.runnable.is_none()
    }

    pub fn has_handler(&self) -> bool {
        [&self.side_a, &self.side_b].iter().any(|side| matches!(side, Backing::Handler(_)))
    }

    /// Reads the `input` of a run. The error names the field that is wrong.
    pub fn read_input(&self, input: Option<Value>) -> Result<RouteInput, String> {
        RouteInput::read(&self.params, &self.route, input)
    }

    /// The values that `given` has for its `[name]` segments. `field` is what the client calls that.
    pub fn read_params(&self, given: &Value, field: &str) -> Result<Object, String> {
        input::read_params(&self.params, given, field)
    }

    /// A parameter that `given` lacks, although its segment is not optional and a prompt would show it.
    pub fn missing_param(&self, given: &Object) -> Option<&str> {
        let is_due = |name: &&String| !given.contains_key(*name) && !self.id.contains(&format!("[[...{name}]]"));
        self.params.iter().filter(is_due).find(|name| self.reads_param(name)).map(String::as_str)
    }

    fn reads_param(&self, name: &str) -> bool {
        self.side_b_prompt.iter().chain([&self.prompt]).any(|prompt| prompt.reads_param(name))
            || self.subagents.iter().any(|subagent| subagent.reads_param(name))
    }

    /// The routes of one folder: its agent's, those of its code, or both. There are none if `agent.md` cannot be read.
    pub(crate) fn read(around: Surroundings<'_>, route: Route, parent: Option<&Lineage<'_>>) -> Vec<Self> {
        let Route { id, params, home } = route;
        if home.runnables.iter().any(|runnable| runnable.file == home.file) {
            let mut bare = Self::with_defaults(id, params, &home);
            bare.settle_models(around.providers, None, None, None);
            bare.hooks = HooksFile::find(around.folder, &around.folder.list(&home.dir));
            return home.runnables.into_iter().map(|runnable| bare.to_runnable(runnable, false)).collect();
        }
        let source = if home.workflow.as_ref() == Some(&home.file) {
            // A workflow alone has what an empty `agent.md` would give it.
            Some(Source::decode(around.folder, &home.file, b""))
        } else {
            around.folder.read(&home.file)
        };
        let Some(source) = source else { return Vec::new() };
        let mut agent = Self::with_defaults(id, params, &home);
        let has_agent_route = agent.fill(around, &source, &home, parent);
        let workflow = home.workflow.map(|file| agent.to_workflow(file, has_agent_route));
        let runnables = Vec::from_iter(home.runnables.into_iter().map(|it| agent.to_runnable(it, has_agent_route)));
        if !has_agent_route && !runnables.is_empty() && !agent.approve.is_empty() {
            let (message, help) =
                ("`approve` does not reach inside a graph or a chain", "ask with LangGraph's `interrupt`");
            around.folder.report(Problem::warning(&agent.file, message, help).at_word(around.folder.root(), "approve"));
        }
        agent.schedules.retain(|schedule| schedule.route == agent.route);
        has_agent_route.then_some(agent).into_iter().chain(workflow).chain(runnables).collect()
    }

    fn with_defaults(id: String, params: Vec<String>, home: &Home) -> Self {
        Self {
            route: RouteKey::agent(&id),
            id,
            name: home.dir.file_name().unwrap_or_default().to_string_lossy().into(),
            file: home.file.clone(),
            title: None,
            description: home.description.clone(),
            icon: None,
            primary: true,
            roles: Vec::new(),
            params,
            models: Vec::new(),
            sampling: Sampling::default(),
            max_steps: DEFAULT_MAX_STEPS,
            max_run_tokens: None,
            tools: Vec::new(),
            client_tools: false,
            client_state: Vec::new(),
            output: None,
            handover: Vec::new(),
            approve: BTreeMap::new(),
            memory: None,
            schedules: Vec::new(),
            workspace: None,
            skills: Vec::new(),
            subagents: Vec::new(),
            prompt: Prompt::blank(),
            side_a: Backing::Prompt,
            side_b: Backing::Human,
            side_b_prompt: None,
            max_session_turns: DEFAULT_MAX_SESSION_TURNS,
            background: false,
            workflow: None,
            runnable: None,
            hooks: Vec::new(),
        }
    }

    fn to_workflow(&self, file: PathBuf, has_agent_route: bool) -> Self {
        Self {
            route: RouteKey::workflow(&self.id),
            side_a: Backing::Prompt,
            side_b: Backing::Human,
            side_b_prompt: None,
            client_tools: false,
            output: self.output.clone().filter(|_| !has_agent_route),
            workflow: Some(file),
            ..self.clone()
        }
    }

    /// It keeps what says who may use it, how it is shown, and when it starts.
    fn to_runnable(&self, runnable: Runnable, has_agent_route: bool) -> Self {
        let route = runnable.route(&self.id);
        let Self { id, name, file, title, description, icon, primary, roles, params, models, hooks, .. } = self.clone();
        Self {
            schedules: self.schedules.iter().filter(|schedule| schedule.route == route).cloned().collect(),
            output: self.output.clone().filter(|_| !has_agent_route),
            runnable: Some(runnable),
            route,
            name,
            title,
            description,
            icon,
            primary,
            roles,
            models,
            hooks,
            ..Self::with_defaults(id, params, &Home::new(PathBuf::new(), file))
        }
    }

    /// Reads `agent.md` and the files beside it. Returns whether they define an `#agent` route.
    fn fill(
        &mut self,
        around: Surroundings<'_>,
        source: &Source<'_>,
        home: &Home,
        parent: Option<&Lineage<'_>>,
    ) -> bool {
        let Surroundings { folder, providers, shared } = around;
        let (front, body) = front_matter::split(source);
        let own = ToolFolder::scan(folder, &home.dir);
        folder.warn_of_misnamed(&home.dir, &PARTS);
        self.tools = own.tools().collect();
        self.skills = skill::read_all(folder, &home.dir);
        self.prompt = Prompt::compile(source, body.clone(), AGENT_FILE);

        let document = Document::yaml(source, front);
        let (mut selection, mut context_window, mut approve, mut listed) = (None, None, None, None);
        let (mut sides, mut wishes) = (Sides::default(), Wishes::default());
        let (mut may_lack_tools, mut scheduled) = (false, None);
        document.root("the front matter").table(|table| {
            self.title = table.read("title", label);
            self.description = table.read("description", label).or(self.description.take());
            self.icon = table.read("icon", label);
            table.set("primary", &mut self.primary, Field::flag);
            table.set("roles", &mut self.roles, |field| roles(field, parent));
            selection = table.read("model", |field| providers.select(field));
            listed = table.get("tools");
            table.set("client_tools", &mut self.client_tools, Field::flag);
            table.set("client_state", &mut self.client_state, |field| field.list(|item| item.filled("name a key")));
            self.output = table.read("output", |field| output::read(field, &home.dir));
            table.set("handover", &mut self.handover, |field| handover(field, parent));
            approve = table.get("approve");
            self.memory = table.read("memory", Memory::read);
            scheduled = table.get("schedule");
            self.workspace = table.read("workspace", workspace);
            table.set("max_steps", &mut self.max_steps, |field| field.integer(1..=100_000));
            self.max_run_tokens = table.read("max_run_tokens", |field| field.integer(TOKENS)).map(u64::from);
            wishes = Wishes::read(table);
            context_window = table.read("context_window", |field| field.integer(TOKENS));
            sides = Sides::read(table, parent);
            may_lack_tools = table.may_have_lost("tools") || table.may_have_lost("memory");
        });
        let entries = folder.list(&home.dir);
        sides.apply(self, folder, &entries);
        self.hooks = HooksFile::find(folder, &entries);
        let first_line = first_line(source, body);
        let has_agent_route =
            (home.workflow.is_none() && home.runnables.is_empty()) || first_line.is_some() || !sides.are_default();
        if let Some(line) = first_line.filter(|_| sides.ignore_body()) {
            let help = "remove it; the prompt of side B belongs in `side_b.md`";
            source.report(Severity::Warning, Mark::secret(line), "this text is unused: side A is no prompt", help);
        }

        self.tools.extend(listed.and_then(|field| shared.pick(field, &own)).unwrap_or_default());
        self.settle_models(providers, selection.as_ref(), parent, context_window);
        self.sampling = wishes.sampling;
        self.models.iter().for_each(|model| wishes.report_changes(model));
        let lineage = Lineage::new(folder, self, &home.dir, parent);
        let subagents = subagent::read_all(around, &lineage);
        if has_agent_route && sides.have_prompt() || lineage.lends_models.get() {
            self.require_models(around, selection.as_ref(), parent);
        }
        self.subagents = subagents;
        self.report_taken_names(folder);
        self.schedules = scheduled.map(|field| self.read_schedules(field, home, parent)).unwrap_or_default();

        // A name that `tools` lists has been checked there, whether or not it gave a tool.
        let listed: Vec<_> = listed.iter().flat_map(|field| field.items()).filter_map(label).collect();
        let is_excused = |name: &str| may_lack_tools || own.has(name) || listed.iter().any(|listed| listed == name);
        let targets = approval::Targets { names: self.callable_names(), shared, is_excused: &is_excused };
        self.approve = approve.map(|field| approval::read(field, &targets)).unwrap_or_default();
        if let Some(terms) = self.approve.get(Implied::Remember.name()).filter(|_| self.forgets()).cloned() {
            // A condition on the arguments of `remember` says nothing of a call to `forget`.
            self.approve.entry(Implied::Forget.name().into()).or_insert(Approval { when: None, ..terms });
        }
        has_agent_route
    }

    fn read_schedules(&self, field: Field<'_>, home: &Home, parent: Option<&Lineage<'_>>) -> Vec<Schedule> {
        if let Some(parent) = parent {
            let help = format!("give it to `{}`, which can call this one", parent.agent.id);
            return field.reject_key("a subagent has no `schedule`", help).unwrap_or_default();
        }
        let route = match (&home.workflow, home.runnables.first()) {
            (Some(_), _) => RouteKey::workflow(&self.id),
            (None, Some(runnable)) => runnable.route(&self.id),
            (None, None) => self.route.clone(),
        };
        schedule::read(field, self, &route)
    }

    fn settle_models(
        &mut self,
        providers: &Providers,
        selection: Option<&ModelSelection<'_>>,
        parent: Option<&Lineage<'_>>,
        context_window: Option<u32>,
    ) {
        self.models = match (selection, parent) {
            _ if let Some(replacement) = providers.replacement() => vec![replacement.clone()],
            (Some(selection), _) => selection.models.clone(),
            (None, Some(parent)) => parent.agent.models.clone(),
            (None, None) => providers.default_models(|_, _| ()),
        };
        for Model { profile, .. } in &mut self.models {
            profile.abilities.context_window = context_window.or(profile.abilities.context_window);
        }
    }

    /// Reports why any of this agent's models cannot be called, at the place where they were selected.
    fn require_models(
        &self,
        around: Surroundings<'_>,
        selection: Option<&ModelSelection<'_>>,
        parent: Option<&Lineage<'_>>,
    ) {
        match (selection, parent) {
            (Some(selection), _) => selection.report_lacks(),
            (None, Some(parent)) => parent.lends_models.set(true),
            (None, None) => {
                let complain = |message, help| around.folder.report(Problem::error(&self.file, message, help));
                around.providers.default_models(complain);
            }
        }
    }

    /// The built-in tools that this agent gets without listing them.
    fn implied_tools(&self) -> impl Iterator<Item = Implied> {
        Implied::ALL.into_iter().filter(|tool| match tool {
            Implied::Task => !self.subagents.is_empty(),
            Implied::ReadSkill => !self.skills.is_empty(),
            Implied::Remember => self.remembers(),
            Implied::Forget => self.forgets(),
            Implied::Recall => self.memory.is_some(),
            Implied::HandOver => self.hands_over(),
            Implied::ReadResult => true,
        })
    }

    /// The names of all of this agent's tools and subagents.
    pub fn callable_names(&self) -> Vec<&str> {
        let tools = self.tools.iter().map(Tool::name).chain(self.implied_tools().map(|tool| tool.name()));
        let servers = self.mcp_names().filter_map(|name| Some(McpServer::split(name)?.0));
        tools.chain(servers).chain(self.subagents.iter().map(|agent| agent.name.as_str())).collect()
    }

    fn report_taken_names(&self, folder: &Folder) {
        for implied in self.implied_tools() {
            if let Some(Tool::Code(code)) = self.tools.iter().find(|tool| tool.name() == implied.name()) {
                let message = format!("`{}` is the name of a built-in tool that `{}` has", code.name, self.id);
                let help = format!("rename this file: an agent gets the built-in one from {}", implied.origin());
                folder.report(Problem::error(&code.file, message, help));
            }
        }
    }
}

/// Where the text of `body` starts. `None` if it is blank.
fn first_line(source: &Source<'_>, body: Span) -> Option<Span> {
    let text = source.text()[body.clone()].trim_start();
    let start = body.end - text.len();
    text.lines().next().map(|line| start..start + line.len())
}

fn roles(field: Field<'_>, parent: Option<&Lineage<'_>>) -> Option<Vec<String>> {
    if let Some(parent) = parent {
        let help =
            format!("whoever may use `{}` may use its subagents; guard this one with `approve`", parent.agent.id);
        return field.reject_key("a subagent has no `roles`", help);
    }
    // An empty list reads as "nobody", and would mean "anybody".
    field.filled_list("name a role, or remove the key to admit any caller", |item| item.filled("name a role"))
}

fn handover(field: Field<'_>, parent: Option<&Lineage<'_>>) -> Option<Vec<String>> {
    if let Some(parent) = parent {
        let help = format!("give it to `{}`, which is the one that talks to the user", parent.agent.id);
        return field.reject_key("a subagent has no `handover`", help);
    }
    let help = "name the roles that may take a thread over, or remove the key";
    field.filled_list(help, |item| approval::role(item, help))
}

fn workspace(field: Field<'_>) -> Option<PathBuf> {
    let help = "write the path of a folder, from the app folder or absolute";
    let root = field.source().folder().root();
    match root.join(field.filled(help)?).canonicalize() {
        Ok(path) if path.is_dir() => {
            if root.starts_with(&path) {
                let message = "this workspace holds the app folder, with its settings, secrets and code";
                field.report(Severity::Warning, message, "give the agent a folder of its own, such as `workspace`");
            }
            Some(path)
        }
        Ok(_) => field.must_be("a folder, not a file", help),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            field.reject("there is no such folder", format!("create it, or {help}"))
        }
        Err(error) => field.reject(format!("cannot open this folder: {error}"), "check the path and its permissions"),
    }
}

/// Text for people to read. A blank one counts as none.
fn label(field: Field<'_>) -> Option<String> {
    Some(field.text()?.trim().to_owned()).filter(|text| !text.is_empty())
}
