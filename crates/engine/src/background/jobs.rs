//! Sees a job that this replica holds through to its end.

use std::fmt::Display;

use everthread_core::{job::Job, text::excerpt, time::Micros};
use everthread_store::JobWrite;

use crate::thread::{Replica, retry_until_stored};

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
        Err(error) => JobWrite::replace(job, failed(job, error)),
    };
    store_ending(replica, job, write).await;
    Some(result)
}

/// The job as it is after this error, which is also logged.
pub(super) fn failed(job: &Job, error: &impl Display) -> Job {
    let failed = job.failed(excerpt(&error.to_string(), ERROR_CHARS).into_owned(), Micros::now());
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
