//! Turns a batch into statements.

use std::collections::BTreeSet;

use everthread_core::{
    id::{Seq, ThreadId},
    thread::{RowChange, Thread},
};
use rusqlite::{Connection, OptionalExtension, params};

use super::sql::execute;
use crate::{
    Batch, Error, Phase, Result, Write, encode,
    listing::{holder, search_text, tag_line, visibility},
    owners::tenant_column,
    runs::answer_position,
    search::{lists_in, searched_columns},
};

/// Returns whether it erased something that the batch itself does not tell of: an earlier title, or old decisions.
pub(super) fn apply(db: &Connection, batch: &Batch) -> Result<bool> {
    let mut erased = false;
    for write in &batch.writes {
        let (title_words, last_seq) = searched_columns(&write.thread);
        let (pk, earlier_words) = write_head(db, write, last_seq)?;
        if title_words != earlier_words {
            execute(db, "UPDATE threads SET title_words = ? WHERE pk = ?", (title_words, pk))?;
            erased |= !earlier_words.is_empty();
        }
        if let Some(audiences) = write.thread.audiences() {
            write_audiences(db, pk, &write.thread, audiences)?;
        }
        for change in &write.changes {
            write_change(db, pk, &write.thread, change)?;
        }
        lists_in(write).iter().try_for_each(|(seq, list)| super::search::put(db, pk, *seq, list))?;
        if write.thread.deleting {
            unlist(db, pk, &write.thread)?;
        }
    }
    for write in &batch.decisions {
        erased |= super::decisions::write(db, write)?;
    }
    batch.index.iter().try_for_each(|write| super::search::write(db, write))?;
    batch.shared.iter().try_for_each(|write| super::shared::write(db, write))?;
    batch.jobs.iter().try_for_each(|write| super::jobs::write(db, write))?;
    batch.ledger.iter().try_for_each(|write| super::ledger::write(db, write))?;
    batch.memories.iter().try_for_each(|write| super::memories::write(db, write))?;
    Ok(erased)
}

/// Stores the head if the thread is as the write expects it, and returns its row number and its earlier `title_words`.
fn write_head(db: &Connection, Write { base, thread, .. }: &Write, last_seq: Seq) -> Result<(i64, String)> {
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
        encode(thread)?,
        last_seq.0
    ];
    let write = |sql, further| {
        let row = [changing, further].concat();
        db.prepare_cached(sql)?.query_one(&*row, |row| row.try_into()).optional()?.ok_or(Error::Conflict)
    };
    match base {
        None => write(
            "INSERT INTO threads (id, revision, agent, active_at, phase, tags, search, holder, wake_at, head,
                                  last_seq, created_at, owner, parent, tenant)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING RETURNING pk, title_words",
            params![
                thread.created_at.0,
                thread.owner.id.as_str(),
                thread.parent.as_ref().map(|parent| parent.as_str()),
                tenant_column(thread.owner.tenant.as_ref())
            ],
        ),
        Some(base) => write(
            "UPDATE threads SET (revision, agent, active_at, phase, tags, search, holder, wake_at, head, last_seq)
                 = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
             WHERE id = ?1 AND revision = ?12 RETURNING pk, title_words",
            params![base.as_str()],
        ),
    }
}

fn write_audiences(db: &Connection, pk: i64, thread: &Thread, audiences: BTreeSet<String>) -> Result<()> {
    execute(db, "DELETE FROM audiences WHERE thread = ?", [pk])?;
    let since = thread.waiting_since().0;
    audiences.iter().try_for_each(|name| execute(db, "INSERT INTO audiences VALUES (?, ?, ?)", (pk, name, since)))
}

/// Takes the thread out of the listings of runs and of feedback, and out of searches.
fn unlist(db: &Connection, pk: i64, thread: &Thread) -> Result<()> {
    execute(db, "DELETE FROM runs WHERE thread = ?", [pk])?;
    execute(db, "DELETE FROM feedback WHERE thread = ?", [thread.id.as_str()])?;
    execute(db, "DELETE FROM message_words WHERE thread = ?", [pk])
}

/// Both ends are included.
fn remove_entries(db: &Connection, pk: i64, from: Seq, until: Seq) -> Result<()> {
    execute(db, "DELETE FROM entries WHERE thread = ? AND seq BETWEEN ? AND ?", [pk, from.0, until.0])?;
    execute(db, "DELETE FROM message_words WHERE thread = ? AND seq BETWEEN ? AND ?", [pk, from.0, until.0])
}

fn copy(db: &Connection, pk: i64, thread: &Thread, source: &ThreadId) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO items SELECT ?, shelf, key, value FROM items
               WHERE thread = (SELECT pk FROM threads WHERE id = ?) AND shelf = ?";
    RowChange::COPIED_KINDS.iter().try_for_each(|shelf| execute(db, sql, (pk, source.as_str(), shelf)))?;

    // One statement for all the files would have them all in memory at once.
    let mut query =
        db.prepare_cached("SELECT rowid FROM files WHERE thread = (SELECT pk FROM threads WHERE id = ?)")?;
    let files: Vec<i64> = query.query_map([source.as_str()], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let sql = "INSERT OR REPLACE INTO files SELECT ?, path, mime_type, bytes, ? FROM files WHERE rowid = ?";
    files.iter().try_for_each(|file| execute(db, sql, (pk, thread.revision.as_str(), file)))
}

fn write_change(db: &Connection, pk: i64, thread: &Thread, change: &RowChange) -> Result<()> {
    let (id, tenant) = (thread.id.as_str(), tenant_column(thread.owner.tenant.as_ref()));
    match change {
        RowChange::Append(entry) | RowChange::Replace(entry) => {
            let (depth, silent) = visibility(entry);
            // `INSERT OR REPLACE` would move the row to the table's end, and leave a gap in its page.
            execute(
                db,
                "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET depth = ?3, silent = ?4, body = ?5",
                params![pk, entry.seq.0, depth, silent, encode(entry)?],
            )
        }
        RowChange::Remove(seq) => remove_entries(db, pk, *seq, *seq),
        RowChange::Cut(from) => remove_entries(db, pk, *from, Seq::QUEUE),
        RowChange::Copy(source) => copy(db, pk, thread, source),
        RowChange::Decision(record) => super::decisions::put(db, record, false),
        RowChange::CallOutcome(call, status) => {
            let sql = "UPDATE decisions SET outcome = ? WHERE thread = ? AND call = ? AND NOT orphaned";
            execute(db, sql, (encode(status)?, id, call.as_str()))
        }
        RowChange::Feedback(message, feedback) => {
            let (owner, body) = (thread.owner.id.as_str(), encode(&(message, feedback))?);
            let row = (id, message.as_str(), tenant, owner, feedback.at.0, feedback.score, body);
            execute(db, "INSERT OR REPLACE INTO feedback VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        }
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
            execute(db, "UPDATE decisions SET tenant = ? WHERE thread = ? AND NOT orphaned", (tenant, id))?;
            execute(db, "UPDATE feedback SET tenant = ? WHERE thread = ?", (tenant, id))?;
            execute(db, "UPDATE runs SET tenant = ? WHERE thread = ?", (tenant, pk))
        }
        RowChange::Purge => {
            let sql = "UPDATE decisions SET orphaned = TRUE, content = CASE WHEN for_approvers THEN content END
                       WHERE thread = ? AND NOT orphaned";
            execute(db, sql, [id])?;
            execute(db, "DELETE FROM jobs WHERE thread = ?", [id])?;
            execute(db, "DELETE FROM threads WHERE pk = ?", [pk])
        }
    }
}
