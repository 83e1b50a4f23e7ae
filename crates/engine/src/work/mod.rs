//! Work on behalf of one thread: a run, an effect or an endpoint.

mod approval;
mod files;
mod resolve;

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use everthread_core::{
    history::History,
    id::{CallId, Fence, UserId},
    json::Object,
    thread::{ClientSide, Thread},
};
use everthread_workers::Identity;

pub(crate) use self::approval::{PREVIEW_CHARS, applies};
use crate::{
    access::user_value,
    catalog::Catalog,
    error::Result,
    thread::{Halt, Replica, Tab, ThreadTx, retry_until_stored},
};

pub(crate) struct WorkContext {
    pub(crate) replica: Arc<Replica>,
    /// The app as the work found it.
    pub(crate) catalog: Arc<Catalog>,
    /// The head as the work found it.
    pub(crate) thread: Thread,
    /// A run's lease, without which its writes are refused.
    fence: Option<Fence>,
    /// Set by a run whose turn has one, before its first step.
    pub(crate) client: OnceLock<Box<ClientSide>>,
    /// Its next commit takes these into the ledger.
    pub(crate) tab: Arc<Tab>,
    /// Keeps parallel calls from overwriting each other's edits to a file.
    pub(crate) writing_files: tokio::sync::Mutex<()>,
    /// Parallel calls queue here and not for the thread's lock, where a request would wait behind them all.
    transacting: tokio::sync::Mutex<()>,
}

impl WorkContext {
    pub(crate) fn new(replica: &Arc<Replica>, thread: Thread, fence: Option<Fence>) -> Self {
        Self {
            replica: replica.clone(),
            catalog: replica.catalog(),
            thread,
            fence,
            client: OnceLock::new(),
            tab: Arc::default(),
            writing_files: Default::default(),
            transacting: Default::default(),
        }
    }

    /// Who users' code is told that it works for.
    pub(crate) fn identity(&self, agent_id: &str, call_id: Option<&CallId>, approved_by: Option<&UserId>) -> Identity {
        Identity {
            thread_id: self.thread.id.clone(),
            agent_id: agent_id.into(),
            call_id: call_id.cloned(),
            user: user_value(&self.thread.owner),
            approved_by: approved_by.cloned(),
            context: self.context().into_owned(),
        }
    }

    /// The middleware's context. What a client sends goes under one key, so that it can overwrite nothing that the app trusts.
    pub(crate) fn context(&self) -> Cow<'_, Object> {
        let mut context = Cow::Borrowed(&self.thread.context);
        if let Some(client) = self.client.get().filter(|client| !client.context.is_empty()) {
            context.to_mut().entry(&client.context_key).or_insert_with(|| client.context.clone().into());
        }
        context
    }

    pub(crate) async fn run_history(&self) -> Result<History, Halt> {
        self.with_fenced_tx(|mut tx| async move { Ok(tx.run_history().await?) }).await
    }

    /// Stores one change. `change` may be asked more than once.
    pub(crate) async fn write(&self, change: impl Fn(&mut ThreadTx) -> Result<(), Halt>) -> Result<(), Halt> {
        let change = &change;
        self.with_fenced_tx(|mut tx| async move {
            change(&mut tx)?;
            Ok(tx.commit().await?)
        })
        .await
    }

    /// Gives `attempt` a transaction of the thread, and again after a conflict or an outage, while the lease holds.
    pub(crate) async fn with_fenced_tx<T, F>(&self, attempt: impl Fn(ThreadTx) -> F) -> Result<T, Halt>
    where
        F: Future<Output = Result<T, Halt>>,
    {
        self.transact(|| async {
            let mut tx = self.replica.begin(&self.thread).await?;
            self.check_fence(&tx)?;
            tx.pick_up(&self.tab);
            attempt(tx).await
        })
        .await
    }

    /// Tries until the store answers, once this work's earlier transactions are done. `attempt` must check the fence.
    pub(crate) async fn transact<T, F>(&self, attempt: impl Fn() -> F) -> Result<T, Halt>
    where
        F: Future<Output = Result<T, Halt>>,
    {
        let _turn = self.transacting.lock().await;
        // Boxed, so that a run does not carry room for a transaction while it waits for its model.
        Box::pin(retry_until_stored(attempt)).await
    }

    /// Fails if this is a run's work, and `tx` finds that the run is no longer its own.
    pub(crate) fn check_fence(&self, tx: &ThreadTx) -> Result<(), Halt> {
        let found = tx.lock.head().and_then(Thread::runners_lease).map(|lease| &lease.fence);
        if self.fence.as_ref().is_none_or(|fence| found == Some(fence)) { Ok(()) } else { Err(Halt::Fenced) }
    }
}
