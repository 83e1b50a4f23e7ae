//! The reading end of a thread's events.

use std::{future::poll_fn, sync::Arc};

use everthread_core::{
    event::{Detached, Event},
    history::{History, SegmentEnd},
    id::{RunId, Seq},
    message::Notice,
    thread::Thread,
    user::User,
};
use everthread_telemetry::{METRICS, Share};

use super::{active::ActiveThread, cancel_guard::CancelOnDrop, replica::Replica, tx::ThreadTx};
use crate::{
    error::{Result, retry_on_conflict},
    live::{Batch, Interest, Live, Queue, StreamPass},
    quota::Reservation,
};

/// Events that hold no more than this do not count as bytes in flight.
pub(super) const SMALL_BYTES: usize = 256 << 10;

/// Receives events, up to and including [`Event::Settled`] if it follows one run.
pub struct Viewer {
    pub(crate) active: Arc<ActiveThread>,
    queue: Arc<Queue>,
    replica: Arc<Replica>,
    /// Whose share of the bytes in flight its large events count against.
    owner: User,
    /// For the events that it took last, which are on their way to the client until it asks for more.
    room: Option<Reservation>,
    /// The thread in which to find the early part of the history with which a run settles.
    source: Option<Box<Thread>>,
    /// Events that have left the queue, and wait for that.
    taken: Batch,
    cancel_guard: Option<Box<CancelOnDrop>>,
    /// Present if a client holds the viewer.
    pass: Option<StreamPass>,
    /// Its client may watch only while the thread is handed over.
    is_guest: bool,
    _counted: Share,
}

impl Replica {
    /// A viewer that gets no events, and is detached when the thread is deleted.
    pub(crate) async fn watch_for_deletion(self: &Arc<Self>, thread: &Thread) -> Result<Viewer> {
        retry_on_conflict(|| async {
            let tx = self.begin(thread).await?;
            let viewer = tx.watch(Interest::Deletion);
            tx.commit_if_changed().await.map(|()| viewer)
        })
        .await
    }
}

impl ThreadTx {
    /// A viewer whose first events are this transaction's.
    pub(crate) fn watch(&self, interest: Interest) -> Viewer {
        self.join_live(&mut self.active().live.lock(), Queue::new(interest, Seq::default()), [])
    }

    /// A viewer of the replies that are being written, and of the entries after those of this transaction so far.
    pub(crate) fn watch_from_here(&self, interest: Interest) -> Viewer {
        let mut live = self.active().live.lock();
        let missed = live.missed();
        self.join_live(&mut live, Queue::new(interest, self.thread.last_seq), missed)
    }

    /// A viewer that reads `backlog` first, which may hold all of a run, and then the replies that are being written.
    pub(crate) fn watch_after(&self, interest: Interest, backlog: impl IntoIterator<Item = Event>) -> Viewer {
        let mut live = self.active().live.lock();
        let missed = live.missed();
        self.join_live(&mut live, Queue::new(interest, Seq::default()), backlog.into_iter().chain(missed))
    }

    /// A viewer of what is yet to come, and beside it the deltas so far of the replies that are being written.
    pub(crate) fn watch_from_now(&self, interest: Interest) -> (Vec<Event>, Viewer) {
        let mut live = self.active().live.lock();
        (live.missed(), self.join_live(&mut live, Queue::new(interest, Seq::default()), []))
    }

    /// A viewer of a run that has not started. It is detached at once if the run is no longer queued.
    pub(crate) fn watch_queued(&self, interest: Interest, run: &RunId) -> Viewer {
        let withdrawn = (!self.thread.has_queued(run)).then(|| Event::Withdrawn(run.clone()));
        self.join_live(&mut self.active().live.lock(), Queue::awaiting(interest, run.clone()), withdrawn)
    }

    fn join_live(&self, live: &mut Live, queue: Queue, backlog: impl IntoIterator<Item = Event>) -> Viewer {
        let (interest, queue) = (queue.interest, live.add_viewer(queue, backlog));
        let source = matches!(interest, Interest::OwnRun | Interest::Onlooker | Interest::Outcome)
            .then(|| Box::new(self.thread.clone()));
        let _counted = Share::of(&METRICS.viewers, (!matches!(interest, Interest::End | Interest::Deletion)).into());
        Viewer {
            active: self.active().clone(),
            queue,
            replica: self.replica().clone(),
            owner: self.thread.owner.clone(),
            room: None,
            source,
            taken: Batch::default(),
            cancel_guard: None,
            pass: None,
            is_guest: false,
            _counted,
        }
    }
}

impl Viewer {
    /// For a reader that has no use for the history in [`Event::Settled`], which may then lack its beginning.
    #[must_use]
    pub fn without_history(mut self) -> Self {
        self.source = None;
        self
    }

    /// Like [`Self::without_history`], for a reader that finds the history itself in the thread that this returns.
    pub(crate) fn take_source(&mut self) -> Option<(Arc<Replica>, Thread)> {
        self.source.take().map(|thread| (self.replica.clone(), *thread))
    }

    pub(crate) fn with_guard(mut self, cancel_guard: CancelOnDrop) -> Self {
        self.cancel_guard = Some(Box::new(cancel_guard));
        self
    }

    /// With `is_guest`, it hears nothing of what follows the end of the thread's hand-over.
    pub(crate) fn for_guest(mut self, is_guest: bool) -> Self {
        self.is_guest = is_guest;
        self
    }

    /// Makes this a client's stream, which counts toward the limits and ends with the client's credential.
    pub(crate) fn with_pass(mut self, mut pass: StreamPass) -> Self {
        pass.bind(&self.queue);
        self.pass = Some(pass);
        self
    }

    /// `history` with all that came before it, for sending to this viewer's client.
    pub(crate) async fn complete(&mut self, history: &History) -> Result<History> {
        self.make_room(self.source.as_ref().map_or(0, |thread| thread.extent.bytes)).await;
        match &self.source {
            Some(thread) => self.replica.complete(thread, history).await,
            None => Ok(history.clone()),
        }
    }

    /// Every viewer encodes its own copy of what it takes, so a large one waits until there is room for that.
    async fn make_room(&mut self, bytes: usize) {
        if bytes > SMALL_BYTES && self.room.is_none() {
            self.room = Some(Box::pin(self.replica.await_room_in_flight(&self.owner, bytes)).await);
        }
    }

    /// Waits for at least one event, and takes those that are ready. Cancelling the wait loses none.
    pub async fn next(&mut self) -> Result<Vec<Event>, Detached> {
        if self.taken.events.is_empty() {
            self.room = None;
            self.taken = poll_fn(|context| self.queue.poll_take(context)).await?;
            self.end_guests_stay()?;
        }
        let settles = matches!(self.taken.events.last(), Some(Event::Settled(..)));
        let earlier = self.source.as_ref().filter(|_| settles).map_or(0, |thread| thread.extent.bytes);
        self.make_room(self.taken.bytes + earlier).await;
        if let (Some(Event::Settled(_, history)), Some(thread)) = (self.taken.events.last_mut(), &self.source) {
            // The client finds the end when it comes back.
            *history = Box::pin(self.replica.complete(thread, history)).await.map_err(|_| Detached::Moved)?;
        }
        if let Some(cancel_guard) = self.cancel_guard.take_if(|_| settles) {
            cancel_guard.disarm();
        }
        Ok(std::mem::take(&mut self.taken).events)
    }

    fn end_guests_stay(&mut self) -> Result<(), Detached> {
        let hands_back =
            |event: &Event| matches!(event, Event::Stored(entry) if entry.notice() == Some(&Notice::HandedBack));
        let Some(at) = self.taken.events.iter().filter(|_| self.is_guest).position(hands_back) else { return Ok(()) };
        self.taken.events.truncate(at);
        self.queue.cut_off(Detached::HandedBack);
        if at == 0 { Err(Detached::HandedBack) } else { Ok(()) }
    }

    /// Waits until all that has happened so far is ready for [`Self::next`]. That takes time only among many viewers.
    pub async fn catch_up(&self) {
        let delivery = self.active.live.lock().delivery();
        if let Some(delivery) = delivery {
            let _ = delivery.await;
        }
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
        self.active.live.lock().remove_viewer(&self.queue);
        // The server has ended this stream, so its end does not say that the client wants the run stopped.
        let has_lapsed = |_: &mut _| matches!(self.queue.closed(), Some(Detached::Unauthenticated(_)));
        if let Some(cancel_guard) = self.cancel_guard.take_if(has_lapsed) {
            cancel_guard.disarm();
        }
    }
}
