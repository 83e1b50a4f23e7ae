//! The one way to change a thread: read its head, make a change, commit it, and act on the result.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use everthread_core::{
    history::{Entry, History},
    id::{MessageId, Seq},
    thread::{Item, Thread, ThreadChange},
};
use everthread_store::Batch;
use everthread_telemetry::Origin;
use futures_util::future::BoxFuture;

use super::{
    active::{ActiveThread, CachedState},
    bill::Bill,
    lock::ThreadLock,
    replica::Replica,
};
use crate::error::{Error, Result, retry_on_conflict};

/// Among how many of the latest entries something is looked for at first.
const FIRST_REACH: i64 = 16;

/// A [`ThreadChange`] of a locked thread. Dropping it changes nothing.
pub(crate) struct ThreadTx {
    /// Before the lock, so that a bill which is not paid is back on its tab when the next transaction begins.
    pub(super) bill: Bill,
    pub(crate) lock: ThreadLock,
    /// Boxed, since it holds the whole head, and a transaction is moved through many futures.
    change: Box<ThreadChange>,
    /// What else must be stored with it, or not at all.
    pub(crate) extra_writes: Batch,
    /// Transactions on other threads that commit with it, or not at all.
    pub(crate) linked: Vec<ThreadTx>,
}

impl Replica {
    /// Begins a transaction on the thread of which `known` is some state.
    pub(crate) async fn begin(self: &Arc<Self>, known: &Thread) -> Result<ThreadTx> {
        let mut lock = self.lock_unless_stuck(&known.id).await?;
        // The caller has seen a write of another replica's, whose replica message is still on its way.
        if lock.head().is_some_and(|head| head.updated_at < known.updated_at) {
            lock.cached.forget();
        }
        lock.read().await?;
        lock.begin().filter(|tx| tx.thread.is_same(known)).ok_or(Error::ThreadNotFound)
    }

    /// Makes a change that depends on nothing but the head.
    pub(crate) async fn change(self: &Arc<Self>, known: &Thread, change: impl Fn(&mut ThreadTx)) -> Result<()> {
        retry_on_conflict(|| async {
            let mut tx = self.begin(known).await?;
            change(&mut tx);
            tx.commit().await
        })
        .await
    }
}

impl ThreadTx {
    pub(crate) fn new(lock: ThreadLock, change: ThreadChange) -> Self {
        Self {
            bill: Bill::default(),
            lock,
            change: Box::new(change),
            extra_writes: Batch::default(),
            linked: Vec::new(),
        }
    }

    /// The latest run's entries, as this transaction found them. Some earlier ones may come with them.
    pub(crate) async fn run_history(&mut self) -> Result<History> {
        self.history_after(|found| found.run_anchor).await
    }

    /// Like [`Self::run_history`], from the horizon on. That is what a model is shown.
    pub(crate) async fn history(&mut self) -> Result<History> {
        self.history_after(|found| found.horizon).await
    }

    /// Like [`Self::run_history`], from the thread's beginning.
    pub(crate) async fn whole_history(&mut self) -> Result<History> {
        self.history_after(|_| Seq::default()).await
    }

    /// As much of the history's end as has been read, with what this transaction has added.
    pub(crate) fn history_at_hand(&self) -> History {
        self.projected(&self.lock.cached.history)
    }

    /// The end of the history, from as far back as it takes for `is_enough` to hold, or else all of it.
    pub(crate) async fn reach_back(&mut self, is_enough: impl Fn(&History) -> bool) -> Result<History> {
        let mut reach = FIRST_REACH;
        loop {
            let history = self.history_after(|found| Seq(0.max(found.last_seq.0 - reach))).await?;
            if is_enough(&history) || !history.is_truncated() {
                return Ok(history);
            }
            reach *= 8;
        }
    }

    /// A message that is stored or queued. The newest are looked at first.
    pub(crate) async fn find_message(&mut self, id: &MessageId) -> Result<Option<Arc<Entry>>> {
        if let Some(queued) = History::from_iter(self.queued_messages().await?).find(id) {
            return Ok(Some(queued.clone()));
        }
        Ok(self.reach_back(|history| history.find(id).is_some()).await?.find(id).cloned())
    }

    /// What it takes to end or continue the run that this transaction found unfinished. Empty if there was none, and
    /// also if its entries cannot be read, since even a damaged thread's run must end.
    pub(crate) async fn salvaged_history(&mut self) -> Result<History> {
        let is_needed = |found: &Thread| found.segment().map_or(found.is_parked(), |it| !it.is_beyond_reading());
        if !self.lock.head().is_some_and(is_needed) {
            return Ok(History::default());
        }
        match self.run_history().await {
            Err(Error::Store(everthread_store::Error::Corrupt(_))) => Ok(History::default()),
            other => other,
        }
    }

    /// Reads what is not at hand of the entries after some position in the head.
    async fn history_after(&mut self, position: impl Fn(&Thread) -> Seq) -> Result<History> {
        let CachedState { thread: Some(found), history, .. } = &mut *self.lock.cached else {
            return Ok(History::default());
        };
        let start = if history.entries().is_empty() { found.last_seq } else { history.start() };
        if position(found) < start {
            let earlier = self.lock.replica.read_entries(found, position(found), start).await?;
            *history = earlier.into_iter().chain(history.entries().iter().cloned()).collect();
        }
        Ok(history.clone())
    }

    /// Fails if the thread, with what this transaction has added, is larger than it may be.
    pub(crate) fn check_size(&self) -> Result<()> {
        let limit = self.replica().catalog().limits().thread_size;
        if self.thread.extent.bytes > limit { Err(Error::ThreadFull(limit)) } else { Ok(()) }
    }

    pub(crate) async fn item<I: Item>(&self, key: &str) -> Result<Option<I>> {
        let Some(thread) = &self.lock.cached.thread else { return Ok(None) };
        Ok(self.lock.replica.store().threads().item(thread, key).await?)
    }

    /// The messages that are in the queue, unless this transaction has emptied it.
    pub(crate) async fn queued_messages(&self) -> Result<Vec<Arc<Entry>>> {
        if self.thread.queue.queued == 0 {
            return Ok(Vec::new());
        }
        Ok(self.replica().store().threads().queued_messages(&self.thread).await?.into_iter().map(Arc::new).collect())
    }

    /// Deletes a message, stored or waiting. False if there is none such.
    pub(crate) async fn delete_any_message(&mut self, id: &MessageId) -> Result<bool> {
        let queued = self.queued_messages().await?;
        if let Some(entry) = queued.iter().find(|entry| entry.message().is_some_and(|message| message.id == *id)) {
            self.delete_queued(entry);
            return Ok(true);
        }
        let history = self.whole_history().await?;
        let found = self.delete_message(id, &history);
        self.take_up_queue().await?;
        Ok(found)
    }

    pub(crate) fn replica(&self) -> &Arc<Replica> {
        &self.lock.replica
    }

    pub(crate) fn active(&self) -> &Arc<ActiveThread> {
        &self.lock.active
    }

    /// Stores the change and acts on it. Both happen even if the caller goes away meanwhile; otherwise a client's
    /// disconnect could leave a stored run that nobody works on.
    pub(crate) fn commit(self) -> BoxFuture<'static, Result<()>> {
        // Boxed, so that it is compiled once, and not again in each crate and future that awaits it.
        Box::pin(self.store_and_act())
    }

    async fn store_and_act(mut self) -> Result<()> {
        // Not for the linked ones, whose parent this may be. None of those ends a run that its parent waits for.
        self.tell_starter().await?;
        let (replica, mut batch) = (self.replica().clone(), Batch::default());
        let (mut pending, mut parts) = (vec![self], Vec::new());
        while let Some(mut tx) = pending.pop() {
            tx.release_unless_permitted();
            tx.request_title();
            tx.cancel_children();
            tx.discard_if_done();
            tx.announce_changes().await?;
            tx.announce_budgets().await?;
            tx.address_watchers().await?;
            let Self { bill, lock, change, extra_writes, linked } = tx;
            batch.ledger.extend(bill.writes());
            batch.writes.push((&*change).into());
            batch.merge(extra_writes);
            pending.extend(linked);
            parts.push((bill, lock, change));
        }
        let committing = tokio::spawn(Origin::current().scope(async move {
            let result = replica.commit(batch).await;
            for (bill, mut lock, change) in parts {
                bill.close(result.is_ok());
                if result.is_ok() { lock.committed(*change) } else { lock.cached.forget() }
            }
            result
        }));
        committing.await.map_err(|error| everthread_store::Error::Refused(error.to_string()))?
    }

    /// Whether there is anything to store.
    pub(crate) fn has_changes(&self) -> bool {
        let is_same = |head: &Thread| *head == Thread { revision: head.revision.clone(), ..self.thread.clone() };
        let is_empty = self.changes.is_empty() && self.linked.is_empty() && self.bill.charges().is_empty();
        !(is_empty && self.extra_writes.is_empty() && self.lock.head().is_some_and(is_same))
    }

    /// Commits if there is anything to store, and otherwise only tells the viewers.
    pub(crate) async fn commit_if_changed(mut self) -> Result<()> {
        self.enlist();
        if self.has_changes() {
            return self.commit().await;
        }
        self.events.iter().for_each(|event| self.active().live.lock().publish(event));
        self.tell_watchers().await;
        Ok(())
    }
}

impl Deref for ThreadTx {
    type Target = ThreadChange;

    fn deref(&self) -> &ThreadChange {
        &self.change
    }
}

impl DerefMut for ThreadTx {
    fn deref_mut(&mut self) -> &mut ThreadChange {
        &mut self.change
    }
}
