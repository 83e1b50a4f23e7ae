//! An engine on which one case is tried. It has a stand-in for models and tools, a clock that stands still, and no schedules.

use std::{sync::Arc, time::Duration};

use everthread_core::{job::Job, thread::Thread, time::Micros, user::Owners};
use everthread_store::{JobFilter, Store, ThreadFilter};
use tokio::sync::watch;

use super::Engine;
use crate::{
    catalog::Catalog,
    error::Result,
    thread::{StandIn, Trial},
};

/// How soon work is found to be over that has ended without a commit, as an effect may.
const LOOK_AGAIN: Duration = Duration::from_millis(50);
/// More rows than any case has.
const ALL: usize = i32::MAX as usize;

pub struct TrialEngine {
    pub engine: Engine,
    now: watch::Sender<Micros>,
    commits: watch::Sender<()>,
}

impl TrialEngine {
    pub async fn start(
        store: Arc<dyn Store>,
        catalog: Arc<Catalog>,
        stand_in: Arc<dyn StandIn>,
        now: Micros,
    ) -> Result<Self> {
        let (now, commits) = (watch::Sender::new(now), watch::Sender::default());
        let trial = Trial { stand_in, now: now.clone(), commits: commits.clone() };
        Ok(Self { engine: Engine::start_with(store, catalog, Some(trial)).await?, now, commits })
    }

    /// Waits until nothing more happens unless somebody acts or time passes, and returns all threads, oldest first.
    pub async fn until_quiet(&self) -> Result<Vec<Thread>> {
        let mut commits = self.commits.subscribe();
        loop {
            commits.mark_unchanged();
            if let Some(threads) = self.threads_if_quiet().await?
                && commits.has_changed().is_ok_and(|has_changed| !has_changed)
            {
                return Ok(threads);
            }
            let _ = tokio::time::timeout(LOOK_AGAIN, commits.changed()).await;
        }
    }

    /// Sets the clock forward, and has all done that is due by then.
    pub fn skip_to(&self, at: Micros) {
        self.now.send_replace(at);
        self.engine.replica.alarm.ring_by(at);
        self.engine.replica.job_alarm.ring_by(at);
    }

    async fn threads_if_quiet(&self) -> Result<Option<Vec<Thread>>> {
        let (replica, store, now) = (&self.engine.replica, self.engine.store(), *self.now.borrow());
        if replica.has_permits_out() {
            return Ok(None);
        }
        let mut threads =
            store.threads().list(&Owners::ALL, &ThreadFilter { limit: ALL, ..Default::default() }).await?.items;
        let is_busy = |thread: &Thread| {
            let runs = thread.segment().is_some_and(|segment| segment.sleeps_until.is_none_or(|end| end <= now));
            runs || thread.wake_at().is_some_and(|at| at <= now)
        };
        if threads.iter().any(is_busy) {
            return Ok(None);
        }
        let jobs = store.jobs().list(&Owners::ALL, &JobFilter { limit: ALL, ..Default::default() }).await?;
        let is_due = |job: &Job| job.holder.is_some() || job.due_at <= now;
        if jobs.iter().any(is_due) || replica.has_permits_out() {
            return Ok(None);
        }
        // A commit keeps its locks until the stand-in has been told of it.
        for thread in &threads {
            drop(replica.lock_unread(&thread.id).await);
        }
        threads.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Some(threads))
    }
}
