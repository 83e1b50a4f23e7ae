//! Why a call failed, in words that are meant for the model.

use std::{io, time::Duration};

use everthread_core::file::{FilePath, PathError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("invalid arguments: {0}")]
    Arguments(#[from] serde_json::Error),
    #[error("cannot use the path {path:?}: {source}")]
    BadPath { path: String, source: PathError },
    #[error("{0} does not exist")]
    Missing(String),
    #[error("{0} is a folder, not a file")]
    IsFolder(String),
    #[error("{0} is a file, not a folder")]
    IsFile(String),
    #[error("{0} names or goes through a file that is not a folder")]
    NoFolder(String),
    #[error("{0} is not a regular file")]
    Special(String),
    #[error("{path} is larger than the {} MiB that the file tools handle", limit >> 20)]
    TooLarge { path: String, limit: usize },
    #[error("{0} belongs to the server, and no tool may use it")]
    Private(String),
    #[error("{0} does not lead where it did when permission was checked; call the tool again")]
    Moved(String),
    #[error("{path}: {source}")]
    Io { path: String, source: io::Error },

    #[error("endLine {end} is before startLine {start}")]
    Backwards { start: usize, end: usize },
    #[error("startLine {start} is past the end of {path}, whose last line is {lines}")]
    PastLastLine { path: String, start: usize, lines: usize },
    #[error("startColumn {column} is past the end of line {line}")]
    PastLastColumn { line: usize, column: usize },

    #[error("{0} is not UTF-8 text, so it cannot be edited")]
    NotText(String),
    #[error("oldText is empty; use writeFile to create or replace a file")]
    NothingToFind,
    #[error("oldText was not found in {0}; read the file and copy the text exactly, with its spaces")]
    NoMatch(String),
    #[error("oldText occurs more than once in {path}, at lines {} and {}; add text around it, or set replaceAll", lines.0, lines.1)]
    Ambiguous { path: String, lines: (usize, usize) },

    #[error("cannot run the command: {0}")]
    Shell(#[source] io::Error),
    #[error("the command was killed at its time limit of {limit:?}. Its output: {output}")]
    TimedOut { limit: Duration, output: String },
    #[error("runBash works on at most {files} files and {} MiB in a thread", bytes >> 20)]
    ScratchFull { files: usize, bytes: u64 },
    #[error("the file name {0:?} is not UTF-8")]
    BadName(String),
    #[error("the command ran, but none of its changes to files were stored: {cause}. Its output: {output}")]
    NotStored { cause: Box<Self>, output: String },

    #[error("{0}")]
    Other(String),
}

impl Error {
    /// A failure outside this crate, such as the store's.
    pub fn other(message: impl Into<String>) -> Self {
        Self::Other(message.into())
    }

    pub(crate) fn io(path: &str, source: io::Error) -> Self {
        match source.kind() {
            io::ErrorKind::NotFound => Self::Missing(path.into()),
            io::ErrorKind::IsADirectory => Self::IsFolder(path.into()),
            io::ErrorKind::NotADirectory => Self::NoFolder(path.into()),
            _ => Self::Io { path: path.into(), source },
        }
    }
}

pub(crate) fn parse_path(path: &str) -> Result<FilePath, Error> {
    FilePath::parse(path).map_err(|source| Error::BadPath { path: path.into(), source })
}

/// Does blocking work off the runtime's threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::other(error.to_string()))?
}
