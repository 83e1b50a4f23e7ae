//! Changes to jobs that people ask for. A running server finds them within a second.

use everthread_app::{Config, Webhook};
use everthread_core::{
    id::JobId,
    job::{Delivery, Job, JobStatus, Receiver, Task},
    time::Micros,
    user::Owners,
};
use everthread_store::{Batch, JobWrite, Store};

use crate::error::{Error, Result, retry_on_conflict};

/// Makes a failed job due now, and returns it so.
///
/// A delivery whose webhook is no longer in `config` goes to those that take its type now, since a wrong URL is the
/// usual reason for both.
pub async fn retry_job(store: &dyn Store, config: &Config, id: &JobId) -> Result<Job> {
    retry_on_conflict(|| async {
        let failed = store.jobs().get(id).await?.ok_or(Error::JobNotFound)?;
        if failed.status() != JobStatus::Failed {
            return Err(Error::JobNotFailed(failed.status()));
        }
        let (now, mut tasks) = (Micros::now(), readdressed(&failed.task, &config.webhooks).into_iter());
        let job = Job { task: tasks.next().ok_or(Error::NoReceiver)?, error: None, ..failed.due(now) };
        let further = tasks.map(|task| JobWrite::Insert(Job::new(task, now)));
        // A job's queue is fixed, so the one that may have moved is written anew.
        let jobs = [JobWrite::Remove(failed), JobWrite::Insert(job.clone())].into_iter().chain(further).collect();
        store.commit(Batch { jobs, ..Batch::default() }).await?;
        Ok(job)
    })
    .await
}

fn readdressed(task: &Task, webhooks: &[Webhook]) -> Vec<Task> {
    let is_gone = |receiver: &Receiver| {
        matches!(receiver, Receiver::Webhook { .. }) && webhooks.iter().all(|webhook| webhook.receiver() != *receiver)
    };
    match task {
        Task::Delivery(delivery) if is_gone(&delivery.receiver) => {
            let takers = webhooks.iter().filter(|webhook| webhook.events.contains(&delivery.event.kind));
            let to = |webhook: &Webhook| Delivery { event: delivery.event.clone(), receiver: webhook.receiver() };
            takers.map(|webhook| Task::Delivery(to(webhook).into())).collect()
        }
        _ => vec![task.clone()],
    }
}

/// Makes a schedule tick now. One whose tick is under way stays as it is.
pub async fn bring_forward(store: &dyn Store, id: &JobId) -> Result<()> {
    retry_on_conflict(|| async {
        let job = schedule(store, &Owners::ALL, id).await?;
        if job.holder.is_none() {
            store.commit(JobWrite::replace(&job, job.due(Micros::now())).into()).await?;
        }
        Ok(())
    })
    .await
}

/// Removes a schedule that one of `owners` has added.
pub async fn remove_schedule(store: &dyn Store, owners: &Owners, id: &JobId) -> Result<()> {
    retry_on_conflict(|| async {
        let job = schedule(store, owners, id).await?;
        if job.schedule().is_some_and(|schedule| schedule.maker.is_none()) {
            return Err(Error::DeclaredSchedule);
        }
        Ok(store.commit(JobWrite::Remove(job).into()).await?)
    })
    .await
}

/// Anybody else's schedule is not found, like one that does not exist.
pub(crate) async fn schedule(store: &dyn Store, owners: &Owners, id: &JobId) -> Result<Job> {
    let is_theirs = |job: &Job| job.schedule().is_some_and(|schedule| owners.include(&schedule.user));
    store.jobs().get(id).await?.filter(is_theirs).ok_or(Error::ScheduleNotFound)
}
