//! Finds the agents, workflows, graphs and chains of an app, and the route of each.

use std::path::{Path, PathBuf};

use everthread_core::graph::{Runnable, RunnableKind};

use super::runnable::{self, Candidates};
use crate::{
    files::{
        Entry, Folder, Problem,
        code::{HANDLER, WORKFLOW},
        env,
    },
    hooks::HooksFile,
    project::{ListedGraph, Project},
};

pub(crate) const AGENT_FILE: &str = "agent.md";
const AGENTS: &str = "agents";
/// Beside an `agent.md` or a workflow, these folders belong to that agent and hold no routes.
pub(crate) const PARTS: [&str; 3] = ["tools", "skills", "subagents"];

pub(crate) struct Route {
    pub(crate) id: String,
    pub(crate) params: Vec<String>,
    pub(crate) home: Home,
}

/// A folder that holds an `agent.md`, code that has a route of its own, or both.
pub(crate) struct Home {
    pub(crate) dir: PathBuf,
    /// Its `agent.md`, or else that code.
    pub(crate) file: PathBuf,
    pub(crate) workflow: Option<PathBuf>,
    /// Its graph, and then its chain. There are none beside a workflow.
    pub(crate) runnables: Vec<Runnable>,
    /// From `langgraph.json`.
    pub(crate) description: Option<String>,
}

impl Home {
    pub(crate) fn new(dir: PathBuf, file: PathBuf) -> Self {
        Self { dir, file, workflow: None, runnables: Vec::new(), description: None }
    }
}

/// Sorted by id, and no two have one id.
pub(crate) fn find(folder: &Folder, candidates: Candidates<'_>) -> Vec<Route> {
    let errors = folder.error_count();
    let mut walk = Walk { folder, candidates, inside: vec![folder.root().into()], homes: Vec::new() };
    walk.visit(Path::new(AGENTS));

    let mut routes: Vec<_> = walk.homes.into_iter().filter_map(|home| route(folder, home)).collect();
    candidates.project.graphs.iter().for_each(|listed| add_listed(folder, listed, &mut routes));
    routes.sort_by(|a, b| a.id.cmp(&b.id));
    routes.dedup_by(|second, first| {
        let is_taken = second.id == first.id;
        if is_taken {
            let message = format!("the route `/{}` is also that of {}", first.id, first.home.dir.display());
            let help = "rename one folder; a `(group)` is no part of a route";
            folder.report(Problem::error(&second.home.file, message, help));
        }
        is_taken
    });
    if routes.is_empty() && folder.error_count() == errors && !folder.has(Project::FILE) {
        folder.report(Problem::error(Path::new(AGENTS), "this app has no agent", help_for_none(folder)));
    }
    routes
}

/// A folder that has the graph's name gives it the settings in its `agent.md`.
fn add_listed(folder: &Folder, listed: &ListedGraph, routes: &mut Vec<Route>) {
    let at = routes.iter().position(|route| route.id == listed.name).unwrap_or_else(|| {
        let home = Home::new(Path::new(AGENTS).join(&listed.name), listed.code.file.clone());
        routes.push(Route { id: listed.name.clone(), params: Vec::new(), home });
        routes.len() - 1
    });
    let home = &mut routes[at].home;
    let graph = home.runnables.iter().find(|it| it.kind == RunnableKind::Graph).map(|it| &it.file);
    if let Some(other) = graph.or(home.workflow.as_ref()) {
        let message = format!("{} also has a graph named `{}`", Project::FILE, listed.name);
        return folder.report(Problem::error(other, message, "rename that graph, or this file's folder"));
    }
    home.runnables.insert(0, listed.code.clone());
    home.description = listed.description.clone();
}

struct Walk<'a> {
    folder: &'a Folder,
    candidates: Candidates<'a>,
    /// The real paths of the folders being visited.
    inside: Vec<PathBuf>,
    homes: Vec<Home>,
}

impl Walk<'_> {
    fn visit(&mut self, dir: &Path) {
        let real = self.folder.real_path(dir);
        // A link to a folder that we came through, or to one above it, would never end.
        if self.inside.iter().any(|outer| outer.starts_with(&real)) {
            return;
        }
        let entries = self.folder.list(dir);
        let is_agent = entries.iter().any(|entry| entry.name == AGENT_FILE);
        let near_miss = entries.iter().find(|entry| !is_agent && is_near_miss(entry));
        // `AGENTS.md` is also the usual name for notes to coding assistants.
        let may_be_notes = near_miss.is_some_and(|entry| entry.name == "AGENTS.md");
        let workflow = WORKFLOW.pick_optional(self.folder, &entries);
        let workflow = workflow.filter(|file| is_agent || !self.candidates.project.owns(self.folder, file));
        let file = is_agent.then(|| dir.join(AGENT_FILE)).or_else(|| workflow.clone());
        let has_parts = file.is_some() || near_miss.is_some() && !may_be_notes;
        let found = self.homes.len();
        let has_name = dir != Path::new(AGENTS);
        let runnables = if has_name { runnable::among(self.folder, &entries, self.candidates) } else { Vec::new() };
        if let Some(file) = file.or_else(|| Some(runnables.first()?.file.clone())) {
            self.homes.push(Home { workflow, runnables, ..Home::new(dir.into(), file) });
        } else if let Some(handler) = HANDLER.among(&entries).next().filter(|_| !has_parts) {
            let help = format!("add an `{AGENT_FILE}` with `side_a: handler` beside it");
            self.folder.report(Problem::warning(&handler.path, "no agent uses this file", help));
        }
        if !has_parts && self.homes.len() == found {
            HooksFile::warn_of_unused(self.folder, &entries);
        }

        self.inside.push(real);
        for entry in entries.iter().filter(|entry| entry.is_dir && entry.name != "node_modules") {
            if !(has_parts && PARTS.contains(&entry.name.as_str())) {
                self.visit(&entry.path);
            }
        }
        self.inside.pop();

        if let Some(entry) = near_miss.filter(|_| !may_be_notes || self.homes.len() == found) {
            let help = format!("rename it to `{AGENT_FILE}`, in a folder of its own under `{AGENTS}/`");
            self.folder.report(Problem::error(&entry.path, "this file's name defines no agent", help));
        }
    }
}

fn is_near_miss(entry: &Entry) -> bool {
    let name = entry.name.trim().to_lowercase();
    let (stem, extension) = name.split_once('.').unwrap_or((&name, ""));
    let is_text = matches!(extension, "" | "md" | "mdx" | "markdown" | "txt" | "md.txt" | "md.md" | "yaml" | "yml");
    !entry.is_dir && is_text && strsim::osa_distance(stem, "agent") <= 1
}

fn route(folder: &Folder, home: Home) -> Option<Route> {
    let (mut segments, mut params) = (Vec::new(), Vec::new());
    let reject = |message: String, help: &str| {
        folder.report(Problem::error(&home.file, message, help));
        None
    };
    for name in home.dir.iter().skip(1).map(|name| name.to_string_lossy()) {
        if name.starts_with('(') && name.ends_with(')') {
            continue;
        }
        if name.contains(|c: char| "#?\\\u{fffd}".contains(c) || c.is_control()) || name.trim() != name {
            let help = "use a UTF-8 name with no `#`, `?` or `\\`, and no space at either end";
            return reject(format!("the folder {name:?} cannot be part of a route"), help);
        }
        if name.contains(['[', ']']) {
            match param(&name) {
                Some(param) if params.iter().any(|earlier| earlier == param) => {
                    return reject(format!("the parameter `{param}` is in this route twice"), "rename one folder");
                }
                Some(param) => params.push(param.to_owned()),
                None => {
                    let help = "write `[name]`, `[...name]` or `[[...name]]`, with a name of letters, digits and `_`";
                    return reject(format!("the folder `{name}` is not a route parameter"), help);
                }
            }
        }
        segments.push(name);
    }
    if segments.is_empty() {
        let file = home.file.file_name().unwrap_or_default().display();
        let help = format!("move it to a folder of its own, as `agents/NAME/{file}`");
        return reject("this agent has no name".into(), &help);
    }
    Some(Route { id: segments.join("/"), params, home })
}

fn param(segment: &str) -> Option<&str> {
    [("[[...", "]]"), ("[...", "]"), ("[", "]")]
        .into_iter()
        .find_map(|(open, close)| segment.strip_prefix(open)?.strip_suffix(close))
        .filter(|name| env::is_name(&name.replace('-', "_")))
}

fn help_for_none(folder: &Folder) -> String {
    let top = folder.list(Path::new(""));
    let misnamed = |entry: &&Entry| {
        entry.is_dir && entry.name != AGENTS && strsim::osa_distance(&entry.name.to_lowercase(), AGENTS) <= 1
    };
    let inner = folder.list(Path::new(AGENTS));
    let loose = inner.iter().filter_map(|entry| entry.name.strip_suffix(".md")).find(|&stem| stem != "README");
    if let Some(entry) = top.iter().find(misnamed) {
        format!("rename the folder `{}` to `{AGENTS}`", entry.name)
    } else if let Some(stem) = loose {
        format!("move `agents/{stem}.md` to `agents/{stem}/agent.md`")
    } else if top.iter().any(|entry| entry.name == AGENT_FILE) {
        "name the folder that holds `agents/`, or move `agent.md` to `agents/NAME/agent.md`".into()
    } else {
        "write its prompt in `agents/NAME/agent.md`, or create an app with `everthread init`".into()
    }
}
