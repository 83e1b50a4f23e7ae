//! Plays a run or one of its segments from its start, whether it is queued, in flight or over.

use std::{sync::Arc, time::Duration};

use everthread_core::{
    activity::Position,
    event::{Detached, Event},
    history::{Entry, History, SegmentEnd},
    id::{RunId, SegmentId},
    run::{Outcome, RunRecord, RunStatus},
    thread::Thread,
};
use everthread_store::StoredRun;

use super::{
    Accepted, Engine, RunStream,
    handle::{ForActivity, ThreadHandle},
};
use crate::{
    access::Caller,
    error::{Error, Result, retry_on_conflict},
    live::{Interest, Purpose},
    thread::{Keep, Playback},
};

/// What to play.
#[derive(Clone, Debug)]
pub enum Span {
    /// All of a run as if it were one segment, up to where it rests now or next.
    Run(RunId),
    /// One segment, as it ended at the time.
    Segment(SegmentId),
}

/// A span, with its run and its thread as they stood when the playback was made.
pub struct Played {
    pub thread: Thread,
    pub record: RunRecord,
    pub playback: Playback,
}

impl Span {
    pub fn run(&self) -> RunId {
        match self {
            Self::Run(run) => run.clone(),
            Self::Segment(segment) => segment.run(),
        }
    }

    fn first_segment(&self) -> SegmentId {
        match self {
            Self::Run(run) => run.first_segment(),
            Self::Segment(segment) => segment.clone(),
        }
    }

    fn is_queued_on(&self, thread: &Thread) -> bool {
        thread.has_queued(&self.run()) && self.first_segment() == self.run().first_segment()
    }

    fn is_in_flight_on(&self, thread: &Thread) -> bool {
        thread.segment().is_some_and(|segment| match self {
            Self::Run(run) => thread.latest_run(run).is_some(),
            Self::Segment(id) => segment.id == *id,
        })
    }

    /// Splits `history`, which ends with the run's latest entry, into what lies before the span and the span's events.
    /// `end` is how the run stands, if it is at rest. The events are empty if the span is not in the history.
    fn cut(&self, history: &History, end: Option<SegmentEnd>) -> (History, Vec<Event>) {
        let Some(start) = history.start_of(&self.first_segment()).map(|start| start.seq.previous()) else {
            return (history.clone(), Vec::new());
        };
        let own_end = history.after(start).iter().find_map(|entry| Some((entry.seq, entry.segment_end()?.clone())));
        let (last, end) = match (self, own_end) {
            (Self::Segment(_), Some((last, end))) => (last, Some(end)),
            _ => (history.end(), end),
        };
        let played = history.until(last);
        let stored = played.after(start).iter().cloned().map(Event::Stored);
        (history.until(start), stored.chain(end.map(|end| Event::Settled(end, played.clone()))).collect())
    }
}

impl RunStream {
    /// Plays `span` from its start, the client's own input included. That is how it is played to a client that comes
    /// back, so the positions are the same.
    pub fn play(self, span: &Span, keep: Keep) -> Playback {
        let Self { mut viewer, before, .. } = self;
        let ((before, events), source) = (span.cut(&before, None), viewer.take_source());
        let playback = Playback::of_run(&before, events, Some(viewer));
        match source {
            Some((replica, thread)) => playback.keeping(keep, &replica, &thread, before),
            None => playback,
        }
    }
}

impl Engine {
    /// What is stored of a span. Its playback has no end if the span is not over, and waits for nothing.
    pub async fn read_span(&self, caller: &Caller, span: &Span, keep: Keep) -> Result<Played> {
        self.play_stored(self.active_run(caller, &span.run()).await?, span, keep).await
    }

    /// A span from its start, and what is yet to come of it.
    pub async fn follow_span(&self, caller: &Caller, span: &Span, keep: Keep) -> Result<Played> {
        let stored = self.active_run(caller, &span.run()).await?;
        if !span.is_queued_on(&stored.thread) && !span.is_in_flight_on(&stored.thread) {
            return self.play_stored(stored, span, keep).await;
        }
        let _subscribed = self.replica.await_snapshot(&stored.thread).await?;
        match retry_on_conflict(|| self.play_live(caller, &stored, span, keep)).await? {
            Some(played) => {
                Ok(Played { playback: played.playback.counted(&self.replica, &played.thread).await, ..played })
            }
            None => self.play_stored(self.readable_run(caller, &span.run()).await?, span, keep).await,
        }
    }

    /// Waits for the next park or the end of what a submission has begun, also if its run moves to another replica,
    /// and then plays all of `span`. The submission must follow its [outcome](super::Follow::Outcome).
    pub async fn await_span(&self, caller: &Caller, accepted: Accepted, span: &Span, keep: Keep) -> Result<Playback> {
        let RunStream { mut viewer, .. } = accepted.stream.ok_or(Error::AccessDenied)?;
        let source = viewer.take_source();
        match (viewer.settled().await, source) {
            (Ok((end, history)), Some((replica, thread))) if history.start_of(&span.first_segment()).is_some() => {
                let (before, events) = span.cut(&history, Some(end));
                return Ok(Playback::of_run(&before, events, None).keeping(keep, &replica, &thread, before));
            }
            (Err(Detached::Deleted), _) => return Err(Error::ThreadNotFound),
            (Err(Detached::Unauthenticated(lapse)), _) => return Err(Error::Lapsed(lapse)),
            (Err(Detached::Moved), _) => {
                self.await_segment(caller, &accepted.segment.ok_or(Error::RunNotFound)?).await?
            }
            _ => {}
        }
        Ok(self.read_span(caller, span, keep).await?.playback)
    }

    /// Waits until a run is waiting or over, on whichever replica.
    pub async fn await_rest(&self, caller: &Caller, run: &RunId) -> Result<()> {
        let is_at_rest = self.await_run(caller, run, Duration::MAX).await?.record.status.is_at_rest();
        if is_at_rest || !self.replica.draining.is_cancelled() { Ok(()) } else { Err(Error::Draining) }
    }

    /// A run for a caller who may see what its thread's routes have done.
    async fn active_run(&self, caller: &Caller, id: &RunId) -> Result<StoredRun> {
        let stored = self.readable_run(caller, id).await?;
        self.check_routes(caller, &stored.thread).await.map(|()| stored)
    }

    async fn play_stored(
        &self,
        StoredRun { record, thread, .. }: StoredRun,
        span: &Span,
        keep: Keep,
    ) -> Result<Played> {
        let history = self.replica.read_entries_of(&thread, &record).await?;
        let end = resting_end(&record, &history).filter(|_| !span.is_in_flight_on(&thread));
        let (before, mut events) = span.cut(&history, end.clone());
        if events.is_empty() {
            // The run has not started, or has been rewound. No other segment of it can be named.
            if span.first_segment() != record.id.first_segment() {
                return Err(Error::RunNotFound);
            }
            events.extend(end.map(|end| Event::Settled(end, History::default())));
        }
        let playback = Playback::of_run(&before, events, None).keeping(keep, &self.replica, &thread, before);
        Ok(Played { playback: playback.counted(&self.replica, &thread).await, thread, record })
    }

    /// `None` if the span has ended meanwhile.
    async fn play_live(&self, caller: &Caller, stored: &StoredRun, span: &Span, keep: Keep) -> Result<Option<Played>> {
        let mut tx = self.begin_for_run(&stored.thread).await?;
        self.replica.refuse_if_draining()?;
        let (pass, run) = (self.stream_pass(caller, Purpose::Watch)?, span.run());
        let (before, events, viewer) = if span.is_queued_on(&tx.thread) {
            (History::default(), Vec::new(), tx.watch_queued(Interest::Onlooker, &run))
        } else if span.is_in_flight_on(&tx.thread) {
            let (before, mut events) = span.cut(&tx.run_history().await?, None);
            let (unfinished, viewer) = tx.watch_from_now(Interest::Onlooker);
            events.extend(unfinished);
            (before, events, viewer)
        } else {
            return Ok(None);
        };
        let (thread, record) = (tx.thread.clone(), tx.thread.latest_run(&run).unwrap_or(&stored.record).clone());
        tx.commit_if_changed().await?;
        let playback = Playback::of_run(&before, events, Some(viewer.without_history().with_pass(pass)));
        Ok(Some(Played { playback: playback.keeping(keep, &self.replica, &thread, before), thread, record }))
    }
}

impl ThreadHandle<ForActivity> {
    /// Plays the thread a segment at a time, and then all that happens on it. It begins with the latest run, or with
    /// the one that a client has `seen` part of.
    pub async fn play(&self, seen: Option<Position>, keep: Keep) -> Result<Playback> {
        let replica = &self.engine.replica;
        let pass = self.engine.stream_pass(&self.caller, Purpose::Watch)?;
        let _subscribed = replica.await_snapshot(&self.thread).await?;
        let (thread, history, unfinished, viewer) = retry_on_conflict(|| async {
            let mut tx = replica.begin(&self.thread).await?;
            replica.refuse_if_draining()?;
            if self.is_guest() && !tx.thread.is_handed_to(&self.caller) {
                return Err(Error::AccessDenied);
            }
            let (thread, history) = (tx.thread.clone(), tx.run_history().await?);
            let (unfinished, viewer) = tx.watch_from_now(Interest::Thread);
            tx.commit_if_changed().await.map(|()| (thread, history, unfinished, viewer))
        })
        .await?;
        let (history, before) = match seen.map(Position::entry).filter(|seen| *seen < thread.run_anchor) {
            Some(seen) => {
                let whole = replica.complete(&thread, &history).await?;
                let before = whole.until(seen).current_run().first().map(|start| start.seq.previous());
                (whole, before.unwrap_or_default())
            }
            None => (history, thread.run_anchor),
        };
        let events = segment_events(history.after(before), &history).chain(unfinished);
        let playback = Playback::of_thread(events, viewer.with_pass(pass).for_guest(self.is_guest()));
        Ok(playback.keeping(keep, replica, &thread, history.until(before)).counted(replica, &thread).await)
    }
}

/// The events that a viewer had of `entries`, which are part of `history`.
pub(super) fn segment_events(entries: &[Arc<Entry>], history: &History) -> impl Iterator<Item = Event> {
    entries.iter().flat_map(|entry| {
        let end = entry.segment_end().map(|end| Event::Settled(end.clone(), history.until(entry.seq)));
        [Event::Stored(entry.clone())].into_iter().chain(end)
    })
}

/// How a run stands as a whole, if it is at rest. Its last segment may have ended otherwise, since a run can be given
/// up while it is parked.
fn resting_end(record: &RunRecord, history: &History) -> Option<SegmentEnd> {
    let last = history.entries().iter().rev().find_map(|entry| entry.segment_end()).cloned();
    let outcome = match record.status {
        RunStatus::Queued | RunStatus::Running | RunStatus::Sleeping => return None,
        RunStatus::Waiting | RunStatus::Completed if last.is_some() => return last,
        RunStatus::Waiting | RunStatus::Completed => Outcome::Completed,
        RunStatus::Failed | RunStatus::Cancelled => record.failure.clone().unwrap_or(Outcome::Cancelled),
    };
    Some(SegmentEnd { segment: record.id.first_segment(), outcome, output: None })
}
