//! Loads an app and shows its problems.

use std::{
    io::{IsTerminal, stderr},
    path::Path,
};

use everthread_app::Env;
use everthread_engine::Catalog;

use crate::{Error, Result};

pub(crate) async fn catalog(dir: &Path) -> Result<Catalog> {
    let (catalog, problems) = Catalog::load(dir, &Env::process()).await;
    for problem in &problems {
        eprintln!("{}", problem.render(colour(&stderr())));
    }
    catalog.ok_or_else(|| Error::App(problems.iter().filter(|problem| problem.is_error()).count()))
}

pub(crate) async fn check(dir: &Path) -> Result<()> {
    let catalog = catalog(dir).await?;
    println!("{}\nNo errors.", crate::banner::agents(&catalog));
    Ok(())
}

/// Whether what is written to `stream` should be coloured.
pub(crate) fn colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
