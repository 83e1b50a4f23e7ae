//! Claims the jobs that are due, and hands each to the handler of its task.
//!
//! A replica works on only so many jobs of one queue at a time, and reads no more than it has room for. So a job that
//! waits costs no memory, and a queue that is stuck holds up no other.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use everthread_core::{
    job::{Job, Task},
    time::Micros,
};
use everthread_store::JobWrite;
use everthread_telemetry::{METRICS, Origin};
use futures_util::future::join_all;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use super::{
    cancellation::cancel_children,
    declared::{store_declared_schedules, take_over_declared_schedules},
    deletion::finish_deletion,
    delivery::deliver,
    effects::fire_again,
    erasure::finish_erasure,
    jobs::{see_through, store_ending},
    tick::tick,
    title::name_thread,
};
use crate::{catalog::Catalog, error::Result, thread::Replica};

/// How soon jobs are found that another process has left or added.
const INTERVAL: Duration = Duration::from_secs(1);
/// How many jobs are read at a time.
const PAGE: usize = 256;
/// How many deliveries or titles of one queue a replica has on their way.
const DELIVERIES_AT_ONCE: usize = 16;
/// An effect may wait long for a permit, and must not keep deletions waiting with it.
const CHORES_AT_ONCE: usize = 10_000;

pub(crate) struct Dispatcher {
    replica: Arc<Replica>,
    /// By queue.
    rooms: HashMap<String, Arc<Semaphore>>,
    reloads: watch::Receiver<Arc<Catalog>>,
    /// Whether the store has the schedules of the app as it is now.
    has_declared: bool,
    recovered_at: Option<Instant>,
}

impl Dispatcher {
    /// Returns once the store has the app's schedules, and the jobs that an earlier process left are going again.
    pub(crate) async fn start(replica: &Arc<Replica>) -> Result<()> {
        let (replica, reloads) = (replica.clone(), replica.reloads());
        // A trial has no schedules.
        let has_declared = replica.trial.is_some();
        let mut dispatcher = Self { replica, rooms: HashMap::new(), reloads, has_declared, recovered_at: None };
        dispatcher.round().await?;
        tokio::spawn(dispatcher.keep_dispatching());
        Ok(())
    }

    async fn keep_dispatching(mut self) {
        loop {
            tokio::select! {
                biased;
                () = self.replica.draining.cancelled() => return,
                _ = self.reloads.changed() => self.has_declared = false,
                () = self.replica.job_alarm.rung() => {}
                () = tokio::time::sleep(INTERVAL) => {}
            }
            let _in_flight = self.replica.tasks.token();
            if let Err(error) = self.round().await {
                tracing::warn!(%error, "cannot look for jobs");
            }
        }
    }

    async fn round(&mut self) -> Result<()> {
        if !self.has_declared {
            store_declared_schedules(&self.replica).await?;
            self.has_declared = true;
        }
        if self.recovered_at.is_none_or(|at| at.elapsed() >= INTERVAL) {
            self.recovered_at = Some(Instant::now());
            self.recover().await?;
            take_over_declared_schedules(&self.replica).await?;
        }
        let (queues, now) = (self.replica.store().jobs().queues().await?, self.replica.now());
        let longest = queues.iter().map(|(_, due_at)| now.since(*due_at)).max().unwrap_or_default();
        METRICS.oldest_due_job_seconds.set(longest.as_secs_f64());
        for (queue, due_at) in queues {
            if due_at <= now { self.claim_from(queue, now).await? } else { self.replica.job_alarm.ring_by(due_at) }
        }
        Ok(())
    }

    /// Puts the jobs of replicas that are gone back into their queues.
    async fn recover(&self) -> Result<()> {
        loop {
            let found = self.replica.store().jobs().abandoned(PAGE).await?;
            let freed = found.iter().map(|job| self.write(JobWrite::replace(job, job.due(job.due_at))));
            join_all(freed).await.into_iter().collect::<Result<Vec<_>>>()?;
            if found.len() < PAGE {
                return Ok(());
            }
        }
    }

    async fn claim_from(&mut self, queue: String, now: Micros) -> Result<()> {
        let room = self.rooms.entry(queue.clone()).or_insert_with_key(|queue| room_for(queue)).clone();
        let places = Vec::from_iter((0..PAGE).map_while(|_| room.clone().try_acquire_owned().ok()));
        if places.is_empty() {
            return Ok(());
        }
        let found = self.replica.store().jobs().due(&queue, now, places.len()).await?;
        let claims = join_all(found.iter().zip(places).map(|(job, place)| self.claim(job, place))).await;
        // The queue's next job is not known yet. If the room is full, the first job to end rings instead.
        if !found.is_empty() && room.available_permits() > 0 {
            self.replica.job_alarm.ring_by(now);
        }
        claims.into_iter().collect()
    }

    async fn claim(&self, found: &Job, place: OwnedSemaphorePermit) -> Result<()> {
        let (replica, job) = (self.replica.clone(), found.claimed_by(self.replica.id()));
        if self.write(JobWrite::replace(found, job.clone())).await? {
            let origin = job.thread().map_or_else(Origin::current, Origin::of_thread);
            self.replica.tasks.spawn(origin.scope(async move {
                work_on(&replica, &job).await;
                let was_full = place.semaphore().available_permits() == 0;
                drop(place);
                if was_full {
                    replica.job_alarm.ring_by(replica.now());
                }
            }));
        }
        Ok(())
    }

    /// False if another replica was faster.
    async fn write(&self, write: JobWrite) -> Result<bool> {
        match self.replica.store().commit(write.into()).await {
            Err(everthread_store::Error::Conflict) => Ok(false),
            written => Ok(written.map(|()| true)?),
        }
    }
}

fn room_for(queue: &str) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(match queue {
        Job::CHORES => CHORES_AT_ONCE,
        Job::SCHEDULES => PAGE,
        _ => DELIVERIES_AT_ONCE,
    }))
}

async fn work_on(replica: &Arc<Replica>, job: &Job) {
    match &job.task {
        _ if job.given_up => store_ending(replica, job, JobWrite::Remove(job.clone())).await,
        Task::Deletion(thread) => _ = see_through(replica, job, finish_deletion(replica, thread)).await,
        Task::Effect(thread, effect) => _ = see_through(replica, job, fire_again(replica, job, thread, effect)).await,
        Task::Delivery(delivery) => _ = see_through(replica, job, deliver(replica, delivery)).await,
        Task::Erasure(erasure) => _ = see_through(replica, job, finish_erasure(replica, erasure)).await,
        Task::Cancellation(thread, run) => _ = see_through(replica, job, cancel_children(replica, thread, run)).await,
        Task::Title(thread, _) => _ = see_through(replica, job, name_thread(replica, thread)).await,
        Task::Discard(thread) => _ = see_through(replica, job, super::deletion::discard(replica, thread)).await,
        Task::Schedule(_) => _ = replica.drained.run_until_cancelled(tick(replica, job)).await,
    }
}
