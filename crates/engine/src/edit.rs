//! The one way to change a thread: read its head, draft, commit, and act on the result.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use everthread_core::{Draft, Entry, History, Item, MessageId, Outcome, Run, Seq, Thread};
use everthread_store::Batch;
use everthread_telemetry::Origin;

use crate::{
    Engine, Error, Interest, Result, Viewer,
    cell::{Cell, Local},
    held::Held,
};

/// Repeats `attempt` until no other replica's write gets between its reading and its commit.
pub(crate) async fn uncontended<T, F: Future<Output = Result<T>>>(mut attempt: impl FnMut() -> F) -> Result<T> {
    loop {
        match attempt().await {
            Err(error) if error.is_conflict() => {}
            result => return result,
        }
    }
}

/// A [`Draft`] of a held thread. Dropping it changes nothing.
pub(crate) struct Edit {
    pub(crate) held: Held,
    draft: Draft,
    /// What else must be stored with it, or not at all.
    pub(crate) also: Batch,
    /// Edits of other threads, likewise.
    pub(crate) companions: Vec<Edit>,
}

impl Engine {
    /// Edits the thread of which `known` is some state.
    pub(crate) async fn edit(&self, known: &Thread) -> Result<Edit> {
        let mut held = self.hold_unless_stuck(&known.id).await?;
        // The caller has seen a write of another replica's, whose letter is still on its way.
        if held.head().is_some_and(|head| head.updated_at < known.updated_at) {
            held.local.forget();
        }
        held.read().await?;
        held.edit().filter(|edit| edit.thread.is_same(known)).ok_or(Error::ThreadNotFound)
    }

    /// Makes a change that depends on nothing but the head.
    pub(crate) async fn change(&self, known: &Thread, change: impl Fn(&mut Edit)) -> Result<()> {
        uncontended(|| async {
            let mut edit = self.edit(known).await?;
            change(&mut edit);
            edit.commit().await
        })
        .await
    }

    pub(crate) async fn read_history(&self, thread: &Thread, after: Seq) -> Result<History> {
        if thread.last_seq == Seq::default() {
            return Ok(History::default());
        }
        Ok(self.store().threads().entries(thread, after, thread.last_seq).await?.into_iter().map(Arc::new).collect())
    }

    /// `history` with all that came before it.
    pub(crate) async fn complete(&self, thread: &Thread, history: &History) -> Result<History> {
        if history.start() == Seq::default() {
            return Ok(history.clone());
        }
        let earlier = self.store().threads().entries(thread, Seq::default(), history.start()).await?;
        Ok(earlier.into_iter().map(Arc::new).chain(history.entries().iter().cloned()).collect())
    }
}

impl Edit {
    pub(crate) fn new(held: Held, draft: Draft) -> Self {
        Self { held, draft, also: Batch::default(), companions: Vec::new() }
    }

    /// The history as this edit found it, from the horizon on.
    pub(crate) async fn history(&mut self) -> Result<History> {
        let Local { thread, history, .. } = &mut *self.held.local;
        if let (Some(thread), None) = (thread, &history) {
            *history = Some(self.held.engine.read_history(thread, thread.horizon).await?);
        }
        Ok(history.clone().unwrap_or_default())
    }

    /// The history as this edit found it, from its beginning.
    pub(crate) async fn whole_history(&mut self) -> Result<History> {
        let recent = self.history().await?;
        let whole = self.engine().complete(&self.thread, &recent).await?;
        Ok(self.held.local.history.insert(whole).clone())
    }

    /// Like [`Self::history`], but empty if it cannot be read, since even a damaged thread's run must end.
    pub(crate) async fn salvaged_history(&mut self) -> Result<History> {
        match self.history().await {
            Err(Error::Store(everthread_store::Error::Corrupt(_))) => Ok(History::default()),
            other => other,
        }
    }

    pub(crate) async fn item<I: Item>(&self, key: &str) -> Result<Option<I>> {
        let Some(thread) = &self.held.local.thread else { return Ok(None) };
        Ok(self.held.engine.store().threads().item(thread, key).await?)
    }

    /// The messages that are in the inbox, unless this edit has emptied it.
    pub(crate) async fn waiting(&self) -> Result<Vec<Arc<Entry>>> {
        if self.thread.inbox.waiting == 0 {
            return Ok(Vec::new());
        }
        Ok(self.engine().store().threads().waiting(&self.thread).await?.into_iter().map(Arc::new).collect())
    }

    /// Ends the run, and leaves no message waiting for it.
    pub(crate) async fn settle(&mut self, outcome: Outcome) -> Result<()> {
        let history = self.salvaged_history().await?;
        if outcome == Outcome::Cancelled {
            let waiting = self.waiting().await?;
            self.close_calls(&outcome, &history);
            self.join(&waiting);
        }
        self.settle_run(outcome, &history);
        self.after_run().await
    }

    /// Asks the run to stop, and settles it here if it has no holder to do so.
    pub(crate) async fn cancel_run(&mut self) -> Result<()> {
        self.stop_run();
        if self.thread.run().is_some_and(|run| run.lease.is_none()) {
            self.settle(Outcome::Cancelled).await?;
        }
        Ok(())
    }

    /// Does what must follow if this edit has ended the run.
    pub(crate) async fn after_run(&mut self) -> Result<()> {
        self.report_to_parent().await?;
        self.take_up_inbox().await
    }

    pub(crate) async fn terminate(&mut self) -> Result<()> {
        let history = self.salvaged_history().await?;
        self.draft.terminate(&history);
        if self.thread.run().is_some_and(|run| run.lease.is_none()) {
            return self.settle(Outcome::Cancelled).await;
        }
        self.take_up_inbox().await
    }

    /// Deletes a message, stored or waiting. False if there is none such.
    pub(crate) async fn delete_any_message(&mut self, id: &MessageId) -> Result<bool> {
        let waiting = self.waiting().await?;
        if let Some(entry) = waiting.iter().find(|entry| entry.message().is_some_and(|message| message.id == *id)) {
            self.delete_waiting(entry);
            return Ok(true);
        }
        let history = self.whole_history().await?;
        let found = self.delete_message(id, &history);
        self.take_up_inbox().await?;
        Ok(found)
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.held.engine
    }

    pub(crate) fn cell(&self) -> &Arc<Cell> {
        &self.held.cell
    }

    /// A viewer of `run` whose first events are this edit's.
    pub(crate) fn watch(&self, run: &Run, interest: Interest) -> Viewer {
        Viewer::join(self, &mut self.cell().live.lock(), interest, run.anchor, [])
    }

    pub(crate) fn watch_thread(&self, interest: Interest) -> Viewer {
        Viewer::join(self, &mut self.cell().live.lock(), interest, Seq::default(), [])
    }

    /// Makes sure that there is room here for the new turn which this edit starts.
    pub(crate) fn reserve_slot(&mut self) -> Result<()> {
        let limit = self.engine().catalog().limits().user_runs;
        self.reserve_within((!self.thread.owner.admin).then_some(limit))
    }

    /// Likewise for a turn that goes on. Its owner's limit has had its say, and must not hold up recovery or timers.
    pub(crate) fn reserve_slot_again(&mut self) -> Result<()> {
        self.reserve_within(None)
    }

    fn reserve_within(&mut self, owners_limit: Option<usize>) -> Result<()> {
        let engine = &self.held.engine;
        engine.refuse_if_draining()?;
        let limit = engine.catalog().limits().active_runs;
        self.held.slot = Some(engine.0.slots.reserve(&self.thread.owner.id, limit, owners_limit)?);
        Ok(())
    }

    /// Stores the change and acts on it. Both happen even if the caller goes away meanwhile; otherwise a client's
    /// disconnect could leave a stored run that nobody works on.
    pub(crate) async fn commit(self) -> Result<()> {
        let (store, mut batch) = (self.engine().0.store.clone(), Batch::default());
        let (mut pending, mut parts) = (vec![self], Vec::new());
        while let Some(mut edit) = pending.pop() {
            edit.address_watchers().await?;
            let Self { held, draft, also, companions } = edit;
            batch.writes.push((&draft).into());
            batch.shared.extend(also.shared);
            batch.memories.extend(also.memories);
            batch.letters.extend(also.letters);
            pending.extend(companions);
            parts.push((held, draft));
        }
        let committing = tokio::spawn(Origin::current().scope(async move {
            let result = store.commit(batch).await;
            for (mut held, draft) in parts {
                if result.is_ok() { held.committed(draft) } else { held.local.forget() }
            }
            result
        }));
        Ok(committing.await.map_err(|error| everthread_store::Error::Refused(error.to_string()))??)
    }

    /// Commits if there is anything to store, and otherwise only tells the viewers.
    pub(crate) async fn finish(mut self) -> Result<()> {
        self.enlist();
        let same_head = self
            .held
            .head()
            .is_some_and(|head| *head == Thread { revision: head.revision.clone(), ..self.thread.clone() });
        if !(same_head && self.changes.is_empty() && self.companions.is_empty()) {
            return self.commit().await;
        }
        self.events.iter().for_each(|event| self.cell().live.lock().publish(event));
        self.tell_watchers().await;
        Ok(())
    }
}

impl Deref for Edit {
    type Target = Draft;

    fn deref(&self) -> &Draft {
        &self.draft
    }
}

impl DerefMut for Edit {
    fn deref_mut(&mut self) -> &mut Draft {
        &mut self.draft
    }
}
