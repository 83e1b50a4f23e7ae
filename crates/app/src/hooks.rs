//! The files that may hold hooks.
//!
//! An app may have a helper of its own named `hooks`, which must stay a plain module. Only an import tells for sure
//! which kind a file is. Its text tells whether to try one, and whether the app may go on if that fails.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use everthread_core::hook::Hook;

use crate::{
    files::{
        Entry, Folder, Outline, Problem,
        code::{HOOKS, is_python},
    },
    suggest,
};

/// A file that has to be imported to find its hooks, of which it may have none.
#[derive(Clone, Debug)]
pub struct HooksFile {
    /// Relative to the app's root.
    pub path: PathBuf,
    outline: Outline,
}

impl HooksFile {
    /// Those among `entries`. A file that cannot have a hook is left out, with a warning.
    pub(crate) fn find(folder: &Folder, entries: &[Entry]) -> Vec<Self> {
        if HOOKS.among(entries).next().is_none()
            && let Some((entry, help)) = HOOKS.near_miss(entries)
            && holds_hooks(folder, entry)
        {
            folder.report(Problem::warning(&entry.path, "the hooks in this file never run", help));
        }
        let read = |entry: &Entry| {
            Self::read(folder, entry).inspect_err(|error| folder.report_unreadable(&entry.path, error)).ok()
        };
        let (candidates, plain): (Vec<_>, Vec<_>) = HOOKS
            .among(entries)
            .filter_map(read)
            .partition(|file| file.outline.exports_unseen_names || spellings().any(|name| file.outline.mentions(name)));
        plain.iter().flat_map(|file| file.warnings(folder.root(), &[])).for_each(|warning| folder.report(warning));
        candidates
    }

    /// Warns of hooks among `entries`, which are those of a folder that has no agent.
    pub(crate) fn warn_of_unused(folder: &Folder, entries: &[Entry]) {
        for entry in HOOKS.among(entries).filter(|entry| holds_hooks(folder, entry)) {
            let help = "move it beside an `agent.md` or a workflow, or to the top of the app";
            folder.report(Problem::warning(&entry.path, "the hooks in this file never run", help));
        }
    }

    /// Whether its text defines a hook. The app must then not be served unless the file can be imported.
    pub fn declares_hook(&self) -> bool {
        spellings().any(|name| self.outline.declared.iter().any(|declared| declared == name))
    }

    /// What its author should know, given the hooks that it was `found` to have.
    pub fn warnings(&self, root: &Path, found: &[Hook]) -> Vec<Problem> {
        let missing = Hook::ALL.into_iter().filter(|hook| !found.contains(hook)).map(|hook| self.spelling(hook));
        let misspelt = self.outline.declared.iter().filter_map(|name| {
            let meant = missing.clone().find(|hook| suggest::resembles(name, hook))?;
            let (message, help) = match meant == name {
                true => (format!("`{name}` is not exported, so it never runs"), "export it, or rename it".into()),
                false => (format!("`{name}` is no hook, so it never runs"), format!("did you mean `{meant}`?")),
            };
            Some(Problem::warning(&self.path, message, help).at_word(root, name))
        });
        let plain = found.is_empty().then(|| {
            let names = suggest::listing(&Hook::ALL.map(|hook| self.spelling(hook)));
            let help = format!("give it one of {names}, or rename it if it is a helper");
            Problem::warning(&self.path, "this file has no hook, so it stays a plain module", help)
        });
        plain.into_iter().chain(misspelt).collect()
    }

    fn read(folder: &Folder, entry: &Entry) -> io::Result<Self> {
        let bytes = fs::read(folder.root().join(&entry.path))?;
        let outline = Outline::of(&entry.path, &String::from_utf8_lossy(&bytes));
        Ok(Self { path: entry.path.clone(), outline })
    }

    fn spelling(&self, hook: Hook) -> &'static str {
        if is_python(&self.path) { hook.name() } else { hook.camel_name() }
    }
}

fn holds_hooks(folder: &Folder, entry: &Entry) -> bool {
    HooksFile::read(folder, entry).is_ok_and(|file| file.declares_hook())
}

fn spellings() -> impl Iterator<Item = &'static str> {
    Hook::ALL.into_iter().flat_map(|hook| [hook.name(), hook.camel_name()])
}
