//! Turns a batch into statements.

use everthread_core::thread::{RowChange, Thread};
use rusqlite::{Connection, OptionalExtension, params};

use super::sql::execute;
use crate::{
    Batch, Error, Phase, Result, Write, encode,
    listing::{audiences, holder, search_text, tag_line, visibility},
    owners::tenant_column,
    runs::answer_position,
};

pub(super) fn apply(db: &Connection, batch: &Batch) -> Result<()> {
    for write in &batch.writes {
        let pk = write_head(db, write)?;
        if write.thread.has_parked {
            write_audiences(db, pk, &write.thread)?;
        }
        for change in &write.changes {
            write_change(db, pk, &write.thread, change)?;
        }
        if write.thread.deleting {
            execute(db, "DELETE FROM runs WHERE thread = ?", [pk])?;
        }
    }
    batch.shared.iter().try_for_each(|write| super::shared::write(db, write))?;
    batch.jobs.iter().try_for_each(|write| super::jobs::write(db, write))?;
    batch.ledger.iter().try_for_each(|write| super::ledger::write(db, write))?;
    batch.memories.iter().try_for_each(|write| super::memories::write(db, write))
}

/// Stores the head if the thread is as the write expects it, and returns its row number.
fn write_head(db: &Connection, Write { base, thread, .. }: &Write) -> Result<i64> {
    let holder = holder(thread);
    let (agent, wake_at) = (thread.route.as_ref().map(|route| route.agent_id()), thread.wake_at().map(|at| at.0));
    let tags: String = thread.tags.iter().map(|tag| tag_line(tag)).collect();
    let (id, revision, phase) = (thread.id.as_str(), thread.revision.as_str(), Phase::of(thread).name());
    let changing = params![
        id,
        revision,
        agent,
        thread.updated_at.0,
        phase,
        tags,
        search_text(thread),
        holder,
        wake_at,
        encode(thread)?
    ];
    let write = |sql, further| {
        let row = [changing, further].concat();
        db.prepare_cached(sql)?.query_one(&*row, |row| row.get(0)).optional()?.ok_or(Error::Conflict)
    };
    match base {
        None => write(
            "INSERT INTO threads (id, revision, agent, active_at, phase, tags, search, holder, wake_at, head, created_at, owner, parent, tenant)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING RETURNING pk",
            params![
                thread.created_at.0,
                thread.owner.id.as_str(),
                thread.parent.as_ref().map(|parent| parent.as_str()),
                tenant_column(thread.owner.tenant.as_ref())
            ],
        ),
        Some(base) => write(
            "UPDATE threads SET (revision, agent, active_at, phase, tags, search, holder, wake_at, head)
                 = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)
             WHERE id = ?1 AND revision = ?11 RETURNING pk",
            params![base.as_str()],
        ),
    }
}

fn write_audiences(db: &Connection, pk: i64, thread: &Thread) -> Result<()> {
    execute(db, "DELETE FROM audiences WHERE thread = ?", [pk])?;
    let insert =
        |audience| execute(db, "INSERT INTO audiences VALUES (?, ?, ?)", params![pk, audience, thread.updated_at.0]);
    audiences(thread).into_iter().try_for_each(insert)
}

fn write_change(db: &Connection, pk: i64, thread: &Thread, change: &RowChange) -> Result<()> {
    let tenant = tenant_column(thread.owner.tenant.as_ref());
    match change {
        RowChange::Append(entry) | RowChange::Replace(entry) => {
            let (depth, silent) = visibility(entry);
            execute(
                db,
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)",
                params![pk, entry.seq.0, depth, silent, encode(entry)?],
            )
        }
        RowChange::Remove(seq) => execute(db, "DELETE FROM entries WHERE thread = ? AND seq = ?", [pk, seq.0]),
        RowChange::Item { shelf, key, value: Some(value) } => {
            execute(db, "INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?)", params![pk, shelf, key.as_bytes(), value])
        }
        RowChange::Item { shelf, key, value: None } => {
            let sql = "DELETE FROM items WHERE thread = ? AND shelf = ? AND key = ?";
            execute(db, sql, params![pk, shelf, key.as_bytes()])
        }
        RowChange::Run(run) => {
            let sql = "INSERT INTO runs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
                       ON CONFLICT (id) DO UPDATE SET (route, status, answer, body) = (?5, ?6, ?7, ?8)";
            let (id, owner, route) = (run.id.as_str(), thread.owner.id.as_str(), run.route.as_str());
            let (status, answer) = (run.status.name(), answer_position(run));
            execute(db, sql, params![id, pk, owner, run.created_at.0, route, status, answer, encode(run)?, tenant])
        }
        RowChange::File(path, Some(file)) => {
            let row = params![pk, path.as_str(), file.mime_type, &*file.bytes, thread.revision.as_str()];
            execute(db, "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)", row)
        }
        RowChange::File(path, None) => {
            execute(db, "DELETE FROM files WHERE thread = ? AND path = ?", params![pk, path.as_str()])
        }
        RowChange::Tenant => {
            execute(db, "UPDATE threads SET tenant = ? WHERE pk = ?", (tenant, pk))?;
            execute(db, "UPDATE runs SET tenant = ? WHERE thread = ?", (tenant, pk))
        }
        RowChange::Purge => {
            execute(db, "DELETE FROM jobs WHERE thread = ?", [thread.id.as_str()])?;
            execute(db, "DELETE FROM threads WHERE pk = ?", [pk])
        }
    }
}
