//! Imports the files that may hold hooks, and finds which hooks each has.

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use everthread_app::{App, HooksFile, Problem};
use everthread_core::hook::Hook;
use everthread_workers::{LoadError, Workers};

use super::definitions;
use crate::catalog::Hooks;

/// The hooks that were found, by file.
#[derive(Default)]
pub(super) struct ImportedHooks(HashMap<PathBuf, Vec<Hook>>);

impl ImportedHooks {
    pub(super) async fn import(&mut self, app: &App, workers: &Workers) -> Vec<Problem> {
        let all = app.hooks.iter().chain(definitions(app).into_iter().flat_map(|agent| &agent.hooks));
        // An agent and the workflow beside it share their files.
        let files: BTreeMap<&Path, _> = all.map(|file| (&*file.path, file)).collect();
        let mut problems = Vec::new();
        for (path, file) in files {
            match workers.describe_hooks(path).await {
                Ok(found) => {
                    problems.extend(file.warnings(&app.root, &found));
                    if !found.is_empty() {
                        problems.extend(self.clash(app, path));
                        self.0.insert(path.into(), found);
                    }
                }
                Err(error) => problems.push(failed_import(app, file, error)),
            }
        }
        problems
    }

    /// The hooks in these files.
    pub(super) fn of(&self, files: &[HooksFile]) -> Hooks {
        let found = files.iter().filter_map(|file| self.0.get_key_value(&file.path));
        found.flat_map(|(path, hooks)| hooks.iter().map(|hook| (*hook, path.clone()))).collect()
    }

    /// An error if another file in the same folder has hooks too, since nothing says which would run first.
    fn clash(&self, app: &App, file: &Path) -> Option<Problem> {
        let other = self.0.keys().find(|other| other.parent() == file.parent())?;
        let message = format!("hooks are also defined by {}", other.display());
        Some(Problem::in_file(&app.root, file, None, message, Some("move them into one of the two files".into())))
    }
}

/// Only a warning for what seems to be a helper, which need not be fit to import on its own.
fn failed_import(app: &App, file: &HooksFile, LoadError { message, line, help }: LoadError) -> Problem {
    if file.declares_hook() {
        return Problem::in_file(&app.root, &file.path, line, message, help);
    }
    let message = format!("this file shows no hook and cannot be imported, so it stays a plain module: {message}");
    Problem::warning(&file.path, message, "mend it if it should have hooks, or rename it if it is a helper")
}
