//! What this process keeps of a thread while it is in use. Nothing is kept of an idle one.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use everthread_core::{
    history::History,
    id::{Fence, Seq, ThreadId},
    thread::Thread,
};
use everthread_telemetry::{METRICS, Share};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    cluster::{Mailbox, Subscription},
    live::Live,
};

pub(crate) struct ActiveThread {
    pub(crate) id: ThreadId,
    /// Held from reading the head to publishing the change, so that viewers hear of changes in the store's order.
    pub(crate) state: Arc<tokio::sync::Mutex<CachedState>>,
    /// Never held across an await: deltas do not wait for the store.
    pub(crate) live: Arc<Mutex<Live>>,
    /// Messages from other replicas. They are read under the lock on `state`.
    pub(crate) mailbox: Mutex<Mailbox>,
    active_threads: Arc<ActiveThreads>,
}

/// The head and the history are kept between transactions only while the thread's run is this replica's. They may
/// then lag behind another replica's write, until a replica message or the next commit tells of that.
#[derive(Default)]
pub(crate) struct CachedState {
    pub(crate) thread: Option<Thread>,
    /// The end of the history, from as far back as has been needed.
    pub(crate) history: History,
    pub(crate) runner: Option<RunnerLink>,
    /// Kept for as long as other replicas write to this one about the thread.
    pub(crate) subscription: Option<Box<Subscription>>,
}

/// Reaches the task that works on the thread's run.
pub(crate) struct RunnerLink {
    pub(crate) fence: Fence,
    pub(crate) stop: CancellationToken,
    /// Follows [`Segment::news`](everthread_core::thread::Segment::news).
    pub(crate) news: watch::Sender<Seq>,
    pub(crate) queued_messages: Share,
    pub(crate) active_runs: Share,
}

impl RunnerLink {
    pub(crate) fn new(fence: Fence) -> Self {
        let (queued_messages, active_runs) =
            (Share::of(&METRICS.queued_messages, 0), Share::of(&METRICS.active_runs, 1));
        Self { fence, stop: CancellationToken::new(), news: watch::Sender::default(), queued_messages, active_runs }
    }
}

impl CachedState {
    pub(crate) fn forget(&mut self) {
        (self.thread, self.history) = (None, History::default());
    }
}

#[derive(Default)]
pub(crate) struct ActiveThreads(Mutex<HashMap<ThreadId, Weak<ActiveThread>>>);

impl ActiveThreads {
    pub(crate) fn get(self: &Arc<Self>, id: &ThreadId) -> Arc<ActiveThread> {
        let mut active_threads = self.0.lock();
        active_threads.get(id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (state, live, mailbox) = Default::default();
            let active = Arc::new(ActiveThread { id: id.clone(), state, live, mailbox, active_threads: self.clone() });
            active_threads.insert(id.clone(), Arc::downgrade(&active));
            active
        })
    }

    pub(crate) fn all(&self) -> Vec<Arc<ActiveThread>> {
        self.0.lock().values().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.lock().len()
    }
}

impl Drop for ActiveThread {
    fn drop(&mut self) {
        let mut active_threads = self.active_threads.0.lock();
        // A successor may already have taken the place.
        if active_threads.get(&self.id).is_some_and(|active| active.strong_count() == 0) {
            active_threads.remove(&self.id);
        }
    }
}
