//! Why a command fails.

use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("the app has {0} {noun}", noun = if *.0 == 1 { "error" } else { "errors" })]
    App(usize),
    #[error("this app would strand {0} unfinished {noun}; put the route back, or cancel them first", noun = if *.0 == 1 { "run" } else { "runs" })]
    Stranded(usize),
    #[error("{} already exists; `init` overwrites nothing, so give it another folder", .0.display())]
    Exists(PathBuf),
    #[error("the app's store has no such thread")]
    NoThread,
    #[error("there are no cases; write one in a .yaml file in {}", .0.display())]
    NoCases(PathBuf),
    #[error("-k {filter:?} matches none of the {cases} cases")]
    NoMatch { filter: String, cases: usize },
    #[error("{0} {noun} failed", noun = if *.0 == 1 { "case" } else { "cases" })]
    CasesFailed(usize),
    #[error("interrupted, with {0} not finished")]
    Unfinished(usize),
    #[error("the app in {} has no model connected; set a provider's key, or `model` in everthread.toml", .0.display())]
    NoModel(PathBuf),
    #[error("the judge cannot be called: {0}; name another with --judge")]
    NoJudge(String),
    #[error("no trial of {0} has passed or failed")]
    NoVerdicts(String),
    #[error("{variant} has passed {share:.3} of all its trials, and --min-pass is {least}")]
    BelowMinimum { variant: String, share: f64, least: f64 },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} exists and is not a backup, so `export` leaves it alone; choose another --output", .0.display())]
    NoBackup(PathBuf),
    #[error("there is nothing to export, because {} does not exist", .0.display())]
    NoStore(PathBuf),
    #[error("interrupted; no backup was written")]
    Interrupted,
    #[error("cannot listen on {host}, port {port}: {source}; choose another with --host or --port")]
    Listen { host: String, port: u16, source: io::Error },
    #[error(
        "{0} is reachable from other machines, and this app has no sign-in; add [auth] to everthread.toml, \
         run `everthread keys create`, or pass --no-auth if something in front of it decides who may connect"
    )]
    Unprotected(String),
    #[error("there is no key with that id; `everthread keys list` shows the ids")]
    NoSuchKey,
    #[error("no caller can be the user `schedule`, whom this app's schedules act as; choose another --user")]
    ReservedUser,
    #[error("name the agent to talk to, or run this in its app folder")]
    NoAgent,
    #[error("cannot reach {0}; is `everthread dev` running? Another address goes in --url")]
    Unreachable(String),
    #[error("{0}")]
    Refused(String),
    #[error("cannot read from the terminal: {0}")]
    Terminal(#[from] rustyline::error::ReadlineError),
    #[error("cannot watch the app folder: {0}")]
    Watch(#[from] notify::Error),
    #[error(transparent)]
    Trials(#[from] everthread_trials::Error),
    #[error(transparent)]
    Backup(#[from] everthread_store::backup::BackupError),
    #[error(transparent)]
    Store(#[from] everthread_store::Error),
    #[error(transparent)]
    Engine(#[from] everthread_engine::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}
