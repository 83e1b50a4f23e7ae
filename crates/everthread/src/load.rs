//! Loads an app and shows its problems.

use std::{
    io::{IsTerminal, stderr},
    path::Path,
};

use everthread_app::{App, Env, Problem, Purpose};
use everthread_engine::Catalog;

use crate::{Error, Result};

/// The files that say where the store is.
const SETTINGS: [&str; 2] = ["everthread.toml", ".env"];

pub(crate) async fn catalog(dir: &Path, purpose: &Purpose) -> Result<Catalog> {
    let (catalog, problems) = Catalog::load(dir, &Env::process(), purpose).await;
    report(&problems)?;
    catalog.ok_or(Error::App(problems.len()))
}

/// A broken agent must not prevent revoking a key or making a backup, but broken settings could lead to the wrong store.
pub(crate) fn for_its_store(dir: &Path) -> Result<App> {
    let (app, mut problems) = everthread_app::load(dir, &Env::process());
    if !app.agents.is_empty() {
        problems.retain(|problem| problem.is_error() && SETTINGS.iter().any(|file| problem.file.ends_with(file)));
    }
    report(&problems)?;
    Ok(app)
}

/// Shows the problems, and fails if one of them is an error.
pub(crate) fn report(problems: &[Problem]) -> Result<()> {
    for problem in problems {
        eprintln!("{}", problem.render(colour(&stderr())));
    }
    match problems.iter().filter(|problem| problem.is_error()).count() {
        0 => Ok(()),
        errors => Err(Error::App(errors)),
    }
}

/// Whether what is written to `stream` should be coloured.
pub(crate) fn colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
