//! What the surfaces call. Each call checks the caller's access before it does anything.

mod authoring;
mod budgets;
mod decisions;
mod delete;
mod download;
mod endpoint;
mod feedback;
mod fork;
mod graphs;
mod handle;
mod handovers;
mod interrupts;
mod jobs;
mod listing;
mod memories;
mod play;
mod runs;
mod schedules;
mod search;
mod segments;
mod submit;
mod threads;
mod timeline;
mod transfers;
mod trial;
mod usage;
mod users;
mod watch;

use std::{sync::Arc, time::Duration};

use everthread_core::{event::Detached, thread::Thread};
use everthread_store::Store;
use tokio_util::sync::CancellationToken;

pub use self::{
    budgets::HeldBudget,
    download::Download,
    handle::{ForActivity, ForAssist, ForDelete, ForRead, ForUpdate, MayRead, ThreadHandle},
    interrupts::PendingInterrupt,
    listing::Listed,
    memories::{Approved, MemoryQuery},
    play::{Played, Span},
    runs::Run,
    schedules::NewSchedule,
    segments::SegmentView,
    submit::{
        Accepted, Dedupe, Follow, Idempotency, IfBusy, Input, OnDisconnect, Redo, RunOptions, RunStream, Submission,
        Supersedes,
    },
    threads::NewThread,
    timeline::{TimelinePage, TimelineQuery},
    trial::TrialEngine,
    users::Erased,
    watch::{LiveRun, Rejoined, Watch},
};
pub use crate::background::IfRunning;
use crate::{
    access::{Access, Caller, Credentials},
    background::{Dispatcher, Sweep, keep_expiring, keep_relaying, keep_sweeping},
    catalog::Catalog,
    error::{Error, Result},
    live::Streams,
    run::start_runner,
    thread::{Replica, Trial},
};

/// How long a server that is stopping waits for the store to take its last writes.
const RELEASE_PATIENCE: Duration = Duration::from_secs(3);

/// One replica's engine. Clones share it.
#[derive(Clone)]
pub struct Engine {
    replica: Arc<Replica>,
    /// Cancelled when this replica leaves the others.
    leaving: Arc<CancellationToken>,
    streams: Arc<Streams>,
}

impl Engine {
    /// Starts the engine, and returns once the runs that an earlier process left behind are going again.
    pub async fn start(store: Arc<dyn Store>, catalog: Catalog) -> Result<Self> {
        Self::start_with(store, catalog.into(), None).await
    }

    async fn start_with(store: Arc<dyn Store>, catalog: Arc<Catalog>, trial: Option<Trial>) -> Result<Self> {
        let (replica, leaving) = (Replica::new(store, catalog, trial, start_runner), CancellationToken::new());
        Sweep::new(&replica).recover().await?;
        Dispatcher::start(&replica).await?;
        if replica.store().fleet().is_some() {
            tokio::spawn(leaving.clone().run_until_cancelled_owned(keep_relaying(replica.clone())));
        }
        tokio::spawn(keep_sweeping(replica.clone()));
        tokio::spawn(keep_expiring(replica.clone()));
        Ok(Self { replica, leaving: leaving.into(), streams: Arc::default() })
    }

    /// The app as it is now. A run keeps the one that it started with.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.replica.catalog()
    }

    pub fn reload(&self, catalog: Catalog) {
        self.replica.set_catalog(catalog);
    }

    pub fn credentials(&self) -> Credentials<'_> {
        Credentials::new(self.store())
    }

    /// Whether the engine can take work.
    pub async fn readiness(&self) -> Result<()> {
        self.replica.refuse_if_draining()?;
        Ok(self.store().ping().await?)
    }

    /// Starts no new step, gives those in flight `patience` to finish, and releases every run for the next server.
    pub async fn drain(&self, patience: Duration) {
        let replica = &self.replica;
        replica.draining.cancel();
        replica.tasks.close();
        let _ = tokio::time::timeout(patience, replica.tasks.wait()).await;
        replica.drained.cancel();
        if tokio::time::timeout(RELEASE_PATIENCE, replica.tasks.wait()).await.is_err() {
            tracing::warn!("some runs could not be released; the next server will recover them");
        }
        for active in replica.active_threads.all() {
            active.live.lock().detach_all(Detached::Moved);
        }
        self.leaving.cancel();
        if let Some(fleet) = self.store().fleet()
            && let Ok(Err(error)) = tokio::time::timeout(RELEASE_PATIENCE, fleet.leave()).await
        {
            tracing::warn!(%error, "cannot give up the lease; it will run out");
        }
    }

    /// How many threads take up memory here, because they are running or being watched.
    pub fn active_threads(&self) -> usize {
        self.replica.active_threads.len()
    }

    fn store(&self) -> &(dyn Store + 'static) {
        self.replica.store()
    }

    /// `thread` is `None` for one that is yet to be made.
    async fn may(&self, caller: &Caller, thread: Option<&Thread>, access: Access) -> Result<bool> {
        self.catalog().may(self.store(), caller, thread, access).await
    }

    /// Whether the thread has an interrupt for one of the caller's roles, and the app lets them answer it.
    async fn may_approve(&self, caller: &Caller, thread: &Thread) -> Result<bool> {
        let is_asked = thread.interrupts.iter().any(|interrupt| interrupt.is_for_approver(caller, &thread.owner));
        Ok(is_asked && self.may(caller, Some(thread), Access::Approve).await?)
    }

    async fn check_access(&self, caller: &Caller, thread: Option<&Thread>, access: Access) -> Result<()> {
        if self.may(caller, thread, access).await? { Ok(()) } else { Err(Error::AccessDenied) }
    }
}
