//! One agent: its `agent.md` and the files beside it.

use std::{collections::BTreeMap, io::ErrorKind, path::PathBuf, sync::Arc};

use everthread_core::RouteKey;

use crate::{
    Approval, Effort, Memory, Model, Problem, Prompt, Sampling, Severity, Skill, Tool, approval,
    builtin::Implied,
    catalog::{Catalog, TOKENS},
    document::{Document, Field},
    folder::Folder,
    front_matter,
    routes::{AGENT_FILE, Route},
    skill,
    subagent::{self, Lineage},
    tool::Toolbox,
};

const DEFAULT_MAX_STEPS: u32 = 25;
const EFFORTS: [(&str, Effort); 5] = [
    ("none", Effort::None),
    ("minimal", Effort::Minimal),
    ("low", Effort::Low),
    ("medium", Effort::Medium),
    ("high", Effort::High),
];

#[derive(Clone, Debug)]
pub struct Agent {
    /// Its folder under `agents/`, without groups: `support`, `hello/[tenant]`, `support/subagents/clerk`.
    pub id: String,
    /// Its folder's name. A subagent is called by it.
    pub name: String,
    pub route: RouteKey,
    /// Its `agent.md`, relative to the app's root.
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
    /// In the order in which they are tried. Never empty.
    pub models: Vec<Model>,
    pub sampling: Sampling,
    /// Model calls per turn.
    pub max_steps: u32,
    /// Its own by name, then the built-in and shared ones as it lists them. No two have one name.
    pub tools: Vec<Tool>,
    /// The tools and subagents that need consent, by name.
    pub approve: BTreeMap<String, Approval>,
    pub memory: Option<Memory>,
    /// The real folder that its file tools and commands work on. Canonical.
    pub workspace: Option<PathBuf>,
    /// Sorted by name.
    pub skills: Vec<Skill>,
    /// Sorted by name. They are not among [`App::agents`](crate::App::agents).
    pub subagents: Vec<Arc<Agent>>,
    pub prompt: Prompt,
}

/// What all the agents of an app are read against.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'a> {
    pub(crate) folder: &'a Folder,
    pub(crate) catalog: &'a Catalog,
    pub(crate) shared: &'a Toolbox,
}

impl Agent {
    /// `None` only if the file cannot be read.
    pub(crate) fn read(around: Surroundings<'_>, route: Route, parent: Option<&Lineage<'_>>) -> Option<Self> {
        let Surroundings { folder, catalog, shared } = around;
        let file = route.dir.join(AGENT_FILE);
        let source = folder.read(&file)?;
        let (front, body) = front_matter::split(&source);
        let own = Toolbox::scan(folder, &route.dir);
        let mut agent = Self {
            route: RouteKey::agent(&route.id),
            id: route.id,
            name: route.dir.file_name().unwrap_or_default().to_string_lossy().into(),
            file,
            title: None,
            description: None,
            icon: None,
            primary: true,
            roles: Vec::new(),
            params: route.params,
            models: Vec::new(),
            sampling: Sampling::default(),
            max_steps: DEFAULT_MAX_STEPS,
            tools: own.tools().collect(),
            approve: BTreeMap::new(),
            memory: None,
            workspace: None,
            skills: skill::read_all(folder, &route.dir),
            subagents: Vec::new(),
            prompt: Prompt::compile(&source, body),
        };

        let document = Document::yaml(&source, front);
        let (mut context_window, mut approve, mut listed) = (None, None, None);
        let mut may_lack_tools = false;
        document.root("the front matter").table(|table| {
            agent.title = table.read("title", label);
            agent.description = table.read("description", label);
            agent.icon = table.read("icon", label);
            table.set("primary", &mut agent.primary, Field::flag);
            table.set("roles", &mut agent.roles, |field| roles(field, parent));
            table.set("model", &mut agent.models, |field| catalog.models(field));
            listed = table.get("tools");
            approve = table.get("approve");
            agent.memory = table.read("memory", Memory::read);
            agent.workspace = table.read("workspace", workspace);
            table.set("max_steps", &mut agent.max_steps, |field| field.integer(1..=100_000));
            agent.sampling = Sampling {
                temperature: table.read("temperature", |field| field.number(0.0..=2.0)),
                max_output_tokens: table.read("max_output_tokens", |field| field.integer(TOKENS)),
                reasoning: table.read("reasoning", |field| field.choice(&EFFORTS)),
            };
            context_window = table.read("context_window", |field| field.integer(TOKENS));
            may_lack_tools = table.may_have_lost("tools") || table.may_have_lost("memory");
        });
        agent.tools.extend(listed.and_then(|field| shared.pick(field, &own)).unwrap_or_default());
        agent.settle_models(around, parent, context_window);
        agent.subagents = subagent::read_all(around, &Lineage::new(folder, &agent, &route.dir, parent));
        agent.report_taken_names(folder);

        // A name that `tools` lists has been checked there, whether or not it gave a tool.
        let listed: Vec<_> = listed.iter().flat_map(|field| field.items()).filter_map(label).collect();
        let is_excused = |name: &str| may_lack_tools || own.has(name) || listed.iter().any(|listed| listed == name);
        let targets = approval::Targets { names: agent.callable_names(), shared, is_excused: &is_excused };
        agent.approve = approve.map(|field| approval::read(field, &targets)).unwrap_or_default();
        Some(agent)
    }

    fn settle_models(&mut self, around: Surroundings<'_>, parent: Option<&Lineage<'_>>, context_window: Option<u32>) {
        if self.models.is_empty() {
            let complain = |message, help| around.folder.report(Problem::error(&self.file, message, help));
            self.models =
                parent.map_or_else(|| around.catalog.default_models(complain), |parent| parent.agent.models.clone());
        }
        for Model { profile, .. } in &mut self.models {
            profile.context_window = context_window.or(profile.context_window);
        }
    }

    fn implied_tools(&self) -> impl Iterator<Item = Implied> {
        Implied::ALL.into_iter().filter(|tool| tool.is_given_to(self))
    }

    /// Of all its tools and subagents.
    fn callable_names(&self) -> Vec<&str> {
        let tools = self.tools.iter().map(Tool::name).chain(self.implied_tools().map(|tool| tool.name()));
        tools.chain(self.subagents.iter().map(|agent| agent.name.as_str())).collect()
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

fn roles(field: Field<'_>, parent: Option<&Lineage<'_>>) -> Option<Vec<String>> {
    if let Some(parent) = parent {
        let help =
            format!("whoever may use `{}` may use its subagents; guard this one with `approve`", parent.agent.id);
        return field.reject_key("a subagent has no `roles`", help);
    }
    // An empty list reads as "nobody", and would mean "anybody".
    field.filled_list("name a role, or remove the key to admit any caller", |item| item.filled("name a role"))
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
