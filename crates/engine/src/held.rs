//! A thread that this process has to itself for a moment, and what the process does about the thread's head.

use std::{sync::Arc, time::Duration};

use everthread_core::{Draft, History, Micros, Thread, ThreadId, User};
use tokio::sync::OwnedMutexGuard;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::{
    Detached, Engine, Result,
    cell::{Cell, Local, RunnerLink},
    edit::Edit,
    live::Hosting,
    observe::count_finished_runs,
    run::Runner,
    slots::Slot,
};

const PATIENCE: Duration = Duration::from_secs(10);

/// A thread id that nothing else in this process can edit for now, whether or not a thread has it.
pub(crate) struct Held {
    pub(crate) engine: Engine,
    pub(crate) cell: Arc<Cell>,
    pub(crate) local: OwnedMutexGuard<Local>,
    pub(crate) slot: Option<Slot>,
    _in_flight: TaskTrackerToken,
}

impl Engine {
    pub(crate) async fn hold(&self, id: &ThreadId) -> Result<Held> {
        let mut held = self.hold_unless_stuck(id).await?;
        held.read().await?;
        Ok(held)
    }

    /// A commit whose outcome is in doubt holds its thread for the whole of an outage. Others need not wait with it.
    pub(crate) async fn hold_unless_stuck(&self, id: &ThreadId) -> Result<Held> {
        let stuck = |_| everthread_store::Error::Unavailable("an earlier write to the thread has not returned".into());
        Ok(tokio::time::timeout(PATIENCE, self.hold_unread(id)).await.map_err(stuck)?)
    }

    /// For an id that was just generated, and so needs no looking up.
    pub(crate) async fn hold_unread(&self, id: &ThreadId) -> Held {
        let (cell, in_flight) = (self.0.cells.get(id), self.0.tasks.token());
        let local = cell.state.clone().lock_owned().await;
        Held { engine: self.clone(), cell, local, slot: None, _in_flight: in_flight }
    }
}

impl Held {
    pub(crate) fn head(&self) -> Option<&Thread> {
        self.local.thread.as_ref()
    }

    /// Reads the head unless it is at hand. Viewers first hear of all that led to it.
    pub(crate) async fn read(&mut self) -> Result<()> {
        if self.local.thread.is_none() {
            let head = self.engine.store().threads().head(&self.cell.id).await?;
            self.catch_up(head.as_ref().map(|head| &head.revision)).await?;
            self.local.thread = head;
            self.follow_head();
        }
        Ok(())
    }

    pub(crate) fn edit(self) -> Option<Edit> {
        let draft = Draft::change(self.local.thread.clone()?, Micros::now());
        Some(Edit::new(self, draft))
    }

    pub(crate) fn edit_or_create(self, owner: &User) -> Edit {
        let draft = match self.local.thread.clone() {
            Some(thread) => Draft::change(thread, Micros::now()),
            None => Draft::create(Thread::new(self.cell.id.clone(), owner.clone(), Micros::now())),
        };
        Edit::new(self, draft)
    }

    pub(crate) fn committed(&mut self, draft: Draft) {
        if draft.base.is_none() {
            self.local.history = Some(History::default());
        }
        if let Some(history) = &mut self.local.history {
            draft.apply_to(history);
        }
        if let Some(run) = self.head().and_then(Thread::run) {
            count_finished_runs(&run.route, &draft.events);
        }
        let purged = draft.purges();
        let mut live = self.cell.live.lock();
        draft.events.iter().for_each(|event| live.publish(event));
        if purged {
            live.detach_all(Detached::Deleted);
        }
        drop(live);
        self.engine.wake_by(draft.thread.wake_at());
        self.local.thread = (!purged).then_some(draft.thread);
        self.follow_own_commit();
        self.follow_head();
    }

    /// Makes this process do what the head says: work on the run if it is ours, and leave it alone if not.
    fn follow_head(&mut self) {
        let Local { thread, runner, .. } = &mut *self.local;
        self.cell.live.lock().follow(thread.as_ref().map(Hosting::of).unwrap_or_default());
        let ours = thread.as_ref().and_then(|thread| {
            let (run, lease) = (thread.run()?, thread.lease()?);
            (lease.replica == *self.engine.store().replica()).then_some((thread, run, &lease.fence))
        });
        if let Some(ousted) = runner.take_if(|runner| ours.is_none_or(|(_, _, fence)| *fence != runner.fence)) {
            ousted.stop.cancel();
        }
        let Some((thread, run, fence)) = ours else { return };
        self.engine.feed(&self.cell, thread, fence);
        let link = runner.get_or_insert_with(|| {
            let link = RunnerLink::new(fence.clone());
            let slot = self.slot.take().unwrap_or_else(|| self.engine.0.slots.force(&thread.owner.id));
            Runner::new(&self.engine, &self.cell, thread, run, &link).spawn(slot);
            link
        });
        link.queued_messages.set(thread.inbox.waiting);
        if run.stopping {
            link.stop.cancel();
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if self.local.runner.is_none() {
            self.local.forget();
        }
    }
}
