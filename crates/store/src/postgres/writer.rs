//! Group commit: one task sends all the batches that are waiting as one statement, and pays for one fsync.
//!
//! A group has a number, which the database records with its results. If the answer is lost, the group is sent again
//! until one comes. So a caller is never told that nothing was written when something was.

use std::{collections::BTreeSet, time::Duration};

use everthread_core::id::ReplicaId;
use tokio::sync::{mpsc, oneshot};
use tokio_postgres::Row;

use super::{
    failure::{Failure, classify},
    migrate::FORMAT,
    pool::{Link, Pool},
    sql::{integer, params},
    steps::Encoded,
};
use crate::{Batch, Error, Result};

/// Each batch is a subtransaction, and from 64 of those on, every snapshot in the database gets slower.
const MAX_GROUP: usize = 60;
/// A group takes no further batch once it has this many bytes.
const FULL_BYTES: usize = 8 << 20;
/// The database's lock table is small. Threads beyond these are locked as they are written, at the risk of a retry.
const MAX_LOCKS: usize = 256;
/// How long a group is waited for before it is sent again, with a second more for each megabyte.
const LIMIT: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(100);

struct Job {
    batch: Encoded,
    reply: oneshot::Sender<Result<()>>,
}

pub(super) struct Writer {
    jobs: mpsc::UnboundedSender<Job>,
}

impl Writer {
    pub(super) fn start(link: &Link, process: ReplicaId) -> Result<Self> {
        let (jobs, queue) = mpsc::unbounded_channel();
        tokio::spawn(Sender { pool: link.pool(1, LIMIT)?, process, number: 0, queue }.serve());
        Ok(Self { jobs })
    }

    pub(super) async fn commit(&self, batch: Batch) -> Result<()> {
        let gone = || Error::Unavailable("the writer has stopped".into());
        let (reply, result) = oneshot::channel();
        self.jobs.send(Job { batch: Encoded::new(&batch)?, reply }).map_err(|_| gone())?;
        drop(batch);
        result.await.map_err(|_| gone())?
    }
}

struct Sender {
    pool: Pool,
    process: ReplicaId,
    /// Of the last group.
    number: i64,
    queue: mpsc::UnboundedReceiver<Job>,
}

impl Sender {
    async fn serve(mut self) {
        while let Some(group) = self.next_group().await {
            let results = match self.send(&group).await {
                Ok(results) => results,
                // Refused as a whole, as by a deferred constraint. Only the batch that is at fault may fail.
                Err(Error::Refused(_)) if group.len() > 1 => self.send_singly(&group).await,
                Err(error) => vec![Err(error); group.len()],
            };
            for (job, result) in group.into_iter().zip(results) {
                let _ = job.reply.send(result);
            }
        }
    }

    async fn next_group(&mut self) -> Option<Vec<Job>> {
        let first = self.queue.recv().await?;
        let (mut size, mut group) = (first.batch.size(), vec![first]);
        while group.len() < MAX_GROUP
            && size < FULL_BYTES
            && let Ok(job) = self.queue.try_recv()
        {
            size += job.batch.size();
            group.push(job);
        }
        Some(group)
    }

    async fn send_singly(&mut self, group: &[Job]) -> Vec<Result<()>> {
        let mut results = Vec::new();
        for job in group.chunks(1) {
            results.extend(self.send(job).await.unwrap_or_else(|error| vec![Err(error)]));
        }
        results
    }

    /// The result of each batch. An error means that none of them was written.
    async fn send(&mut self, group: &[Job]) -> Result<Vec<Result<()>>> {
        self.number += 1;
        let (process, batches) = (self.process.clone(), || group.iter().map(|job| &job.batch));
        let thread_ids: BTreeSet<_> = batches().flat_map(|batch| &batch.thread_ids).map(String::as_str).collect();
        let params = params![
            integer(FORMAT),
            process.as_str(),
            self.number,
            Vec::from_iter(thread_ids.into_iter().take(MAX_LOCKS)),
            Vec::from_iter(batches().map(|batch| batch.steps.as_str())),
            Vec::from_iter(batches().map(|batch| batch.payload.as_slice())),
        ];
        let megabytes = batches().map(Encoded::size).sum::<usize>() >> 20;
        let pool = self.pool.extended_by(Duration::from_secs(megabytes as u64));

        let mut in_doubt = false;
        // Nobody is left to tell once the store is closed.
        while !(in_doubt && self.queue.is_closed()) {
            match pool.attempt("SELECT everthread.commit_group($1, $2, $3, $4, $5::jsonb[], $6)", &params).await {
                Ok(rows) => return results(&rows),
                Err(Failure::Contended(reason)) => tracing::debug!(reason, "sending a commit again"),
                // An earlier copy that had been written would have been found before anything could be refused.
                Err(Failure::Rejected(error @ Error::Refused(_))) => return Err(error),
                Err(Failure::Rejected(error)) if !in_doubt => return Err(error),
                Err(failure @ Failure::Unsent(_)) if !in_doubt => return Err(self.turn_away(failure.into())),
                // Most likely only this connection was stale, which should cost nobody a failure.
                Err(Failure::Cut(_)) if !in_doubt => in_doubt = true,
                Err(failure) => {
                    in_doubt = true;
                    let error = self.turn_away(failure.into());
                    tracing::debug!(%error, "the outcome of a commit is not known yet");
                    tokio::time::sleep(PAUSE).await;
                }
            }
        }
        Err(Error::Unavailable("the store is closed".into()))
    }

    /// Fails the batches that have not been sent, so that they do not wait out an outage.
    fn turn_away(&mut self, error: Error) -> Error {
        while let Ok(job) = self.queue.try_recv() {
            let _ = job.reply.send(Err(error.clone()));
        }
        error
    }
}

fn results(rows: &[Row]) -> Result<Vec<Result<()>>> {
    let row = rows.first().ok_or_else(|| Error::Corrupt("a commit gave no results".into()))?;
    let result = |failure: Option<&str>| match failure.and_then(|failure| failure.split_at_checked(5)) {
        Some((code, message)) => Err(classify(code, message)),
        None => Ok(()),
    };
    Ok(row.try_get::<_, Vec<Option<&str>>>(0)?.into_iter().map(result).collect())
}
