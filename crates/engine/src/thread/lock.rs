//! A thread that this process has to itself for a moment, and what the process does about the thread's head.

use std::{sync::Arc, time::Duration};

use everthread_core::{
    event::{Detached, Event},
    id::ThreadId,
    thread::{Segment, Thread, ThreadChange},
    user::User,
};
use tokio::sync::OwnedMutexGuard;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::{
    active::{ActiveThread, CachedState, RunnerLink},
    replica::{Assignment, Replica},
    tx::ThreadTx,
};
use crate::{error::Result, live::LeaseState, observe::count_finished_runs, quota::Reservation};

const PATIENCE: Duration = Duration::from_secs(10);

/// A thread id that nothing else in this process can change for now, whether or not a thread has it.
pub(crate) struct ThreadLock {
    pub(crate) replica: Arc<Replica>,
    pub(crate) active: Arc<ActiveThread>,
    pub(crate) cached: OwnedMutexGuard<CachedState>,
    pub(crate) permit: Option<Reservation>,
    _in_flight: TaskTrackerToken,
}

impl Replica {
    pub(crate) async fn lock_thread(self: &Arc<Self>, id: &ThreadId) -> Result<ThreadLock> {
        let mut lock = self.lock_unless_stuck(id).await?;
        lock.read().await?;
        Ok(lock)
    }

    /// A commit whose outcome is in doubt holds its thread for the whole of an outage. Others need not wait with it.
    pub(crate) async fn lock_unless_stuck(self: &Arc<Self>, id: &ThreadId) -> Result<ThreadLock> {
        let stuck = |_| everthread_store::Error::Unavailable("an earlier write to the thread has not returned".into());
        Ok(tokio::time::timeout(PATIENCE, self.lock_unread(id)).await.map_err(stuck)?)
    }

    /// For an id that was just generated, and so needs no looking up.
    pub(crate) async fn lock_unread(self: &Arc<Self>, id: &ThreadId) -> ThreadLock {
        let (active, in_flight) = (self.active_threads.get(id), self.tasks.token());
        let cached = active.state.clone().lock_owned().await;
        ThreadLock { replica: self.clone(), active, cached, permit: None, _in_flight: in_flight }
    }

    /// `None` if the lock cannot be had at once.
    pub(super) fn try_lock_unread(self: &Arc<Self>, id: &ThreadId) -> Option<ThreadLock> {
        let active = self.active_threads.get(id);
        let cached = active.state.clone().try_lock_owned().ok()?;
        Some(ThreadLock { replica: self.clone(), active, cached, permit: None, _in_flight: self.tasks.token() })
    }
}

impl ThreadLock {
    pub(crate) fn head(&self) -> Option<&Thread> {
        self.cached.thread.as_ref()
    }

    /// Reads the head unless it is at hand. Viewers first hear of all that led to it.
    pub(crate) async fn read(&mut self) -> Result<()> {
        // Any replica may end a run that dozes here, and say so before its mail arrives.
        if let Some(dozing) = self.head().filter(|head| head.lease() != head.runners_lease())
            && self.replica.store().fleet().is_some()
            && self
                .replica
                .store()
                .threads()
                .head(&dozing.id)
                .await?
                .is_none_or(|head| head.revision != dozing.revision)
        {
            self.cached.forget();
        }
        if self.cached.thread.is_none() {
            let head = self.replica.store().threads().head(&self.active.id).await?;
            self.catch_up(head.as_ref().map(|head| &head.revision)).await?;
            self.cached.thread = head;
            self.follow_head();
        }
        Ok(())
    }

    pub(crate) fn begin(self) -> Option<ThreadTx> {
        let change = ThreadChange::update(self.cached.thread.clone()?, self.replica.now());
        Some(ThreadTx::new(self, change))
    }

    pub(crate) fn begin_or_create(self, owner: &User) -> ThreadTx {
        let change = match self.cached.thread.clone() {
            Some(thread) => ThreadChange::update(thread, self.replica.now()),
            None => ThreadChange::create(Thread::new(self.active.id.clone(), owner.clone(), self.replica.now())),
        };
        ThreadTx::new(self, change)
    }

    pub(crate) fn committed(&mut self, change: ThreadChange) {
        change.apply_to(&mut self.cached.history);
        if let Some(segment) = self.head().and_then(Thread::segment) {
            count_finished_runs(&segment.route, &change.events);
        }
        if let Some(sizes) = change.written_files() {
            self.replica.catalog().shell.note_written(&(&change.thread).into(), change.thread.files_version, sizes);
        }
        let purged = change.purges();
        // Every later request has a copy of a message that is deleted.
        if purged || change.events.iter().any(|event| matches!(event, Event::Deleted(_))) {
            self.replica.requests.forget(&change.thread.id);
        }
        if let Some(stand_in) = self.replica.stand_in() {
            let stored =
                change.events.iter().filter_map(|it| if let Event::Stored(entry) = it { Some(entry) } else { None });
            stored.for_each(|entry| stand_in.note(&change.thread.id, entry));
        }
        let mut live = self.active.live.lock();
        change.events.iter().for_each(|event| live.publish(event));
        if purged {
            live.detach_all(Detached::Deleted);
        }
        drop(live);
        let is_released = change.thread.segment().is_some_and(Segment::is_released);
        if let Some(at) = is_released.then(|| change.now()).or(change.thread.wake_at()) {
            self.replica.alarm.ring_by(at);
        }
        self.cached.thread = (!purged).then_some(change.thread);
        self.follow_own_commit();
        self.follow_head();
    }

    /// Makes this process do what the head says: work on the run if it is ours, and leave it alone if not.
    fn follow_head(&mut self) {
        let CachedState { thread, runner, .. } = &mut *self.cached;
        self.active.live.lock().follow(thread.as_ref().map(LeaseState::of).unwrap_or_default());
        let ours = thread.as_ref().and_then(|thread| {
            let (segment, lease) = (thread.segment()?, thread.runners_lease()?);
            (lease.replica == *self.replica.id()).then_some((thread, segment, &lease.fence))
        });
        if let Some(ousted) = runner.take_if(|runner| ours.is_none_or(|(_, _, fence)| *fence != runner.fence)) {
            ousted.stop.cancel();
        }
        let Some((thread, segment, fence)) = ours else { return };
        if self.replica.store().fleet().is_some() && segment.lease.is_some() {
            self.replica.feeds.follow(&self.active.live, thread, self.replica.id(), fence);
        }
        let link = runner.get_or_insert_with(|| {
            let link = RunnerLink::new(fence.clone());
            let permit = self.permit.take().unwrap_or_else(|| self.replica.force_permit(&thread.owner));
            (self.replica.start_runner)(Assignment {
                replica: self.replica.clone(),
                active: self.active.clone(),
                thread: thread.clone(),
                segment: segment.clone(),
                fence: fence.clone(),
                stop: link.stop.clone(),
                news: link.news.subscribe(),
                permit,
            });
            link
        });
        link.active_runs.set(segment.lease.is_some().into());
        link.queued_messages.set(thread.queue.queued);
        link.news.send_if_modified(|news| std::mem::replace(news, segment.news) != segment.news);
        if segment.stopping {
            link.stop.cancel();
        }
    }
}

impl Drop for ThreadLock {
    fn drop(&mut self) {
        if self.cached.runner.is_none() {
            self.cached.forget();
        }
    }
}
