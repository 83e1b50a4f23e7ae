//! Turns a batch into statements.

use everthread_core::Change;
use rusqlite::{Connection, OptionalExtension, params};

use super::sql::execute;
use crate::{Batch, Error, Result, Write, encode};

pub(super) fn apply(db: &Connection, batch: &Batch) -> Result<()> {
    for write in &batch.writes {
        let pk = write_head(db, write)?;
        for change in &write.changes {
            write_change(db, pk, change)?;
        }
    }
    batch.shared.iter().try_for_each(|write| super::shared::write(db, write))?;
    batch.memories.iter().try_for_each(|write| super::memories::write(db, write))
}

/// Stores the head if the thread is as the write expects it, and returns its row number.
fn write_head(db: &Connection, Write { base, thread, .. }: &Write) -> Result<i64> {
    let holder = thread.run().map(|run| run.lease.as_ref().map_or("", |lease| lease.replica.as_str()));
    let (id, revision, head) = (thread.id.as_str(), thread.revision.as_str(), encode(thread)?);
    let wake_at = thread.wake_at().map(|at| at.0);
    let written = match base {
        None => db
            .prepare_cached(
                "INSERT INTO threads (id, revision, holder, head, wake_at, created_at) VALUES (?, ?, ?, ?, ?, ?)
                 ON CONFLICT (id) DO NOTHING RETURNING pk",
            )?
            .query_one(params![id, revision, holder, head, wake_at, thread.created_at.0], |row| row.get(0)),
        Some(base) => db
            .prepare_cached(
                "UPDATE threads SET revision = ?2, holder = ?3, head = ?4, wake_at = ?5
                 WHERE id = ?1 AND revision = ?6 RETURNING pk",
            )?
            .query_one(params![id, revision, holder, head, wake_at, base.as_str()], |row| row.get(0)),
    };
    written.optional()?.ok_or(Error::Conflict)
}

fn write_change(db: &Connection, pk: i64, change: &Change) -> Result<()> {
    match change {
        Change::Append(entry) => {
            execute(db, "INSERT INTO entries VALUES (?, ?, ?)", params![pk, entry.seq.0, encode(entry)?])
        }
        Change::Item { shelf, key, value: Some(value) } => {
            execute(db, "INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?)", params![pk, shelf, key.as_bytes(), value])
        }
        Change::Item { shelf, key, value: None } => {
            let sql = "DELETE FROM items WHERE thread = ? AND shelf = ? AND key = ?";
            execute(db, sql, params![pk, shelf, key.as_bytes()])
        }
        Change::File(path, Some(file)) => {
            let row = params![pk, path.as_str(), file.mime_type, &*file.bytes];
            execute(db, "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", row)
        }
        Change::File(path, None) => {
            execute(db, "DELETE FROM files WHERE thread = ? AND path = ?", params![pk, path.as_str()])
        }
        Change::Purge => execute(db, "DELETE FROM threads WHERE pk = ?", [pk]),
    }
}
