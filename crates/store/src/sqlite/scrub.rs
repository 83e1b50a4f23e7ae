//! Takes what was deleted out of the files, and gives its space back to the system.
//!
//! SQLite overwrites deleted rows with zeros as it deletes them, but it does so in its log, which also still holds
//! their earlier copies. They are gone once the log has been folded into the file and emptied.

use std::time::{Duration, Instant};

use everthread_core::thread::RowChange;
use rusqlite::Connection;

use super::open::BUSY_TIMEOUT;
use crate::{Batch, JobWrite, LedgerWrite, Result};

/// Deletions that follow each other within this time share a scrub.
const DELAY: Duration = Duration::from_secs(1);
/// How many free pages are given back at a time, so that commits get their turn in between.
const PAGES: u32 = 2048;
/// How long commits may be held up by readers of the log.
const READERS_PATIENCE: Duration = Duration::from_millis(50);
/// The value of `auto_vacuum` with which a file can shrink.
const INCREMENTAL: u8 = 2;

/// When the writer is next to scrub.
pub(super) struct Scrub(Option<Instant>);

impl Scrub {
    /// The process before this one may have died before its scrub.
    pub(super) fn new() -> Self {
        Self(Some(Instant::now() + DELAY))
    }

    pub(super) fn due_at(&self) -> Option<Instant> {
        self.0
    }

    /// `erased` is what applying the batch returned.
    pub(super) fn note(&mut self, batch: &Batch, erased: bool) {
        if erased || erases(batch) {
            self.0.get_or_insert_with(|| Instant::now() + DELAY);
        }
    }

    /// Does the next part of a scrub that is due.
    pub(super) fn advance(&mut self, db: &Connection) {
        let now = Instant::now();
        if self.0.is_some_and(|due_at| due_at <= now) {
            self.0 = step(db)
                .inspect_err(|error| tracing::debug!(%error, "cannot scrub"))
                .unwrap_or(Some(DELAY))
                .map(|pause| now + pause);
        }
    }
}

/// Returns how long to wait before the next step, unless this was the last.
fn step(db: &Connection) -> Result<Option<Duration>> {
    let free_pages = || db.pragma_query_value(None, "freelist_count", |row| row.get::<_, u32>(0));
    let before = free_pages()?;
    if before > 0 {
        db.pragma(None, "incremental_vacuum", PAGES, |_| Ok(()))?;
        if (1..before).contains(&free_pages()?) {
            return Ok(Some(Duration::ZERO));
        }
    }
    Ok((!empty_log(db)?).then_some(DELAY))
}

/// False if a reader, such as an export, still needs the log.
fn empty_log(db: &Connection) -> Result<bool> {
    db.busy_timeout(READERS_PATIENCE)?;
    let was_busy = db.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
    db.busy_timeout(BUSY_TIMEOUT)?;
    Ok(!was_busy?)
}

/// Whether the batch deletes or overwrites anything that a user has said or stored.
fn erases(batch: &Batch) -> bool {
    let is_erasure = |change: &RowChange| match change {
        RowChange::Append(_)
        | RowChange::Copy(_)
        | RowChange::Decision(_)
        | RowChange::CallOutcome(..)
        | RowChange::Run(_)
        | RowChange::Tenant => false,
        RowChange::Item { value, .. } => value.is_none(),
        RowChange::Replace(_)
        | RowChange::Remove(_)
        | RowChange::Cut(_)
        | RowChange::Feedback(..)
        | RowChange::File(..)
        | RowChange::Purge => true,
    };

    !batch.memories.is_empty()
        || batch.jobs.iter().any(|write| matches!(write, JobWrite::Remove(_)))
        || batch.ledger.iter().any(|write| matches!(write, LedgerWrite::Forget(_)))
        || batch.writes.iter().flat_map(|write| &write.changes).any(is_erasure)
}

/// Rebuilds a file from format 1, which cannot shrink and still holds what was deleted from it.
///
/// That takes as much free disk again as the file has data. Without it the file stays as it is, until the next start.
pub(super) fn rebuild_if_unscrubbed(db: &Connection) -> Result<()> {
    if db.pragma_query_value(None, "auto_vacuum", |row| row.get::<_, u8>(0))? != INCREMENTAL {
        tracing::info!("rebuilding the database file, so that it can shrink");
        db.pragma_update(None, "temp_store", "FILE")?;
        if let Err(error) = db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM") {
            tracing::warn!(%error, "cannot rebuild the database file; it keeps its size, and what was deleted before");
        }
        db.pragma_update(None, "temp_store", "MEMORY")?;
    }
    Ok(())
}
