//! A store that fails, or takes its process down, at a chosen write.

use std::sync::Arc;

use async_trait::async_trait;
use everthread_core::id::ReplicaId;
use everthread_store::{
    Batch, Decisions, Error, FeedbackList, Jobs, Ledger, Memories, Result, Runs, SharedValues, Store, ThreadIndex,
    Threads,
};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// The process dies, and the write never reaches the disk.
    DieBefore,
    /// The write reaches the disk, and the process dies without hearing of it.
    DieAfter,
    Refuse,
}

pub(crate) struct Faulty {
    inner: Arc<dyn Store>,
    replica: ReplicaId,
    /// A fault, and how many writes come before it.
    armed: Mutex<Option<(Fault, usize)>>,
    pub(crate) died: CancellationToken,
}

impl Faulty {
    pub(crate) fn new(inner: Arc<dyn Store>) -> Arc<Self> {
        Arc::new(Self { replica: inner.replica().clone(), inner, armed: Mutex::default(), died: Default::default() })
    }

    pub(crate) fn arm(&self, fault: Option<(Fault, usize)>) {
        *self.armed.lock() = fault;
    }

    fn due(&self) -> Option<Fault> {
        let mut armed = self.armed.lock();
        let (fault, writes) = armed.take()?;
        *armed = writes.checked_sub(1).map(|left| (fault, left));
        armed.is_none().then_some(fault)
    }
}

#[async_trait]
impl Store for Faulty {
    fn replica(&self) -> &ReplicaId {
        &self.replica
    }

    async fn commit(&self, batch: Batch) -> Result<()> {
        match self.due() {
            _ if self.died.is_cancelled() => {}
            None => return self.inner.commit(batch).await,
            Some(Fault::Refuse) => return Err(Error::Unavailable("injected".into())),
            Some(Fault::DieAfter) => self.inner.commit(batch).await?,
            Some(Fault::DieBefore) => {}
        }
        self.died.cancel();
        std::future::pending().await
    }

    async fn ping(&self) -> Result<()> {
        self.inner.ping().await
    }

    fn backups(&self) -> &dyn everthread_store::backup::Backups {
        self.inner.backups()
    }

    fn threads(&self) -> &dyn Threads {
        self.inner.threads()
    }

    fn runs(&self) -> &dyn Runs {
        self.inner.runs()
    }

    fn shared(&self) -> &dyn SharedValues {
        self.inner.shared()
    }

    fn jobs(&self) -> &dyn Jobs {
        self.inner.jobs()
    }

    fn decisions(&self) -> &dyn Decisions {
        self.inner.decisions()
    }

    fn feedback(&self) -> &dyn FeedbackList {
        self.inner.feedback()
    }

    fn thread_index(&self) -> &dyn ThreadIndex {
        self.inner.thread_index()
    }

    fn ledger(&self) -> &dyn Ledger {
        self.inner.ledger()
    }

    fn memories(&self) -> &dyn Memories {
        self.inner.memories()
    }
}
