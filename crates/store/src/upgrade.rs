//! The part of the move from format 1 that SQL cannot do: run records, each head's counts, the ledger, the text index.
//!
//! Threads are rewritten by ordinary commits, which also renew their derived columns. Each commit moves a stored
//! cursor, and is a conflict unless it finds the cursor where it was read. So the work can be cut off at any moment,
//! several replicas can be at it together, and one that lags cannot touch a thread that is being served already.

use std::time::{Duration, Instant};

use everthread_core::{
    id::Seq,
    job::{Job, Task},
    ledger::Charge,
    thread::{Shared, Thread, Upgrade},
};
use serde::{Deserialize, Serialize};

use crate::{
    Batch, Error, Expects, JobWrite, LedgerWrite, MemoryWrite, Result, SharedKey, SharedWrite, Store, Write, decode,
    encode,
};

/// How many threads or memories one batch takes.
const MAX_RECORDS: usize = 200;
/// A batch takes no further thread once it changes this many rows.
const FULL_ROWS: usize = 2000;
/// How much of a history is in memory at a time.
const PAGE_BYTES: usize = 1 << 20;
const REPORT_EVERY: Duration = Duration::from_secs(2);

/// Stored for as long as anything is left. Migration 2 writes the first one, as does the import of an older backup.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Cursor {
    /// Where [`Threads::walk`](crate::Threads::walk) goes on.
    after: String,
    done: usize,
    /// Where [`Memories::walk`](crate::Memories::walk) goes on, once no thread is left.
    after_memory: String,
}

impl Shared for Cursor {
    const KIND: &'static str = "upgrade";
}

/// The write that marks all threads as being in format 1.
pub(crate) fn start() -> Result<SharedWrite> {
    SharedWrite::put("", "", &Cursor::default())
}

impl dyn Store + '_ {
    /// Returns once all threads are in this release's format. Nothing else may use a store that was opened until then.
    pub async fn finish_upgrade(&self) -> Result<()> {
        let key = SharedKey::new::<Cursor>("", "");
        let Some(mut stored) = self.shared().raw_get(&key).await? else { return Ok(()) };
        let (total, mut reported) = (self.threads().count().await?, None::<Instant>);
        loop {
            let cursor: Cursor = decode(&stored)?;
            if reported.is_none_or(|at| at.elapsed() >= REPORT_EVERY) {
                tracing::info!(done = cursor.done, total, "upgrading threads to format 2");
                reported = Some(Instant::now());
            }
            let (batch, next) = match self.next_threads(&cursor).await? {
                (_, None) => self.next_memories(&cursor).await?,
                threads => threads,
            };
            let value = next.as_ref().map(encode).transpose()?;
            let advance =
                SharedWrite { key: key.clone(), value, expires_at: None, expects: Expects::Value(stored.clone()) };
            match self.commit(Batch { shared: vec![advance], ..batch }).await {
                Ok(()) | Err(Error::Conflict) => {}
                Err(error) => return Err(error),
            }
            match self.shared().raw_get(&key).await? {
                Some(moved) if moved != stored => stored = moved,
                // No other replica was ahead, so trying again would only repeat the conflict.
                Some(_) => {
                    let reason = format!("a thread after {:?} has a head that does not match its row", cursor.after);
                    return Err(Error::Corrupt(reason));
                }
                None => break,
            }
        }
        tracing::info!(total, "all threads are upgraded to format 2");
        Ok(())
    }

    /// One batch of the threads that follow `cursor`, and the cursor after them. That is `None` if none were left.
    async fn next_threads(&self, cursor: &Cursor) -> Result<(Batch, Option<Cursor>)> {
        let (mut batch, mut rows, mut next) = (Batch::default(), 0, None);
        let heads = self.threads().walk(&cursor.after, MAX_RECORDS).await?;
        for ((id, head), done) in heads.into_iter().zip(cursor.done + 1..) {
            match async { self.upgraded(head?).await }.await {
                Ok((write, charges)) => {
                    rows += write.changes.len() + charges.len();
                    batch.ledger.extend(charges.into_iter().map(LedgerWrite::Charge));
                    // Format 1 left a deletion half done if its client hung up.
                    let Thread { id, deleting, updated_at, .. } = &write.thread;
                    batch
                        .jobs
                        .extend(deleting.then(|| JobWrite::Insert(Job::new(Task::Deletion(id.clone()), *updated_at))));
                    batch.writes.push(write);
                }
                Err(error @ Error::Corrupt(_)) => tracing::warn!(thread = id, %error, "not upgrading a damaged thread"),
                Err(error) => return Err(error),
            }
            next = Some(Cursor { after: id, done, ..Cursor::default() });
            if rows >= FULL_ROWS {
                break;
            }
        }
        Ok((batch, next))
    }

    /// Like [`Self::next_threads`], for the memories.
    async fn next_memories(&self, cursor: &Cursor) -> Result<(Batch, Option<Cursor>)> {
        let (mut batch, mut next) = (Batch::default(), None);
        for (id, memory) in self.memories().walk(&cursor.after_memory, MAX_RECORDS).await? {
            let memory =
                memory.inspect_err(|error| tracing::warn!(memory = id, %error, "not indexing a damaged memory"));
            batch.memories.extend(memory.ok().map(MemoryWrite::Index));
            next = Some(Cursor { after: cursor.after.clone(), done: cursor.done, after_memory: id });
        }
        Ok((batch, next))
    }

    async fn upgraded(&self, thread: Thread) -> Result<(Write, Vec<Charge>)> {
        let (mut upgrade, mut after) = (Upgrade::of(thread.clone()), Seq::default());
        let end = if thread.queue.queued == 0 { thread.last_seq } else { Seq::MAX };
        while after < end {
            let page = self.threads().page_of_entries(&thread, after, end, PAGE_BYTES).await?;
            page.iter().for_each(|entry| upgrade.take(entry));
            after = page.last().map_or(end, |last| last.seq);
        }
        let (change, charges) = upgrade.finish();
        Ok((Write::from(&change), charges))
    }
}
