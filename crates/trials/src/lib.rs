//! Tries an app's cases on the real engine, and reports how they went.
//!
//! A **trial** is one run of one case. It has an engine, a store and a clock of its own, and shares only the app's
//! workers with other trials. Its `stand_in` answers for models and mocked tools, and sees all that is stored.
//!
//! This crate knows nothing of HTTP or of a terminal. It is internal to Everthread, with no stable API.

mod expect;
mod from_thread;
mod judge;
mod log;
mod mocks;
mod outcome;
mod recording;
pub mod report;
mod secrets;
mod seen;
mod stand_in;
mod suite;
mod trial;

use std::{io, path::PathBuf};

pub use self::{
    from_thread::{WrittenCase, case_from_thread},
    judge::Judge,
    outcome::{Outcome, Verdict},
    suite::{Variant, read_cases},
    trial::{Mode, Trial},
};

type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{} is no recording ({cause}); make it again with --record", path.display())]
    BadRecording { path: PathBuf, cause: String },
    #[error("{} already exists, and is left as it is; rename it to write another", .0.display())]
    CaseExists(PathBuf),
    #[error("nothing has run on this thread")]
    EmptyThread,
    #[error(transparent)]
    Yaml(#[from] serde_saphyr::ser::Error),
    #[error(transparent)]
    Template(#[from] minijinja::Error),
    #[error(transparent)]
    Junit(#[from] quick_junit::SerializeError),
    #[error(transparent)]
    Engine(#[from] everthread_engine::Error),
    #[error(transparent)]
    Store(#[from] everthread_store::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}
