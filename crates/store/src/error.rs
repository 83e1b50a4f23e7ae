//! What can go wrong in a store.

use std::path::PathBuf;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Nothing was written. Read again, and decide again.
    #[error("the thread changed in the meantime")]
    Conflict,
    /// Nothing was written, and a later try may succeed.
    #[error("the store is unavailable: {0}")]
    Unavailable(String),
    /// Nothing was written, and no later try will succeed.
    #[error("the store cannot hold this: {0}")]
    Refused(String),
    #[error("a stored record cannot be read: {0}")]
    Corrupt(String),
    #[error("cannot open {}: {reason}", path.display())]
    Open { path: PathBuf, reason: String },
    #[error("cannot use {database}: {reason}")]
    Connect { database: String, reason: String },
    #[error("another server is using {}; stop it, or give this one its own `[store] url`", .0.display())]
    InUse(PathBuf),
    #[error("a server is using the store; stop it before an import")]
    Served,
    #[error("the store is not empty; an import needs a new one, which `[store] url` can name")]
    NotEmpty,
    #[error(
        "a server of an older release is using the store, in format {found}; \
         run this command with that release, or upgrade the server first"
    )]
    ServedByOlder { found: usize },
    #[error("the data is in format {found}, and this release knows formats up to {known}; run a newer Everthread")]
    TooNew { found: usize, known: usize },
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Corrupt(error.to_string())
    }
}
