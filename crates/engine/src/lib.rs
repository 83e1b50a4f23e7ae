//! Admits runs, drives them, recovers them and tells viewers about them.
//!
//! All state that matters is in the store. A thread is changed only through an `ThreadTx`, and what follows from a
//! change (events for viewers, a task for a new run, a signal for a stopped one) is derived from the committed head
//! in one place. So a run that was just admitted and one that was found after a crash start in the same way.
//!
//! This crate knows nothing of HTTP or of any wire format. It is internal to Everthread, with no stable API.

mod access;
mod api;
mod background;
mod catalog;
mod cluster;
mod ctx;
mod error;
mod live;
mod memory;
mod observe;
mod run;
mod thread;
mod tools;
mod work;

use std::{sync::Arc, time::Duration};

use everthread_store::Store;
use parking_lot::RwLock;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::{
    access::{Access, ApiKey, Caller, Credentials, Digest, Policy, fresh_secret},
    api::{
        Exchange, Idempotency, IfRunning, LiveRun, MemoryQuery, NewThread, PendingInterrupt, Rejoined, Resumed,
        RunRequest, ThreadHandle, Watch,
    },
    catalog::{Agent, Catalog, Checked, Parts, Toolbox, unconfined_shells},
    error::Error,
    live::{Detached, Interest},
    thread::{Delivery, Viewer},
    tools::{CallContext, Code, Output, Servers, Tool, ToolError},
};
use self::{
    background::{Alarm, Contact},
    cluster::Relay,
    thread::{ActiveThreads, RunPermits},
};
pub use everthread_store::{MessageFilter, Page, Phase, ThreadFilter};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How long a server that is stopping waits for the store to take its last writes.
const RELEASE_PATIENCE: Duration = Duration::from_secs(3);

/// One replica's engine. Clones share it.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    store: Arc<dyn Store>,
    catalog: RwLock<Arc<Catalog>>,
    active_threads: Arc<ActiveThreads>,
    permits: RunPermits,
    alarm: Alarm,
    contact: Contact,
    relay: Relay,
    /// Runs and transactions in flight.
    tasks: TaskTracker,
    /// No new run or step may start.
    draining: CancellationToken,
    /// Steps in flight have had their time.
    drained: CancellationToken,
}

impl Engine {
    /// Starts the engine, and returns once the runs that an earlier process left behind are going again.
    pub async fn start(store: Arc<dyn Store>, catalog: Catalog) -> Result<Self> {
        let engine = Self(Arc::new(Shared {
            store,
            catalog: RwLock::new(Arc::new(catalog)),
            active_threads: Arc::default(),
            permits: RunPermits::default(),
            alarm: Alarm::default(),
            contact: Contact::default(),
            relay: Relay::default(),
            tasks: TaskTracker::new(),
            draining: CancellationToken::new(),
            drained: CancellationToken::new(),
        }));
        engine.recover().await?;
        engine.start_relay();
        tokio::spawn(engine.clone().keep_sweeping());
        Ok(engine)
    }

    /// The app as it is now. A run keeps the one that it started with.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.0.catalog.read().clone()
    }

    pub fn reload(&self, catalog: Catalog) {
        *self.0.catalog.write() = Arc::new(catalog);
    }

    /// Whether the engine can take work.
    pub async fn readiness(&self) -> Result<()> {
        self.refuse_if_draining()?;
        Ok(self.store().ping().await?)
    }

    /// Starts no new step, gives those in flight `patience` to finish, and releases every run for the next server.
    pub async fn drain(&self, patience: Duration) {
        self.0.draining.cancel();
        self.0.tasks.close();
        let _ = tokio::time::timeout(patience, self.0.tasks.wait()).await;
        self.0.drained.cancel();
        if tokio::time::timeout(RELEASE_PATIENCE, self.0.tasks.wait()).await.is_err() {
            tracing::warn!("some runs could not be released; the next server will recover them");
        }
        for active in self.0.active_threads.all() {
            active.live.lock().detach_all(Detached::Handover);
        }
        let _ = tokio::time::timeout(RELEASE_PATIENCE, self.leave_fleet()).await;
    }

    /// How many threads take up memory here, because they are running or being watched.
    pub fn active_threads(&self) -> usize {
        self.0.active_threads.len()
    }

    fn store(&self) -> &(dyn Store + 'static) {
        &*self.0.store
    }

    fn refuse_if_draining(&self) -> Result<()> {
        if self.0.draining.is_cancelled() { Err(Error::Draining) } else { Ok(()) }
    }
}
