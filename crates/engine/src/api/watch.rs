//! Joins a thread or its run as a viewer. Every viewer that a surface gets is given its pass here.

use everthread_core::{
    event::{Event, Status},
    history::History,
    id::Seq,
    thread::{Segment, Thread},
};

use super::{
    Accepted, Engine, Follow, RunStream,
    handle::{ForActivity, ForRead, ThreadHandle},
};
use crate::{
    access::Caller,
    error::{Error, Result, retry_on_conflict},
    live::{Interest, Purpose, StreamPass, Streams},
    thread::Viewer,
};

/// What a client finds when it comes back to a thread.
pub enum Rejoined {
    Live(Box<LiveRun>),
    AtRest(Box<Thread>, History),
    /// The run has all the onlookers it may have.
    Full,
}

/// A run in flight. `history`, then `unfinished`, then the viewer's events are all of it, with nothing twice.
pub struct LiveRun {
    pub segment: Segment,
    pub history: History,
    pub unfinished: Vec<Event>,
    pub viewer: Viewer,
}

/// A view of everything that happens on a thread from one moment on.
pub struct Watch {
    pub status: Status,
    /// The unfinished run's history up to that moment, if there is one.
    pub before: History,
    /// The deltas of the replies that are being written at that moment.
    pub unfinished: Vec<Event>,
    pub viewer: Viewer,
}

impl Engine {
    pub fn streams(&self) -> &Streams {
        &self.streams
    }

    /// The pass for what a submission wants to hear of its run. Ask for it before anything is stored.
    pub(super) fn pass_to_follow(&self, caller: &Caller, follow: Follow) -> Result<Option<StreamPass>> {
        match follow {
            Follow::Nothing => Ok(None),
            Follow::Outcome => self.stream_pass(caller, Purpose::Await).map(Some),
            Follow::Everything => self.stream_pass(caller, Purpose::Follow).map(Some),
        }
    }

    pub(super) fn stream_pass(&self, caller: &Caller, purpose: Purpose) -> Result<StreamPass> {
        self.streams.admit(caller, purpose, self.catalog().limits())
    }
}

impl Accepted {
    pub(super) fn with_pass(self, pass: Option<StreamPass>) -> Self {
        let stream = self.stream.zip(pass).map(|(run, pass)| RunStream { viewer: run.viewer.with_pass(pass), ..run });
        Self { stream, ..self }
    }
}

impl ThreadHandle<ForActivity> {
    pub async fn attach(&self) -> Result<Rejoined> {
        let replica = &self.engine.replica;
        let _subscribed = replica.await_snapshot(&self.thread).await?;
        let mut rejoined = retry_on_conflict(|| async {
            let mut tx = replica.begin(&self.thread).await?;
            let Some(segment) = tx.thread.segment().cloned() else {
                return Ok(Rejoined::AtRest(Box::new(tx.thread.clone()), History::default()));
            };
            replica.refuse_if_draining()?;
            if tx.active().live.lock().is_full() {
                return Ok(Rejoined::Full);
            }
            let (pass, history) = (self.engine.stream_pass(&self.caller, Purpose::Watch)?, tx.run_history().await?);
            let (unfinished, viewer) = tx.watch_from_now(Interest::Onlooker);
            tx.commit_if_changed().await?;
            Ok(Rejoined::Live(Box::new(LiveRun { segment, history, unfinished, viewer: viewer.with_pass(pass) })))
        })
        .await?;
        // The earlier history is read once the thread is no longer locked, so that the run does not wait for it.
        match &mut rejoined {
            Rejoined::Live(live) => live.history = live.viewer.complete(&live.history).await?,
            Rejoined::AtRest(thread, history) => {
                self.take_turn_if_large().await;
                *history = replica.read_history(thread, Seq::default()).await?;
            }
            Rejoined::Full => {}
        }
        Ok(rejoined)
    }
}

impl ThreadHandle<ForRead> {
    pub async fn watch(&self) -> Result<Watch> {
        let (replica, pass) = (&self.engine.replica, self.engine.stream_pass(&self.caller, Purpose::Watch)?);
        let _subscribed = replica.await_snapshot(&self.thread).await?;
        let watch = retry_on_conflict(|| async {
            let mut tx = replica.begin(&self.thread).await?;
            replica.refuse_if_draining()?;
            if self.is_guest() && !tx.thread.is_handed_to(&self.caller) {
                return Err(Error::AccessDenied);
            }
            let before = tx.salvaged_history().await?;
            let (status, (unfinished, viewer)) = (tx.thread.status(), tx.watch_from_now(Interest::Thread));
            tx.commit_if_changed().await?;
            Ok(Watch { status, before, unfinished, viewer })
        })
        .await?;
        Ok(Watch { viewer: watch.viewer.with_pass(pass).for_guest(self.is_guest()), ..watch })
    }
}
