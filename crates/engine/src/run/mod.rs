//! The task that works on one run, under one lease.
//!
//! Everything that the run waits for (model requests, tool calls) is a child of one future, so stopping the run is
//! dropping that future, and nothing can be left running.

mod attachments;
mod calls;
mod ending;
mod gate;
mod lane;
mod reply;

use std::{collections::HashSet, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use everthread_core::{CallId, Cause, Fence, History, Lane, Message, Outcome, Run, Step, Thread};
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use self::lane::LaneEnd;
use crate::{
    Catalog, Engine, Error,
    cell::{Cell, RunnerLink},
    edit::Edit,
    slots::Slot,
};

/// How much of a call's arguments or input a prompt shows.
pub(crate) const PREVIEW_CHARS: usize = 500;
const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(1);

pub(crate) struct Runner {
    pub(crate) engine: Engine,
    pub(crate) catalog: Arc<Catalog>,
    cell: Arc<Cell>,
    /// The head as the run found it.
    pub(crate) thread: Thread,
    run: Run,
    fence: Fence,
    stop: CancellationToken,
    /// Every call id in the thread, those of replies still being written included.
    call_ids: Mutex<HashSet<CallId>>,
    /// Keeps parallel calls from overwriting each other's edits to a file.
    pub(crate) writing_files: tokio::sync::Mutex<()>,
}

/// Why a runner stops before its lane's end.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Halt {
    #[error("the run was stopped")]
    Stopped,
    #[error("the server is shutting down")]
    Draining,
    #[error("the run is no longer this server's")]
    Fenced,
    #[error(transparent)]
    Engine(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        if matches!(error, Error::ThreadNotFound) { Self::Fenced } else { Self::Engine(error) }
    }
}

impl Runner {
    pub(crate) fn new(engine: &Engine, cell: &Arc<Cell>, thread: &Thread, run: &Run, link: &RunnerLink) -> Self {
        Self {
            engine: engine.clone(),
            catalog: engine.catalog(),
            cell: cell.clone(),
            thread: thread.clone(),
            run: run.clone(),
            fence: link.fence.clone(),
            stop: link.stop.clone(),
            call_ids: Mutex::default(),
            writing_files: Default::default(),
        }
    }

    pub(crate) fn spawn(self, slot: Slot) {
        let span = tracing::info_span!(parent: None, "run", thread = %self.thread.id, run = %self.run.id);
        let tasks = self.engine.0.tasks.clone();
        let work = async move {
            let mut slot = slot;
            loop {
                let end = self.work_until_halted().await;
                // Given back first: a client that hears of the end may start its next run at once.
                drop(slot);
                if self.conclude(end).await.is_break() {
                    return;
                }
                slot = self.engine.0.slots.force();
            }
        };
        tasks.spawn(work.instrument(span));
    }

    async fn work_until_halted(&self) -> Result<LaneEnd, Halt> {
        tokio::select! {
            biased;
            () = self.stop.cancelled() => Err(Halt::Stopped),
            () = self.engine.0.drained.cancelled() => Err(Halt::Draining),
            end = AssertUnwindSafe(self.work()).catch_unwind() => end.unwrap_or_else(|_| {
                Ok(LaneEnd::bare(Outcome::failed(Cause::Other, "The run hit a bug in the server")))
            }),
        }
    }

    async fn work(&self) -> Result<LaneEnd, Halt> {
        let agent = self.catalog.agent(&self.run.route)?;
        let history = self.history().await?;
        self.call_ids.lock().extend(history.taken_call_ids().cloned());
        drop(history);
        self.drive(agent, &Lane::ROOT).await
    }

    async fn history(&self) -> Result<History, Halt> {
        self.persistently(|mut edit| async move { Ok(edit.history().await?) }).await
    }

    /// The history from which a lane takes its next step. Waiting messages join the root's before it asks the model.
    async fn history_for(&self, lane: &Lane) -> Result<History, Halt> {
        self.persistently(|mut edit| async move {
            let history = edit.history().await?;
            if !lane.is_root() || edit.thread.inbox.waiting == 0 || matches!(history.next_step(lane), Step::Tools(_)) {
                return Ok(history);
            }
            let waiting = edit.waiting().await?;
            edit.join(&waiting);
            let joined = edit.projected(&history);
            edit.commit().await?;
            Ok(joined)
        })
        .await
    }

    async fn say(&self, lane: &Lane, message: Message) -> Result<(), Halt> {
        let message = Arc::new(message);
        self.write(|edit| {
            edit.say(lane, message.clone());
            Ok(())
        })
        .await
    }

    /// Stores one change under this runner's lease. `change` may be asked more than once.
    pub(crate) async fn write(&self, change: impl Fn(&mut Edit) -> Result<(), Halt>) -> Result<(), Halt> {
        let change = &change;
        self.persistently(|mut edit| async move {
            change(&mut edit)?;
            Ok(edit.commit().await?)
        })
        .await
    }

    /// Gives `attempt` an edit of the thread, as long as the lease is this runner's, until it has its way.
    pub(crate) async fn persistently<T, F>(&self, attempt: impl Fn(Edit) -> F) -> Result<T, Halt>
    where
        F: Future<Output = Result<T, Halt>>,
    {
        self.patiently(|| async {
            let edit = self.engine.edit(&self.thread).await?;
            let ours = edit.thread.lease().is_some_and(|lease| lease.fence == self.fence);
            if ours { attempt(edit).await } else { Err(Halt::Fenced) }
        })
        .await
    }

    /// Tries until the store answers. The run has paid for what it wants to store, so an outage only delays it.
    async fn patiently<T, F>(&self, attempt: impl Fn() -> F) -> Result<T, Halt>
    where
        F: Future<Output = Result<T, Halt>>,
    {
        let mut pause = FIRST_RETRY;
        loop {
            match attempt().await {
                Err(Halt::Engine(error)) if error.is_conflict() => {}
                Err(Halt::Engine(error)) if error.is_outage() => {
                    tracing::warn!(%error, "waiting for the store");
                    tokio::time::sleep(pause).await;
                    pause = LONGEST_RETRY.min(pause * 2);
                }
                result => return result,
            }
        }
    }
}

impl From<everthread_store::Error> for Halt {
    fn from(error: everthread_store::Error) -> Self {
        Self::Engine(error.into())
    }
}
