//! Group commit: one thread writes all the batches that are waiting, and pays for one fsync.

use std::{
    iter,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use rusqlite::Connection;
use tokio::sync::oneshot;

use super::{apply::apply, scrub::Scrub, sql::execute};
use crate::{Batch, Error, Result};

/// Bounds how long the first batch of a group waits for the last.
const MAX_GROUP: usize = 256;

type Commit = (Batch, oneshot::Sender<Result<()>>);

pub(super) struct Writer {
    // The queue closes first, which ends the thread.
    commits: mpsc::Sender<Commit>,
    _thread: Joined,
}

impl Writer {
    pub(super) fn start(connection: Connection) -> Result<Self> {
        let (commits, queue) = mpsc::channel();
        let thread = thread::Builder::new().name("sqlite-writer".into()).spawn(move || serve(&connection, &queue));
        Ok(Self { commits, _thread: Joined(Some(thread.map_err(|error| Error::Unavailable(error.to_string()))?)) })
    }

    pub(super) async fn commit(&self, batch: Batch) -> Result<()> {
        let gone = || Error::Unavailable("the writer has stopped".into());
        let (reply, result) = oneshot::channel();
        self.commits.send((batch, reply)).map_err(|_| gone())?;
        result.await.map_err(|_| gone())?
    }
}

struct Joined(Option<thread::JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        self.0.take().map(thread::JoinHandle::join);
    }
}

fn serve(db: &Connection, queue: &mpsc::Receiver<Commit>) {
    let mut scrub = Scrub::new();
    loop {
        let patience = scrub.due_at().map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
        match queue.recv_timeout(patience) {
            Ok(first) => answer(db, iter::once(first).chain(queue.try_iter()).take(MAX_GROUP), &mut scrub),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => return,
        }
        scrub.advance(db);
    }
}

fn answer(db: &Connection, group: impl Iterator<Item = Commit>, scrub: &mut Scrub) {
    let (batches, replies): (Vec<_>, Vec<_>) = group.unzip();
    let results = commit_group(db, &batches, scrub).unwrap_or_else(|error| {
        tracing::error!(%error, "a write failed");
        // SQLite has often rolled back by itself, and then says so.
        let _ = run(db, "ROLLBACK");
        vec![Err(error); batches.len()]
    });
    for (reply, result) in replies.into_iter().zip(results) {
        let _ = reply.send(result);
    }
}

/// A savepoint per batch lets one fail without the others.
fn commit_group(db: &Connection, batches: &[Batch], scrub: &mut Scrub) -> Result<Vec<Result<()>>> {
    run(db, "BEGIN IMMEDIATE")?;
    let mut results = Vec::with_capacity(batches.len());
    for batch in batches {
        run(db, "SAVEPOINT batch")?;
        match apply(db, batch) {
            Ok(erased) => {
                scrub.note(batch, erased);
                results.push(Ok(()));
            }
            // A full disk or an I/O error has ended the whole transaction.
            Err(error) if db.is_autocommit() => return Err(error),
            Err(error) => {
                run(db, "ROLLBACK TO batch")?;
                results.push(Err(error));
            }
        }
        run(db, "RELEASE batch")?;
    }
    run(db, "COMMIT")?;
    Ok(results)
}

fn run(db: &Connection, sql: &str) -> Result<()> {
    execute(db, sql, [])
}
