//! The part of the move from format 1 that SQL cannot do: giving the runs in each thread's history their records.
//!
//! Threads are rewritten by ordinary commits, which also renew their derived columns. Each commit moves a stored
//! cursor, and is a conflict unless it finds the cursor where it was read. So the work can be cut off at any moment,
//! several replicas can be at it together, and one that lags cannot touch a thread that is being served already.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use everthread_core::{
    history::History,
    id::Seq,
    thread::{Shared, Thread, ThreadChange},
};
use serde::{Deserialize, Serialize};

use crate::{Batch, Error, Expects, Result, SharedKey, SharedWrite, Store, Write, decode, encode};

const MAX_THREADS: usize = 200;
/// A batch takes no further thread once it changes this many rows.
const FULL_ROWS: usize = 2000;
const REPORT_EVERY: Duration = Duration::from_secs(2);

/// Stored for as long as threads are left. Migration 2 writes the first one, as does the import of an older backup.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Cursor {
    /// Where [`Threads::walk`](crate::Threads::walk) goes on.
    after: String,
    done: usize,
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
            let (writes, next) = self.next_writes(&cursor).await?;
            let value = next.as_ref().map(encode).transpose()?;
            let advance =
                SharedWrite { key: key.clone(), value, expires_at: None, expects: Expects::Value(stored.clone()) };
            match self.commit(Batch { writes, shared: vec![advance], ..Batch::default() }).await {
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
    async fn next_writes(&self, cursor: &Cursor) -> Result<(Vec<Write>, Option<Cursor>)> {
        let (mut writes, mut rows, mut next) = (Vec::new(), 0, None);
        let heads = self.threads().walk(&cursor.after, MAX_THREADS).await?;
        for ((id, head), done) in heads.into_iter().zip(cursor.done + 1..) {
            match async { self.upgraded(head?).await }.await {
                Ok(write) => {
                    rows += write.changes.len();
                    writes.push(write);
                }
                Err(error @ Error::Corrupt(_)) => tracing::warn!(thread = id, %error, "not upgrading a damaged thread"),
                Err(error) => return Err(error),
            }
            next = Some(Cursor { after: id, done });
            if rows >= FULL_ROWS {
                break;
            }
        }
        Ok((writes, next))
    }

    async fn upgraded(&self, thread: Thread) -> Result<Write> {
        let entries = self.threads().entries(&thread, Seq::default(), thread.last_seq).await?;
        let history: History = entries.into_iter().map(Arc::new).collect();
        Ok(Write::from(&ThreadChange::upgrade_from_format_1(thread, &history)))
    }
}
