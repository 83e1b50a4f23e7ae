//! What this process keeps of a thread while it is in use. An idle thread has no cell.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use everthread_core::{Fence, History, Thread, ThreadId};
use everthread_telemetry::{METRICS, Share};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{
    live::Live,
    relay::{Inbox, Subscription},
};

pub(crate) struct Cell {
    pub(crate) id: ThreadId,
    /// Held from reading the head to publishing the change, so that viewers hear of changes in the store's order.
    pub(crate) state: Arc<tokio::sync::Mutex<Local>>,
    /// Never held across an await: deltas do not wait for the store.
    pub(crate) live: Mutex<Live>,
    /// Letters from other replicas. They are read under the lock on `state`.
    pub(crate) inbox: Mutex<Inbox>,
    cells: Arc<Cells>,
}

/// The head and the history are kept between edits only while the thread's run is this replica's. They may then lag behind another replica's
/// write, until a letter or the next commit tells of that.
#[derive(Default)]
pub(crate) struct Local {
    pub(crate) thread: Option<Thread>,
    pub(crate) history: Option<History>,
    pub(crate) runner: Option<RunnerLink>,
    /// Kept for as long as other replicas write to this one about the thread.
    pub(crate) subscription: Option<Box<Subscription>>,
}

/// Reaches the task that works on the thread's run.
pub(crate) struct RunnerLink {
    pub(crate) fence: Fence,
    pub(crate) stop: CancellationToken,
    pub(crate) queued_messages: Share,
    _active: Share,
}

impl RunnerLink {
    pub(crate) fn new(fence: Fence) -> Self {
        let (queued_messages, _active) = (Share::of(&METRICS.queued_messages, 0), Share::of(&METRICS.active_runs, 1));
        Self { fence, stop: CancellationToken::new(), queued_messages, _active }
    }
}

impl Local {
    pub(crate) fn forget(&mut self) {
        (self.thread, self.history) = (None, None);
    }
}

#[derive(Default)]
pub(crate) struct Cells(Mutex<HashMap<ThreadId, Weak<Cell>>>);

impl Cells {
    pub(crate) fn get(self: &Arc<Self>, id: &ThreadId) -> Arc<Cell> {
        let mut cells = self.0.lock();
        cells.get(id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (state, live, inbox) = Default::default();
            let cell = Arc::new(Cell { id: id.clone(), state, live, inbox, cells: self.clone() });
            cells.insert(id.clone(), Arc::downgrade(&cell));
            cell
        })
    }

    pub(crate) fn all(&self) -> Vec<Arc<Cell>> {
        self.0.lock().values().filter_map(Weak::upgrade).collect()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.lock().len()
    }
}

impl Drop for Cell {
    fn drop(&mut self) {
        let mut cells = self.cells.0.lock();
        // A successor may already have taken the place.
        if cells.get(&self.id).is_some_and(|cell| cell.strong_count() == 0) {
            cells.remove(&self.id);
        }
    }
}
