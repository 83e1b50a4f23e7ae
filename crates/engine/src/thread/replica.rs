//! What all the work in one server process shares.

use std::sync::{Arc, atomic::AtomicBool};

use everthread_core::{
    id::{Fence, ReplicaId, Seq},
    thread::{Segment, Thread},
    time::Micros,
};
use everthread_store::{Batch, JobWrite, Store};
use tokio::{runtime::Handle, sync::watch};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    active::{ActiveThread, ActiveThreads},
    alarm::Alarm,
    clock::Clock,
    requests::KeptRequests,
    shares::Quotas,
    stand_in::{StandIn, Trial},
};
use crate::{
    catalog::Catalog,
    cluster::Feeds,
    error::{Error, Result},
    quota::Reservation,
};

pub(crate) struct Replica {
    store: Arc<dyn Store>,
    catalog: watch::Sender<Arc<Catalog>>,
    pub(crate) active_threads: Arc<ActiveThreads>,
    pub(super) quotas: Quotas,
    pub(crate) clock: Clock,
    pub(crate) trial: Option<Trial>,
    pub(crate) requests: KeptRequests,
    /// For the timers of threads.
    pub(crate) alarm: Alarm,
    pub(crate) job_alarm: Alarm,
    /// Whether any app on this store has had a schedule in its front matter.
    pub(crate) has_declared_schedules: AtomicBool,
    pub(crate) feeds: Feeds,
    /// Held from asking for mail until it is in its threads' mailboxes, which keeps it in order.
    pub(super) collecting_mail: tokio::sync::Mutex<()>,
    /// Runs and transactions in flight.
    pub(crate) tasks: TaskTracker,
    /// The one that the engine was started on, which spreads its tasks over all cores.
    pub(crate) runtime: Handle,
    /// Cancelled when no new run or step may start.
    pub(crate) draining: CancellationToken,
    /// Cancelled when the steps in flight have had their time.
    pub(crate) drained: CancellationToken,
    /// The one call from this module to the code above it: a commit can give this replica a segment to work on.
    pub(super) start_runner: fn(Assignment),
}

/// All that a runner needs to start on a segment.
pub(crate) struct Assignment {
    pub(crate) replica: Arc<Replica>,
    pub(crate) active: Arc<ActiveThread>,
    pub(crate) thread: Thread,
    pub(crate) segment: Segment,
    pub(crate) fence: Fence,
    /// Cancelled when the runner is to stop.
    pub(crate) stop: CancellationToken,
    /// Changes when somebody else has written what the runner may be waiting for.
    pub(crate) news: watch::Receiver<Seq>,
    pub(crate) permit: Reservation,
}

impl Replica {
    pub(crate) fn new(
        store: Arc<dyn Store>,
        catalog: Arc<Catalog>,
        trial: Option<Trial>,
        start_runner: fn(Assignment),
    ) -> Arc<Self> {
        let clock = trial.as_ref().map_or(Clock::System, |trial| Clock::Stopped(trial.now.clone()));
        Arc::new(Self {
            store,
            catalog: watch::Sender::new(catalog),
            active_threads: Arc::default(),
            quotas: Quotas::default(),
            alarm: Alarm::new(&clock),
            job_alarm: Alarm::new(&clock),
            clock,
            trial,
            requests: KeptRequests::default(),
            has_declared_schedules: AtomicBool::new(false),
            feeds: Feeds::default(),
            collecting_mail: tokio::sync::Mutex::default(),
            tasks: TaskTracker::new(),
            runtime: Handle::current(),
            draining: CancellationToken::new(),
            drained: CancellationToken::new(),
            start_runner,
        })
    }

    pub(crate) fn id(&self) -> &ReplicaId {
        self.store.replica()
    }

    pub(crate) fn store(&self) -> &(dyn Store + 'static) {
        &*self.store
    }

    pub(crate) fn now(&self) -> Micros {
        self.clock.now()
    }

    pub(crate) fn stand_in(&self) -> Option<&dyn StandIn> {
        self.trial.as_ref().map(|trial| &*trial.stand_in)
    }

    /// The app as it is now. A run keeps the one that it started with.
    pub(crate) fn catalog(&self) -> Arc<Catalog> {
        self.catalog.borrow().clone()
    }

    pub(crate) fn set_catalog(&self, catalog: Catalog) {
        self.catalog.send_replace(Arc::new(catalog));
    }

    /// Tells of each reload from now on.
    pub(crate) fn reloads(&self) -> watch::Receiver<Arc<Catalog>> {
        self.catalog.subscribe()
    }

    /// Stores a batch, and sees to it that the jobs in it start on time.
    pub(crate) async fn commit(&self, batch: Batch) -> Result<()> {
        let unheld = batch.jobs.iter().filter_map(|write| match write {
            JobWrite::Insert(job) | JobWrite::Update(job, _) if job.holder.is_none() => Some(job.due_at),
            _ => None,
        });
        let first_due = unheld.min();
        self.store.commit(batch).await?;
        self.trial.iter().for_each(|trial| trial.commits.send_replace(()));
        first_due.into_iter().for_each(|at| self.job_alarm.ring_by(at));
        Ok(())
    }

    pub(crate) fn refuse_if_draining(&self) -> Result<()> {
        if self.draining.is_cancelled() { Err(Error::Draining) } else { Ok(()) }
    }
}
