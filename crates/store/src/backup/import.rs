//! From a backup to a store.

use std::{collections::BTreeSet, mem};

use everthread_core::{
    file::{File, FilePath},
    thread::RowChange,
};
use tokio::io::AsyncRead;

use super::{
    BackupError,
    format::{Counts, Line, Vector},
    lines::LineReader,
};
use crate::{
    Batch, DecisionWrite, Embedding, Error, Expects, JobWrite, LedgerWrite, MemoryWrite, SharedKey, SharedWrite, Store,
    Write, upgrade,
};

/// A batch is written once it stands for this much of the backup.
const BATCH_BYTES: usize = 512 * 1024;

/// Far more, and far longer, than the names that any release has.
const MAX_SHELVES: usize = 256;
const MAX_SHELF_BYTES: usize = 64;

/// A backup whose header this release understands.
pub struct Source<R>(LineReader<R>);

impl<R: AsyncRead + Unpin> Source<R> {
    pub async fn open(input: R) -> Result<Self, BackupError> {
        LineReader::start(input).await.map(Self)
    }

    /// Loads all of the backup into an empty store, or none of it. Older threads are then upgraded as in a migration.
    pub async fn import(self, store: &dyn Store) -> Result<Counts, BackupError> {
        let (Self(mut lines), mut batches) = (self, Batches::default());
        let mut restore = store.backups().restore().await?;
        let (mut first, mut bytes) = (lines.number + 1, 0);
        loop {
            let end = batches.add(lines.next().await?).map_err(|reason| lines.damaged(reason))?;
            bytes += lines.length();
            if end.is_some() || bytes >= BATCH_BYTES {
                restore.write(batches.take()).await.map_err(|error| rejected(error, first, lines.number))?;
                (first, bytes) = (lines.number + 1, 0);
            }
            if let Some(counts) = end {
                if lines.version == 1 {
                    restore.write(Batch { shared: vec![upgrade::start()?], ..Batch::default() }).await?;
                }
                restore.commit().await?;
                store.finish_upgrade().await?;
                return Ok(counts);
            }
        }
    }
}

fn rejected(error: Error, first: u64, last: u64) -> BackupError {
    match error {
        Error::Conflict => {
            BackupError::Rejected { first, last, reason: "they repeat a thread, a job or a memory".into() }
        }
        Error::Refused(reason) => BackupError::Rejected { first, last, reason },
        other => other.into(),
    }
}

/// Gathers lines into batches. A long thread is spread over several.
#[derive(Default)]
struct Batches {
    batch: Batch,
    shelves: BTreeSet<&'static str>,
}

impl Batches {
    /// Returns the backup's counts once `line` is its last.
    fn add(&mut self, line: Line) -> Result<Option<Counts>, String> {
        match line {
            Line::Thread(thread) => self.batch.writes.push(Write { base: None, thread: *thread, changes: Vec::new() }),
            Line::Entry(entry) => self.change(RowChange::Append(entry.into()))?,
            Line::Run(run) => self.change(RowChange::Run(run))?,
            Line::Item { shelf, key, value } => {
                let shelf = self.shelf(shelf)?;
                self.change(RowChange::Item { shelf, key, value: Some(value.get().into()) })?;
            }
            Line::File { path, mime_type, data } => {
                let path = FilePath::parse(&path).map_err(|error| error.to_string())?;
                self.change(RowChange::File(path, Some(File { mime_type, bytes: data.0 })))?;
            }
            Line::Decision(record) => self.change(RowChange::Decision(record))?,
            Line::Feedback { message, record } => self.change(RowChange::Feedback(message, record))?,
            Line::OrphanedDecision(record) => self.batch.decisions.push(DecisionWrite::Restore(record)),
            Line::Job(job) => self.batch.jobs.push(JobWrite::Insert(*job)),
            Line::Charge(charge) => self.batch.ledger.push(LedgerWrite::Charge(*charge)),
            Line::Shared { shelf, scope, name, expires_at, value } => {
                let key = SharedKey { shelf: self.shelf(shelf)?, scope, name };
                self.batch.shared.push(SharedWrite {
                    key,
                    value: Some(value.get().into()),
                    expires_at,
                    expects: Expects::Anything,
                });
            }
            Line::Memory { record, embedding } => {
                let embed = embedding.map(|Vector { model, data }| MemoryWrite::Embed {
                    id: record.id.clone(),
                    of: record.updated_at,
                    embedding: Embedding::from_bytes(model, &data.0),
                });
                self.batch.memories.push(MemoryWrite::Insert(*record));
                self.batch.memories.extend(embed);
            }
            Line::End { counts, .. } => return Ok(Some(counts)),
        }
        Ok(None)
    }

    /// The next batch begins with the latest thread, of which more may follow.
    fn take(&mut self) -> Batch {
        let continued = self.batch.writes.last().map(|Write { thread, .. }| Write {
            base: Some(thread.revision.clone()),
            thread: thread.clone(),
            changes: Vec::new(),
        });
        mem::replace(&mut self.batch, Batch { writes: Vec::from_iter(continued), ..Batch::default() })
    }

    fn change(&mut self, change: RowChange) -> Result<(), String> {
        self.batch.writes.last_mut().ok_or("no `thread` line comes before it")?.changes.push(change);
        Ok(())
    }

    /// Everywhere else a shelf's name is a constant, so each one that is read here is kept for good, once.
    fn shelf(&mut self, name: String) -> Result<&'static str, String> {
        if let Some(known) = self.shelves.get(name.as_str()) {
            return Ok(known);
        }
        if self.shelves.len() == MAX_SHELVES || name.len() > MAX_SHELF_BYTES {
            return Err("`shelf` is not the name of a shelf".into());
        }
        let name = &*name.leak();
        self.shelves.insert(name);
        Ok(name)
    }
}
