//! All of a store as JSON Lines, and back.
//!
//! A back end only lists its rows and lends a transaction. The format is written once, and what is read from it
//! becomes ordinary batches, so every derived column and index is made by the code that makes it while serving.

mod export;
mod format;
mod import;
mod lines;

use std::io;

use async_trait::async_trait;
use everthread_core::{
    file::{File, FilePath},
    history::Entry,
    id::MessageId,
    job::Job,
    ledger::Charge,
    memory::Memory,
    message::Feedback,
    run::RunRecord,
    thread::{DecisionRecord, Thread},
    time::Micros,
};
use tokio::sync::mpsc;

pub use self::{export::export, format::Counts, import::Source};
use crate::{Batch, Embedding, Error, Result};

/// A back end's half of export and import.
#[async_trait]
pub trait Backups: Send + Sync {
    /// Sends all rows of one snapshot, while writes go on. Threads and memories come in the order in which they were
    /// stored, and each thread is followed by all that it holds. Shared values that have expired are left out.
    async fn dump(&self, rows: mpsc::Sender<Row>) -> Result<()>;

    /// Fails with [`Error::NotEmpty`] if the store holds anything, or [`Error::Served`] if a server is using it.
    async fn restore(&self) -> Result<Box<dyn Restore>>;
}

/// One transaction, which keeps all other writers waiting. Dropping it undoes it.
#[async_trait]
pub trait Restore: Send {
    async fn write(&mut self, batch: Batch) -> Result<()>;

    async fn commit(self: Box<Self>) -> Result<()>;
}

/// What is stored, short of what can be derived from it. A `value` is JSON.
#[derive(Debug)]
pub enum Row {
    Thread(Box<Thread>),
    Entry(Entry),
    Run(Box<RunRecord>),
    Item {
        shelf: String,
        key: String,
        value: String,
    },
    File(FilePath, File),
    Decision(Box<DecisionRecord>),
    Feedback(MessageId, Box<Feedback>),
    /// A record whose thread is gone.
    OrphanedDecision(Box<DecisionRecord>),
    Job(Box<Job>),
    Charge(Box<Charge>),
    Shared {
        shelf: String,
        scope: String,
        name: String,
        expires_at: Option<Micros>,
        value: String,
    },
    Memory(Box<Memory>, Option<Embedding>),
}

#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    #[error("this is not an Everthread backup: line 1 is not its header; a compressed one must be unpacked first")]
    Foreign,
    #[error("the backup is in format {found}, and this release knows formats up to {known}; run a newer Everthread")]
    TooNew { found: u64, known: u64 },
    #[error("the backup is damaged at line {line}: {reason}")]
    Damaged { line: u64, reason: String },
    #[error("lines {first} to {last} of the backup cannot be stored: {reason}")]
    Rejected { first: u64, last: u64, reason: String },
    #[error("cannot read the backup: {0}")]
    Read(io::Error),
    #[error("cannot write the backup: {0}")]
    Write(io::Error),
    #[error(transparent)]
    Store(#[from] Error),
}

impl Row {
    pub(crate) fn feedback((message, feedback): (MessageId, Box<Feedback>)) -> Self {
        Self::Feedback(message, feedback)
    }

    pub(crate) fn file(path: &str, mime_type: String, bytes: &[u8]) -> Result<Self> {
        let path = FilePath::parse(path).map_err(|error| Error::Corrupt(error.to_string()))?;
        Ok(Self::File(path, File { mime_type, bytes: bytes.into() }))
    }
}

/// Text that a back end keeps as bytes, because it may hold a NUL.
pub(crate) fn text(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| Error::Corrupt(error.to_string()))
}

/// Names the thread that a damaged record belongs to.
pub(crate) fn in_thread(id: &str) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Corrupt(reason) => Error::Corrupt(format!("{reason}, in the thread {id:?}")),
        other => other,
    }
}

/// The export has stopped listening, and has an error of its own to report.
pub(crate) fn abandoned<T>(_: mpsc::error::SendError<T>) -> Error {
    Error::Unavailable("the export was abandoned".into())
}
