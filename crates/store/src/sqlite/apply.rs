//! Turns a batch into statements.

use everthread_core::Change;
use rusqlite::{Connection, OptionalExtension, Params, params};

use crate::{Batch, Error, Result, Write, encode};

pub(super) fn apply(db: &Connection, batch: &Batch) -> Result<()> {
    for write in &batch.writes {
        let pk = write_head(db, write)?;
        for change in &write.changes {
            write_change(db, pk, change)?;
        }
    }
    Ok(())
}

/// Stores the head if the thread is as the write expects it, and returns its row number.
fn write_head(db: &Connection, Write { base, thread, .. }: &Write) -> Result<i64> {
    let holder = thread.run().map(|run| run.lease.as_ref().map_or("", |lease| lease.replica.as_str()));
    let (id, revision, head) = (thread.id.as_str(), thread.revision.as_str(), encode(thread)?);
    let written = match base {
        None => db
            .prepare_cached(
                "INSERT INTO threads (id, revision, holder, head, created_at) VALUES (?, ?, ?, ?, ?)
                 ON CONFLICT (id) DO NOTHING RETURNING pk",
            )?
            .query_one(params![id, revision, holder, head, thread.created_at.0], |row| row.get(0)),
        Some(base) => db
            .prepare_cached(
                "UPDATE threads SET revision = ?2, holder = ?3, head = ?4 WHERE id = ?1 AND revision = ?5 RETURNING pk",
            )?
            .query_one(params![id, revision, holder, head, base.as_str()], |row| row.get(0)),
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
        Change::Purge => execute(db, "DELETE FROM threads WHERE pk = ?", [pk]),
    }
}

fn execute(db: &Connection, sql: &str, params: impl Params) -> Result<()> {
    db.prepare_cached(sql)?.execute(params)?;
    Ok(())
}
