//! Imports the app's graphs and chains.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use everthread_app::{Agent, App, Problem};
use everthread_core::id::RouteKey;
use everthread_workers::{LoadError, RunnableInfo, Warning, Workers};

#[derive(Default)]
pub(super) struct ImportedRunnables {
    /// The files that only have the name of a graph or a chain.
    pub(super) plain: Vec<PathBuf>,
    with_messages: HashSet<RouteKey>,
    pub(super) tools: HashMap<RouteKey, Vec<String>>,
}

impl ImportedRunnables {
    pub(super) async fn import(&mut self, app: &App, workers: &Workers) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (route, runnable) in app.agents.iter().filter_map(|agent| Some((&agent.route, agent.runnable.as_ref()?))) {
            match workers.describe_runnable(runnable).await {
                Ok(Some(RunnableInfo { has_messages, tools, warnings })) => {
                    self.tools.insert(route.clone(), tools);
                    self.with_messages.extend(has_messages.then(|| route.clone()));
                    let warning = |Warning { message, help }| Problem::warning(&runnable.file, message, help);
                    problems.extend(warnings.into_iter().map(warning));
                }
                Ok(None) => self.plain.push(runnable.file.clone()),
                Err(LoadError { message, line, help }) => {
                    problems.push(Problem::in_file(&app.root, &runnable.file, line, message, help));
                }
            }
        }
        // Graphs that share a file share its mistakes.
        problems.sort_by(|a, b| (&a.file, a.line, &a.message).cmp(&(&b.file, b.line, &b.message)));
        problems.dedup();
        problems
    }

    /// See [`crate::Agent::chats`].
    pub(super) fn chats(&self, Agent { route, .. }: &Agent) -> bool {
        !route.is_function() && (!route.is_graph() || self.with_messages.contains(route))
    }
}
