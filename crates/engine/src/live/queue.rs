//! One viewer's backlog. Pushing never waits: a viewer that stops reading is dropped instead.

use std::{
    collections::VecDeque,
    task::{Context, Poll, Waker},
    time::Duration,
};

use everthread_core::{
    event::{Detached, Event},
    history::History,
    id::{RunId, Seq},
};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::Interest;
use crate::error::Result;

const FULL_BYTES: usize = 1 << 20;
const FULL_EVENTS: usize = 1024;
/// A full queue overflows only once its viewer has taken nothing for a while, since a fast model can fill it between
/// two reads of a viewer that is doing all it can. This is the patience at [`FULL_BYTES`]; it shrinks as the queue
/// grows, down to [`LEAST_PATIENCE`].
const PATIENCE: Duration = Duration::from_secs(12);
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
/// Bounds what a viewer that reads, but too slowly, can make the server hold.
const HOPELESS_BYTES: usize = 128 << 20;
/// Deltas are merged, and events handed out, in pieces of about this size.
const PIECE_BYTES: usize = 64 << 10;

pub(crate) struct Queue {
    pub(crate) interest: Interest,
    /// Entries up to here are no part of the viewer's run.
    after: Seq,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    events: VecDeque<Event>,
    bytes: usize,
    /// Since when the queue has been full with no sign of life from the viewer.
    full_since: Option<Instant>,
    closed: Option<Detached>,
    /// The queued run that the viewer is there for. Until that starts, events are none of its business.
    awaited: Option<RunId>,
    waker: Option<Waker>,
}

/// The events that a viewer takes at one time.
#[derive(Default)]
pub(crate) struct Batch {
    pub events: Vec<Event>,
    /// What they weigh together.
    pub bytes: usize,
}

impl Queue {
    pub(crate) fn new(interest: Interest, after: Seq) -> Self {
        Self { interest, after, state: Mutex::default() }
    }

    /// For a viewer of a run that has not started.
    pub(crate) fn awaiting(interest: Interest, run: RunId) -> Self {
        Self { interest, after: Seq::default(), state: Mutex::new(State { awaited: Some(run), ..State::default() }) }
    }

    pub(crate) fn is_awaiting(&self) -> bool {
        self.state.lock().awaited.is_some()
    }

    /// Returns whether the viewer wants further events.
    pub(crate) fn push(&self, event: &Event) -> bool {
        let mut state = self.state.lock();
        if state.passes_over(event) {
            return state.closed.is_none();
        }
        let is_last = matches!(event, Event::Settled(..)) && self.interest != Interest::Thread;
        let without_history;
        let event = match (self.interest, event) {
            (Interest::Deletion, _) => return true,
            (Interest::Outcome | Interest::End, _) if !is_last => return true,
            (_, Event::Stored(entry)) if entry.seq <= self.after => return true,
            // A socket has no use for the history, and would keep it in memory.
            (Interest::Thread, Event::Settled(end, _)) => {
                without_history = Event::Settled(end.clone(), History::default());
                &without_history
            }
            _ => event,
        };
        state.drop_if_stalled();
        if state.closed.is_none() {
            state.enqueue(event);
        }
        state.wake();
        state.closed.is_none() && !is_last
    }

    pub(crate) fn close(&self, why: Detached) {
        let mut state = self.state.lock();
        state.closed.get_or_insert(why);
        state.wake();
    }

    /// Closes the queue, and drops what the viewer has not taken yet.
    pub(crate) fn cut_off(&self, why: Detached) {
        let mut state = self.state.lock();
        state.abandon(why);
        state.wake();
    }

    pub(crate) fn closed(&self) -> Option<Detached> {
        self.state.lock().closed
    }

    pub(crate) fn note_progress(&self) {
        self.state.lock().note_progress();
    }

    pub(crate) fn poll_take(&self, context: &Context<'_>) -> Poll<Result<Batch, Detached>> {
        let mut state = self.state.lock();
        state.note_progress();
        let (mut events, mut bytes) = (Vec::with_capacity(state.events.len().min(FULL_EVENTS)), 0);
        while bytes < PIECE_BYTES
            && let Some(event) = state.events.pop_front()
        {
            bytes += event.weight();
            events.push(event);
        }
        state.bytes -= bytes;
        match state.closed {
            _ if !events.is_empty() => Poll::Ready(Ok(Batch { events, bytes })),
            Some(why) => Poll::Ready(Err(why)),
            None => {
                state.waker = Some(context.waker().clone());
                Poll::Pending
            }
        }
    }
}

impl State {
    /// Whether the event comes before the start of the awaited run.
    fn passes_over(&mut self, event: &Event) -> bool {
        let Some(run) = &self.awaited else { return false };
        match event {
            Event::Stored(entry) if entry.segment_start().is_some_and(|start| start.segment == run.first_segment()) => {
                self.awaited = None;
            }
            Event::Withdrawn(withdrawn) if withdrawn == run => {
                self.closed = Some(Detached::Withdrawn);
                self.wake();
            }
            _ => {}
        }
        self.awaited.is_some()
    }

    fn enqueue(&mut self, event: &Event) {
        if !self.events.back_mut().is_some_and(|last| merge(last, event)) {
            self.events.push_back(event.clone());
        }
        self.bytes += event.weight();
        if self.bytes > FULL_BYTES || self.events.len() > FULL_EVENTS {
            self.full_since.get_or_insert_with(Instant::now);
        }
    }

    fn note_progress(&mut self) {
        self.drop_if_stalled();
        self.full_since = None;
    }

    fn drop_if_stalled(&mut self) {
        let Some(since) = self.full_since else { return };
        let patience = PATIENCE.div_f64(self.bytes.max(FULL_BYTES) as f64 / FULL_BYTES as f64).max(LEAST_PATIENCE);
        if self.bytes > HOPELESS_BYTES || since.elapsed() > patience {
            self.abandon(Detached::Overflow);
        }
    }

    fn abandon(&mut self, why: Detached) {
        *self = Self { closed: Some(why), waker: self.waker.take(), ..Self::default() };
    }

    fn wake(&mut self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

/// Extends `last` with `next`, if they are deltas that follow each other and `last` has room.
pub(super) fn merge(last: &mut Event, next: &Event) -> bool {
    match (last, next) {
        (Event::Delta(last), Event::Delta(next)) => last.delta.text.len() < PIECE_BYTES && last.absorb(next),
        _ => false,
    }
}
