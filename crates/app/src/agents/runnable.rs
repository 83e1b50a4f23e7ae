//! The files that hold a LangGraph graph or a LangChain chain.
//!
//! An app may have a helper of its own named `graph` or `chain`, which must stay a plain module. Its text tells whether
//! to try an import, and only that tells for sure.

use std::{
    fs,
    path::{Path, PathBuf},
};

use everthread_core::graph::{Runnable, RunnableKind};

use crate::{
    files::{
        Entry, Folder, Outline, Problem,
        code::{CHAIN, EntryFile, GRAPH, HANDLER, WORKFLOW},
    },
    project::Project,
};

/// What decides which files are looked at.
#[derive(Clone, Copy)]
pub(crate) struct Candidates<'a> {
    pub(crate) project: &'a Project,
    /// The files that an import has shown to export nothing of the kind.
    pub(crate) plain: &'a [PathBuf],
}

/// Those among one folder's `entries`. A file that only has such a name is left out, with a warning.
pub(super) fn among(folder: &Folder, entries: &[Entry], candidates: Candidates<'_>) -> Vec<Runnable> {
    let is_beside_code = WORKFLOW.among(entries).chain(HANDLER.among(entries)).next().is_some();
    let is_listed = |entry: &Entry| candidates.project.graphs.iter().any(|graph| graph.code.file == entry.path);
    let mut found = Vec::<Runnable>::new();
    for (name, kind) in [(GRAPH, RunnableKind::Graph), (CHAIN, RunnableKind::Chain)] {
        for entry in name.among(entries).filter(|entry| !is_listed(entry)) {
            if let Some(reason) = why_plain(folder, &entry.path, name, is_beside_code, candidates) {
                let message = format!("this file {reason}, so it stays a plain module");
                folder.report(Problem::warning(&entry.path, message, help_for_plain(kind)));
            } else if let Some(first) = found.iter().find(|first| first.kind == kind) {
                let message = format!("the {} is also defined by {}", name.stem(), first.file.display());
                folder.report(Problem::error(&entry.path, message, "rename or remove one of the two files"));
            } else {
                found.push(Runnable { kind, file: entry.path.clone(), export: name.stem().into() });
            }
        }
    }
    found
}

fn why_plain(
    folder: &Folder,
    file: &Path,
    name: EntryFile,
    is_beside_code: bool,
    candidates: Candidates<'_>,
) -> Option<String> {
    if is_beside_code {
        return Some("stands beside a workflow or a handler".into());
    }
    // What cannot be read is left to its import, which says why.
    let outline = Outline::of(file, &String::from_utf8_lossy(&fs::read(folder.root().join(file)).ok()?));
    let may_export = outline.mentions(name.stem()) || outline.exports_unseen_names;
    (!may_export || candidates.plain.iter().any(|plain| plain == file)).then(|| format!("exports no {}", name.stem()))
}

fn help_for_plain(kind: RunnableKind) -> &'static str {
    match kind {
        RunnableKind::Chain => {
            "give it a folder of its own and a LangChain Runnable named `chain`, or rename it if it is a helper"
        }
        _ => {
            "give it a folder of its own and a LangGraph graph named `graph`, or rename it if it is a helper; \
             a function that makes a graph is named in langgraph.json"
        }
    }
}
