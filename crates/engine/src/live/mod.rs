//! Fans a thread's events out to its viewers, and remembers the replies that are still being written.
//!
//! There is no separate log of a turn: a late viewer gets the stored entries, replayed, and then those replies.

mod audience;
mod queue;
mod relay;
mod streams;

use std::sync::Arc;

use everthread_core::{
    event::{Detached, Event},
    history::Entry,
    id::{Fence, Seq},
    message::{Channel, Delta, Reply, ReplyDelta, Writing},
    thread::Thread,
};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use self::audience::Audience;
pub use self::streams::{StreamGroup, Streams};
pub(crate) use self::{
    queue::{Batch, Queue},
    streams::{Purpose, StreamPass},
};

/// How many clients may follow somebody else's run on one replica.
const MAX_ONLOOKERS: usize = 16;

#[derive(Default)]
pub(crate) struct Live {
    viewers: Audience,
    /// The lease whose holder's deltas count.
    lease: Option<Fence>,
    unfinished: Vec<Unfinished>,
}

/// A reply so far, with one delta for each of its parts.
#[derive(Clone)]
pub(crate) struct Unfinished {
    pub(crate) writing: Arc<Writing>,
    pub(crate) parts: Vec<Delta>,
}

/// Under which lease a thread's run is worked on, if any.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LeaseState {
    fence: Option<Fence>,
    sleeps: bool,
}

/// What a viewer is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interest {
    /// Every event of a run that it started itself.
    OwnRun,
    /// Every event of somebody else's run. The number of these is limited.
    Onlooker,
    /// Only how the run ends.
    Outcome,
    /// Only that the run has ended, in whichever process.
    End,
    /// Every event of the thread, run after run.
    Thread,
    /// No event: it only waits to be detached.
    Deletion,
}

impl LeaseState {
    pub(crate) fn of(thread: &Thread) -> Self {
        let sleeps = thread.segment().is_some_and(|segment| segment.sleeps_until.is_some());
        Self { fence: thread.lease().map(|lease| lease.fence.clone()), sleeps }
    }
}

impl Live {
    /// Takes on a new viewer, whose queue gets `backlog` first.
    pub(crate) fn add_viewer(&mut self, queue: Queue, backlog: impl IntoIterator<Item = Event>) -> Arc<Queue> {
        let mut queue = Arc::new(queue);
        if backlog.into_iter().all(|event| queue.push(&event)) {
            if queue.interest == Interest::Onlooker && self.is_full() {
                queue = Arc::new(Queue::new(queue.interest, Seq::default()));
                queue.close(Detached::Capacity);
            } else {
                self.viewers.add(queue.clone());
            }
        }
        queue
    }

    pub(crate) fn remove_viewer(&mut self, queue: &Arc<Queue>) {
        self.viewers.remove(queue);
    }

    /// Ends the streams of a run that has changed hands. A run that settled has ended its own, and the viewers of
    /// one that sleeps hear of it again when it wakes.
    pub(crate) fn follow(&mut self, LeaseState { fence, sleeps }: LeaseState) {
        let earlier = std::mem::replace(&mut self.lease, fence);
        if earlier.is_none() || earlier == self.lease {
            return;
        }
        // Whoever follows the thread can stay, unless it holds half a reply that no status has told it to drop.
        let half_told = !std::mem::take(&mut self.unfinished).is_empty();
        self.viewers.detach(Detached::Moved, |interest, is_awaiting| match interest {
            Interest::OwnRun | Interest::Onlooker | Interest::Outcome => !sleeps && !is_awaiting,
            Interest::Thread => half_told,
            Interest::End | Interest::Deletion => false,
        });
    }

    pub(crate) fn is_leased_under(&self, fence: &Fence) -> bool {
        self.lease.as_ref() == Some(fence)
    }

    /// Whether a client holds a request open for a run that it has started.
    pub(crate) fn has_waiting_client(&self) -> bool {
        self.viewers.iter().any(|viewer| matches!(viewer.interest, Interest::OwnRun | Interest::Outcome))
    }

    /// Whether a viewer will be left once `events` are published.
    pub(crate) fn has_viewers_after(&self, events: &[Event]) -> bool {
        let settles = events.iter().any(|event| matches!(event, Event::Settled(..)));
        let outlasts_run =
            |viewer: &Queue| matches!(viewer.interest, Interest::Thread | Interest::Deletion) || viewer.is_awaiting();
        self.viewers.iter().any(|viewer| !settles || outlasts_run(viewer))
    }

    /// Passes on what is new of a delta from another replica. One that leaves a gap is dropped.
    pub(crate) fn mirror(&mut self, writing: &Arc<Writing>, channel: &Channel, offset: usize, text: &str) {
        let had = self.length(writing, channel);
        if let Some(new) = had.checked_sub(offset).and_then(|old| text.get(old..)).filter(|new| !new.is_empty()) {
            self.extend(writing, Delta { channel: channel.clone(), text: new.into() });
        }
    }

    /// Passes on the rest of a stored reply whose deltas have not all arrived.
    pub(crate) fn complete(&mut self, entry: &Entry) {
        let Some((message, reply)) = entry.message().and_then(|message| Some((message, message.reply.as_ref()?)))
        else {
            return;
        };
        let Reply { provider, model, started_at, .. } = reply.clone();
        let writing = Writing {
            id: message.id.clone(),
            role: message.role,
            lane: entry.lane.clone(),
            started_at,
            provider,
            model,
        };
        let writing = Arc::new(writing);
        message.pieces().for_each(|(channel, offset, text)| self.mirror(&writing, &channel, offset, text));
    }

    pub(crate) fn forget_unfinished(&mut self) {
        self.unfinished.clear();
    }

    /// Passes on a delta from the runner that holds `fence`.
    pub(crate) fn stream(&mut self, fence: &Fence, writing: &Arc<Writing>, delta: Delta) {
        if self.is_leased_under(fence) {
            self.extend(writing, delta);
        }
    }

    pub(crate) fn publish(&mut self, event: &Event) {
        self.viewers.publish(event);
        match event {
            Event::Delta(delta) => self.remember(delta),
            Event::Stored(entry) => {
                self.unfinished.retain(|reply| entry.message().is_none_or(|message| message.id != reply.writing.id));
            }
            Event::Updated(_)
            | Event::Emitted(_)
            | Event::Part(_)
            | Event::Deleted(_)
            | Event::StateChanged(_)
            | Event::Withdrawn(_) => {}
            Event::Status(_) => self.unfinished = Vec::new(),
            Event::Settled(..) => self.lease = None,
        }
    }

    pub(crate) fn detach_all(&mut self, why: Detached) {
        self.viewers.detach(why, |_, _| true);
    }

    /// Completes when every viewer's queue has all that was published so far. `None` if they have it already.
    pub(crate) fn delivery(&self) -> Option<oneshot::Receiver<()>> {
        self.viewers.delivery()
    }

    pub(crate) fn unfinished(&self) -> &[Unfinished] {
        &self.unfinished
    }

    /// The deltas that a viewer who joins now has missed.
    pub(crate) fn missed(&self) -> Vec<Event> {
        let deltas = |reply: &Unfinished| {
            let writing = reply.writing.clone();
            reply
                .parts
                .clone()
                .into_iter()
                .map(move |part| Event::Delta(ReplyDelta { writing: writing.clone(), offset: 0, delta: part }))
        };
        self.unfinished.iter().flat_map(deltas).collect()
    }

    pub(crate) fn is_full(&self) -> bool {
        let onlookers = self.viewers.iter().filter(|viewer| viewer.interest == Interest::Onlooker);
        onlookers.filter(|viewer| viewer.closed().is_none()).count() >= MAX_ONLOOKERS
    }

    fn extend(&mut self, writing: &Arc<Writing>, delta: Delta) {
        let offset = self.length(writing, &delta.channel);
        self.publish(&Event::Delta(ReplyDelta { writing: writing.clone(), offset, delta }));
    }

    /// How many bytes there are so far of one part of a reply.
    fn length(&self, writing: &Writing, channel: &Channel) -> usize {
        let reply = self.unfinished.iter().find(|reply| reply.writing.id == writing.id);
        let part = reply.and_then(|reply| reply.parts.iter().find(|part| part.channel == *channel));
        part.map_or(0, |part| part.text.len())
    }

    fn remember(&mut self, ReplyDelta { writing, delta, .. }: &ReplyDelta) {
        let Some(reply) = self.unfinished.iter_mut().find(|reply| reply.writing.id == writing.id) else {
            // Most threads never have a second at the same time.
            self.unfinished.reserve_exact(1);
            return self.unfinished.push(Unfinished { writing: writing.clone(), parts: vec![delta.clone()] });
        };
        match reply.parts.iter_mut().find(|part| part.channel == delta.channel) {
            Some(part) => part.text.push_str(&delta.text),
            None => reply.parts.push(delta.clone()),
        }
    }
}
