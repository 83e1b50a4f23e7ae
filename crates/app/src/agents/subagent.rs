//! An agent's `subagents/` folder.

use std::{
    cell::Cell,
    iter,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Agent, Surroundings,
    routes::{AGENT_FILE, Home, Route},
};
use crate::files::{Entry, Folder, Problem, code::WORKFLOW};
use crate::tools::tool::{self, MAX_NAME};

const DIR: &str = "subagents";
/// How many levels of subagents an agent may have below it.
const MAX_DEPTH: usize = 3;

/// An agent whose subagents are being read, and those above it.
pub(crate) struct Lineage<'a> {
    pub(crate) agent: &'a Agent,
    /// Whether a subagent calls the models that it inherits from this agent.
    pub(crate) lends_models: Cell<bool>,
    dir: &'a Path,
    real_dir: PathBuf,
    parent: Option<&'a Self>,
}

impl<'a> Lineage<'a> {
    pub(crate) fn new(folder: &Folder, agent: &'a Agent, dir: &'a Path, parent: Option<&'a Self>) -> Self {
        Self { agent, lends_models: Cell::new(false), dir, real_dir: folder.real_path(dir), parent }
    }

    fn upward(&self) -> impl Iterator<Item = &Self> {
        iter::successors(Some(self), |lineage| lineage.parent)
    }
}

/// Sorted by name.
pub(crate) fn read_all(around: Surroundings<'_>, parent: &Lineage<'_>) -> Vec<Arc<Agent>> {
    let entries = around.folder.members(&parent.dir.join(DIR), AGENT_FILE);
    let routes = entries.into_iter().filter_map(|entry| route(around.folder, entry, parent));
    routes.flat_map(|route| Agent::read(around, route, Some(parent))).map(Arc::new).collect()
}

fn route(folder: &Folder, Entry { name, path, .. }: Entry, parent: &Lineage<'_>) -> Option<Route> {
    let real = folder.real_path(&path);
    let problem = if parent.upward().any(|above| above.real_dir.starts_with(&real)) {
        Problem::warning(&path, "this link leads back to a folder that holds it, so it is skipped", "remove the link")
    } else if !folder.expect(&path, AGENT_FILE) {
        return None;
    } else if !tool::is_valid_name(&name) {
        let help = format!("name the folder with up to {MAX_NAME} of `A-Z a-z 0-9 _ -`");
        Problem::error(&path, format!("`{name}` cannot name a subagent"), help)
    } else if parent.upward().count() > MAX_DEPTH {
        let message = format!("subagents may nest only {MAX_DEPTH} deep");
        Problem::error(&path.join(AGENT_FILE), message, "move this one to the `subagents/` of an agent further up")
    } else {
        let id = format!("{}/{DIR}/{name}", parent.agent.id);
        report_workflow(folder, &path);
        let home = Home::new(path.clone(), path.join(AGENT_FILE));
        return Some(Route { id, params: parent.agent.params.clone(), home });
    };
    folder.report(problem);
    None
}

fn report_workflow(folder: &Folder, dir: &Path) {
    // A linked folder may be a workflow where it really is.
    if folder.real_path(dir) == folder.root().join(dir) {
        for entry in WORKFLOW.among(&folder.list(dir)) {
            let help = "move it to a folder of its own under `agents/`";
            folder.report(Problem::warning(&entry.path, "a subagent's workflow is never run", help));
        }
    }
}
