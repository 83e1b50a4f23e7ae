//! Fans a thread's events out to its viewers, and remembers the replies that are still being written.
//!
//! There is no separate log of a turn: a late viewer gets the stored entries, replayed, and then those replies.

mod queue;
mod viewer;

use std::sync::Arc;

use everthread_core::{Delta, Event, Fence, Writing};

use self::queue::Queue;
pub use self::viewer::{Detached, Interest, Viewer};

/// How many clients may follow somebody else's run on one replica.
const MAX_ONLOOKERS: usize = 16;

#[derive(Default)]
pub(crate) struct Live {
    viewers: Vec<Arc<Queue>>,
    /// The lease under which this replica works on the thread's run.
    hosting: Option<Fence>,
    unfinished: Vec<Unfinished>,
}

/// A reply so far, with one delta for each of its parts.
#[derive(Clone)]
pub(crate) struct Unfinished {
    pub(crate) writing: Arc<Writing>,
    pub(crate) parts: Vec<Delta>,
}

impl Live {
    pub(crate) fn host(&mut self, fence: &Fence) {
        self.hosting = Some(fence.clone());
    }

    /// Ends the streams of a run that went on elsewhere. A run that settled has ended its own.
    pub(crate) fn hand_over(&mut self, fence: &Fence, sleeps: bool) {
        if self.hosting.take_if(|hosting| hosting == fence).is_some() && !sleeps {
            self.detach_all(Detached::Handover);
        }
    }

    /// Passes on a delta from the runner that holds `fence`.
    pub(crate) fn stream(&mut self, fence: &Fence, writing: &Arc<Writing>, delta: Delta) {
        if self.hosting.as_ref() == Some(fence) {
            self.publish(&Event::Delta(writing.clone(), delta));
        }
    }

    pub(crate) fn publish(&mut self, event: &Event) {
        self.viewers.retain(|viewer| viewer.push(event));
        match event {
            Event::Delta(writing, delta) => self.remember(writing, delta),
            Event::Stored(entry) => {
                self.unfinished.retain(|reply| entry.message().is_none_or(|message| message.id != reply.writing.id));
            }
            Event::Updated(_) | Event::Emitted(_) | Event::Status(_) => {}
            Event::Settled(..) => (self.hosting, self.unfinished) = (None, Vec::new()),
        }
    }

    pub(crate) fn detach_all(&mut self, why: Detached) {
        self.unfinished.clear();
        self.viewers.drain(..).for_each(|viewer| viewer.close(why));
    }

    pub(crate) fn unfinished(&self) -> &[Unfinished] {
        &self.unfinished
    }

    /// The deltas that a viewer who joins now has missed.
    pub(crate) fn missed(&self) -> Vec<Event> {
        let deltas = |reply: &Unfinished| {
            let writing = reply.writing.clone();
            reply.parts.clone().into_iter().map(move |part| Event::Delta(writing.clone(), part))
        };
        self.unfinished.iter().flat_map(deltas).collect()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.viewers.iter().filter(|viewer| viewer.interest == Interest::Onlooker).count() >= MAX_ONLOOKERS
    }

    fn remember(&mut self, writing: &Arc<Writing>, delta: &Delta) {
        let Some(reply) = self.unfinished.iter_mut().find(|reply| reply.writing.id == writing.id) else {
            return self.unfinished.push(Unfinished { writing: writing.clone(), parts: vec![delta.clone()] });
        };
        match reply.parts.iter_mut().find(|part| part.channel == delta.channel) {
            Some(part) => part.text.push_str(&delta.text),
            None => reply.parts.push(delta.clone()),
        }
    }
}
