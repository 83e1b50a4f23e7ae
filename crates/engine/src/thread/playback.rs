//! Plays a stretch of a thread as activities: first what is stored of it, and then what a viewer hears.

use std::{collections::VecDeque, sync::Arc};

use everthread_core::{
    activity::{Activity, Projector},
    event::{Detached, Event},
    history::{Entry, History},
    id::Seq,
    thread::Thread,
};

use super::{
    replica::Replica,
    viewer::{SMALL_BYTES, Viewer},
};
use crate::{error::Result, quota::Reservation};

/// One step plays events of about this many bytes, so that a slow client never has all of a long run encoded at once.
const STEP_BYTES: usize = 64 << 10;

/// What a playback keeps besides the calls and replies that are open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    /// All of the thread's history, for as long as a run is being played. It then gives checkpoints.
    History,
}

/// It ends with its run's next park or end, unless it follows the whole thread.
#[derive(Default)]
pub struct Playback {
    projector: Projector,
    backlog: VecDeque<Event>,
    /// `None` once nothing follows the backlog.
    viewer: Option<Viewer>,
    follows_thread: bool,
    /// The run is to start before any of its events have come.
    starts_at_once: bool,
    /// For a backlog that is large.
    room: Option<Reservation>,
    keeper: Option<Box<Keeper>>,
}

/// Finds the history for a playback that keeps it.
struct Keeper {
    replica: Arc<Replica>,
    thread: Thread,
    /// The end of what lay before the playback, which need not be read again.
    at_hand: History,
    room: Option<Reservation>,
}

impl Playback {
    /// The rest of a run that `projector` has been brought up to.
    pub fn new(projector: Projector, viewer: Viewer) -> Self {
        Self { projector, viewer: Some(viewer), starts_at_once: true, ..Self::default() }
    }

    /// One run's `events`, which follow `before`, and then the viewer's.
    pub(crate) fn of_run(before: &History, events: impl IntoIterator<Item = Event>, viewer: Option<Viewer>) -> Self {
        let backlog = VecDeque::from_iter(events);
        let starts_at_once = !matches!(backlog.front(), Some(Event::Stored(first)) if first.segment_start().is_some());
        Self { projector: Projector::after(before), backlog, viewer, starts_at_once, ..Self::default() }
    }

    /// `events`, and then all that the viewer hears, run after run.
    pub(crate) fn of_thread(events: impl IntoIterator<Item = Event>, viewer: Viewer) -> Self {
        Self { backlog: VecDeque::from_iter(events), viewer: Some(viewer), follows_thread: true, ..Self::default() }
    }

    /// Makes it keep the history of `thread`, of which `at_hand` is any part that ends where the playback begins.
    pub(crate) fn keeping(self, keep: Keep, replica: &Arc<Replica>, thread: &Thread, at_hand: History) -> Self {
        let keeper = || Box::new(Keeper { replica: replica.clone(), thread: thread.clone(), at_hand, room: None });
        Self { keeper: (keep == Keep::History).then(keeper), ..self }
    }

    /// Counts a large backlog against the owner's bytes in flight until it is played.
    pub(crate) async fn counted(self, replica: &Replica, thread: &Thread) -> Self {
        Self { room: room_for(replica, thread, self.backlog.iter().map(Event::weight).sum()).await, ..self }
    }

    /// Whether all has been played.
    pub fn is_over(&self) -> bool {
        self.viewer.is_none() && !self.has_backlog()
    }

    /// Whether it has yet to play what had happened when it was made.
    pub fn has_backlog(&self) -> bool {
        self.starts_at_once || !self.backlog.is_empty()
    }

    /// Says that its client is still reading, while it passes on something large.
    pub fn note_progress(&self) {
        self.viewer.iter().for_each(Viewer::note_progress);
    }

    /// Plays what has happened so far, and waits for nothing more.
    pub async fn catch_up(&mut self, out: &mut impl FnMut(Activity<'_>)) {
        while self.has_backlog() {
            self.step(out).await;
        }
    }

    /// Plays the next few events, and waits for one if need be. Cancelling the wait loses none.
    pub async fn step(&mut self, out: &mut impl FnMut(Activity<'_>)) {
        if std::mem::take(&mut self.starts_at_once) {
            return self.projector.start_run(out);
        }
        if let Some(viewer) = self.viewer.as_mut().filter(|_| self.backlog.is_empty()) {
            self.room = None;
            match viewer.next().await {
                Ok(events) => self.backlog = events.into(),
                Err(why) => return self.detach(why, out),
            }
        }
        let mut bytes = 0;
        while let Some(event) = self.backlog.front().filter(|_| bytes < STEP_BYTES) {
            if let (Some(keeper), Event::Stored(entry)) = (&mut self.keeper, event)
                && !self.projector.keeps_history()
                && needs_history(entry)
            {
                match Box::pin(keeper.read(entry.seq.previous())).await {
                    Ok(history) => self.projector.keep_history(Some(history)),
                    // The client finds the rest when it comes back.
                    Err(_) => return self.detach(Detached::Moved, out),
                }
            }
            // A checkpoint is sent whole, so it fills a step, and messages that come together share one.
            let has_next = matches!(self.backlog.get(1), Some(Event::Stored(next)) if is_input(next));
            self.projector.push(event, &mut |activity| match activity {
                Activity::Checkpoint(_) if has_next => {}
                Activity::Checkpoint(_) => {
                    bytes += STEP_BYTES;
                    out(activity);
                }
                _ => out(activity),
            });
            bytes += event.weight();
            if matches!(self.backlog.pop_front(), Some(Event::Settled(..))) && !self.follows_thread {
                (self.backlog, self.viewer) = (VecDeque::new(), None);
            }
            if let Some(keeper) = self.keeper.as_mut().filter(|_| !self.projector.is_in_run()) {
                keeper.room = None;
                self.projector.keep_history(None);
            }
        }
    }

    fn detach(&mut self, why: Detached, out: &mut impl FnMut(Activity<'_>)) {
        self.projector.detach(why, out);
        (self.backlog, self.viewer) = (VecDeque::new(), None);
    }
}

impl Keeper {
    /// All entries up to and including `until`.
    async fn read(&mut self, until: Seq) -> Result<History> {
        if self.room.is_none() {
            self.room = room_for(&self.replica, &self.thread, self.thread.extent.bytes).await;
        }
        let history = match self.at_hand.end() == until {
            true => self.replica.complete(&self.thread, &self.at_hand).await?,
            false => self.replica.read_entries(&self.thread, Seq::default(), until).await?.into_iter().collect(),
        };
        self.at_hand = History::default();
        Ok(history)
    }
}

fn needs_history(entry: &Entry) -> bool {
    entry.segment_start().is_some() || (entry.lane.is_root() && entry.message().is_some() && !entry.is_queued())
}

/// Whether it is a message of the root's that no model has written in this run.
fn is_input(entry: &Entry) -> bool {
    entry.lane.is_root() && !entry.is_queued() && entry.message().is_some_and(|message| message.reply.is_none())
}

async fn room_for(replica: &Replica, thread: &Thread, bytes: usize) -> Option<Reservation> {
    if bytes > SMALL_BYTES { Some(replica.await_room_in_flight(&thread.owner, bytes).await) } else { None }
}
