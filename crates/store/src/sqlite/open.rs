//! Opens the database file and keeps a second server away from it.

use std::{
    fmt::Display,
    fs::{self, File, OpenOptions, TryLockError},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    time::Duration,
};

use rusqlite::{Connection, OpenFlags};

use super::{migrate::migrate, scrub::rebuild_if_unscrubbed};
use crate::{Error, Result};

/// How long to wait for a command such as a backup that has the file for a moment.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

/// Whether a commit survives a power cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Durability {
    Full,
    None,
}

/// The system drops the lock with the process, however that ends.
pub(super) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that is being started shares the file until it has replaced itself.
        let _ = self.0.unlock();
    }
}

pub(super) fn lock(path: &Path) -> Result<Lock> {
    // Every name of one file must lead to one lock.
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let file = create(&real.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(Lock(file)),
        Err(TryLockError::WouldBlock) => Err(Error::InUse(path.to_owned())),
        Err(TryLockError::Error(error)) => Err(cannot_open(path, error)),
    }
}

/// Without the `held` lock, the file is migrated only if no server has it.
pub(super) fn for_writing(path: &Path, held: Option<&Lock>, durability: Durability) -> Result<Connection> {
    // Closing any handle to a file drops the locks that SQLite holds on it, so an existing one is left alone.
    if !path.exists() {
        create(path)?;
    }
    let open = || {
        let mut connection = connect(path)?;
        connection.pragma_update(None, "synchronous", if durability == Durability::Full { "FULL" } else { "OFF" })?;
        if connection.pragma_query_value(None, "page_count", |row| row.get::<_, u32>(0))? == 0 {
            connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
        }
        connection.execute_batch(
            "PRAGMA secure_delete = ON;
             PRAGMA journal_mode = WAL;
             PRAGMA fullfsync = ON;
             PRAGMA foreign_keys = ON;
             PRAGMA temp_store = MEMORY;
             PRAGMA journal_size_limit = 16777216;",
        )?;
        migrate(&mut connection, |found| match held.is_none().then(|| lock(path)).transpose() {
            Err(Error::InUse(_)) => Err(Error::ServedByOlder { found }),
            taken => taken,
        })?;
        if held.is_some() {
            rebuild_if_unscrubbed(&connection)?;
        }
        Ok(connection)
    };
    open().map_err(|error| match error {
        Error::Unavailable(reason) | Error::Corrupt(reason) | Error::Refused(reason) => cannot_open(path, reason),
        other => other,
    })
}

pub(super) fn for_reading(path: &Path) -> Result<Connection> {
    let connection = connect(path)?;
    // The log is opened by the first read.
    connection.execute_batch("PRAGMA query_only = ON; PRAGMA user_version")?;
    Ok(connection)
}

fn connect(path: &Path) -> Result<Connection> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

/// Opens a file, making it and its folder if need be. It holds conversations, so only its owner may read it.
fn create(path: &Path) -> Result<File> {
    let open = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        OpenOptions::new().append(true).create(true).mode(0o600).open(path)
    };
    open().map_err(|error| cannot_open(path, error))
}

fn cannot_open(path: &Path, reason: impl Display) -> Error {
    Error::Open { path: path.to_owned(), reason: reason.to_string() }
}
