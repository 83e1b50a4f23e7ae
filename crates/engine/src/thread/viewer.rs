//! The reading end of a thread's events.

use std::{future::poll_fn, sync::Arc};

use everthread_core::{
    event::Event,
    history::{History, SegmentEnd},
    id::Seq,
    thread::Thread,
};
use everthread_telemetry::{METRICS, Share};

use super::{active::ActiveThread, cancel_guard::CancelOnDrop, replica::Replica, tx::ThreadTx};
use crate::{
    error::Result,
    live::{Detached, Interest, Live, Queue},
};

/// Receives events, up to and including [`Event::Settled`] if it follows one run.
pub struct Viewer {
    pub(crate) active: Arc<ActiveThread>,
    queue: Arc<Queue>,
    /// Where to find the early part of the history with which a run settles.
    source: Option<Box<(Arc<Replica>, Thread)>>,
    /// Events that have left the queue, and wait for that.
    taken: Vec<Event>,
    cancel_guard: Option<Box<CancelOnDrop>>,
    _counted: Share,
}

impl Viewer {
    /// Joins the run that began after `anchor`, with `backlog` to read first, which may hold all of it. `live` is the
    /// active thread's, locked by a caller who may need a snapshot of the same moment.
    pub(crate) fn join(
        tx: &ThreadTx,
        live: &mut Live,
        interest: Interest,
        anchor: Seq,
        backlog: impl IntoIterator<Item = Event>,
    ) -> Self {
        let mut queue = Arc::new(Queue::new(interest, anchor));
        if backlog.into_iter().all(|event| queue.push(&event)) {
            if interest == Interest::Onlooker && live.is_full() {
                queue = Arc::new(Queue::new(interest, anchor));
                queue.close(Detached::Capacity);
            } else {
                live.viewers.push(queue.clone());
            }
        }
        let source = matches!(interest, Interest::OwnRun | Interest::Onlooker | Interest::Outcome)
            .then(|| Box::new((tx.replica().clone(), tx.thread.clone())));
        let _counted = Share::of(&METRICS.viewers, (!matches!(interest, Interest::End | Interest::Deletion)).into());
        Self { active: tx.active().clone(), queue, source, taken: Vec::new(), cancel_guard: None, _counted }
    }

    /// For a reader that has no use for the history in [`Event::Settled`], which may then lack its beginning.
    #[must_use]
    pub fn without_history(mut self) -> Self {
        self.source = None;
        self
    }

    pub(crate) fn on(mut self, cancel_guard: CancelOnDrop) -> Self {
        self.cancel_guard = Some(Box::new(cancel_guard));
        self
    }

    /// Waits for at least one event, and takes those that are ready. Cancelling the wait loses none.
    pub async fn next(&mut self) -> Result<Vec<Event>, Detached> {
        if self.taken.is_empty() {
            self.taken = poll_fn(|context| self.queue.poll_take(context)).await?;
        }
        if let (Some(Event::Settled(_, history)), Some((replica, thread))) =
            (self.taken.last_mut(), self.source.as_deref())
        {
            // The client finds the end when it comes back.
            *history = Box::pin(replica.complete(thread, history)).await.map_err(|_| Detached::Handover)?;
        }
        if let Some(cancel_guard) = self.cancel_guard.take_if(|_| matches!(self.taken.last(), Some(Event::Settled(..))))
        {
            cancel_guard.disarm();
        }
        Ok(std::mem::take(&mut self.taken))
    }

    /// Says that the viewer is still reading, while it passes on something large.
    pub fn note_progress(&self) {
        self.queue.note_progress();
    }

    /// Skips to the end of the run.
    pub async fn settled(mut self) -> Result<(SegmentEnd, History), Detached> {
        loop {
            if let Some(Event::Settled(end, history)) = self.next().await?.pop() {
                return Ok((end, history));
            }
        }
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.active.live.lock().viewers.retain(|queue| !Arc::ptr_eq(queue, &self.queue));
    }
}
