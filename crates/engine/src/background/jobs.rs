//! Stores what becomes of jobs: the end of one that this replica holds, or a change to all of an account's.

use std::fmt::Display;

use everthread_core::{
    job::Job,
    text::excerpt,
    time::Micros,
    user::{Account, Owners},
};
use everthread_store::{JobFilter, JobWrite, Store};
use futures_util::future::join_all;

use crate::{
    error::{Result, retry_on_conflict},
    thread::{Replica, retry_until_stored},
};

/// How many jobs are rewritten at once.
const PAGE: usize = 64;

/// How much of an error is stored with its job.
const ERROR_CHARS: usize = 1_000;

/// Does the job's work, and then removes the job, or puts it off if the work has failed. `None` if the replica stops
/// first, which leaves the job for another.
pub(super) async fn see_through<T, E: Display>(
    replica: &Replica,
    job: &Job,
    work: impl Future<Output = Result<T, E>>,
) -> Option<Result<T, E>> {
    let result = replica.drained.run_until_cancelled(work).await?;
    let write = match &result {
        Ok(_) => JobWrite::Remove(job.clone()),
        Err(error) => JobWrite::replace(job, failed(job, error, replica.now())),
    };
    store_ending(replica, job, write).await;
    Some(result)
}

/// The job as it is after this error, which is also logged.
pub(super) fn failed(job: &Job, error: &impl Display, now: Micros) -> Job {
    let failed = job.failed(excerpt(&error.to_string(), ERROR_CHARS).into_owned(), now);
    if failed.given_up {
        tracing::error!(%error, job = %job.id, attempts = job.attempts, "giving up on a job");
    } else {
        tracing::warn!(%error, job = %job.id, attempts = job.attempts, "a job failed");
    }
    failed
}

pub(super) async fn store_ending(replica: &Replica, job: &Job, write: JobWrite) {
    let written = retry_until_stored(|| async {
        match replica.commit(write.clone().into()).await {
            // The job has gone with its thread or its owner, or to another replica.
            Err(error) if error.is_conflict() => Ok(()),
            other => Ok(other?),
        }
    });
    if let Some(Err(error)) = replica.drained.run_until_cancelled(written).await {
        tracing::error!(%error, job = %job.id, "cannot store how a job ended");
    }
}

/// Stores the write that `rewrite` gives for each of an account's jobs, and returns for how many it gave one.
pub(crate) async fn rewrite_jobs(
    store: &dyn Store,
    account: &Account,
    rewrite: impl Fn(Job) -> Option<JobWrite>,
) -> Result<usize> {
    let (owners, rewrite) = (Owners::from(account.clone()), &rewrite);
    let (mut filter, mut rewritten) = (JobFilter { limit: PAGE, ..JobFilter::default() }, 0);
    loop {
        let page = store.jobs().list(&owners, &filter).await?;
        let Some(last) = page.last() else { return Ok(rewritten) };
        filter.after = Some(last.id.clone());
        // One commit each, since a job changes with every attempt.
        let writes = page.iter().map(|found| {
            retry_on_conflict(move || async move {
                let Some(write) = store.jobs().get(&found.id).await?.and_then(rewrite) else { return Ok(0) };
                Ok(store.commit(write.into()).await.map(|()| 1)?)
            })
        });
        rewritten += join_all(Vec::from_iter(writes)).await.into_iter().sum::<Result<usize>>()?;
    }
}
