//! The task that works on one run, under one lease.
//!
//! Everything that the run waits for (model requests, tool calls) is a child of one future, so stopping the run is
//! dropping that future, and nothing can be left running.

mod attachments;
mod calls;
mod compact;
mod ending;
mod judge;
mod lane;
mod reply;
mod sides;
mod workflow;

use std::{
    collections::HashSet,
    ops::{ControlFlow, Deref},
    panic::AssertUnwindSafe,
    sync::Arc,
};

use everthread_core::{
    history::{History, Sides},
    id::{CallId, Fence, Seq},
    message::{Lane, Message, Role},
    run::{Cause, Outcome},
    thread::{ClientSide, RetiredCalls, Segment},
};
use everthread_telemetry::Origin;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::lane::LaneEnd;
use crate::{
    error::Result,
    observe::Invocation,
    thread::{ActiveThread, Assignment, Halt, RunPermit, retry_until_stored},
    work::WorkContext,
};

struct Runner {
    work: WorkContext,
    active: Arc<ActiveThread>,
    segment: Segment,
    fence: Fence,
    stop: CancellationToken,
    /// Every call id in the thread, those of replies still being written included.
    call_ids: Mutex<HashSet<CallId>>,
}

impl Deref for Runner {
    type Target = WorkContext;

    fn deref(&self) -> &WorkContext {
        &self.work
    }
}

/// Starts the task that works on a segment.
pub(crate) fn start_runner(Assignment { replica, active, thread, segment, fence, stop, permit }: Assignment) {
    let work = WorkContext::new(&replica, thread, Some(fence.clone()));
    Runner { work, active, segment, fence, stop, call_ids: Mutex::default() }.spawn(permit);
}

impl Runner {
    fn spawn(self, permit: RunPermit) {
        let origin = Origin::of_run(&self.thread.id, self.thread.run.as_ref().map(|run| &run.id));
        let (invocation, origin) = Invocation::begin(origin, &self.segment.route);
        let tasks = self.replica.tasks.clone();
        let work = async move {
            let mut permit = permit;
            loop {
                let end = self.work_until_halted().await;
                // Given back first: a client that hears of the end may start its next run at once.
                drop(permit);
                if let ControlFlow::Break(outcome) = self.conclude(end).await {
                    return invocation.end_run(&self.catalog, &self.segment.route, outcome.as_ref());
                }
                permit = self.replica.permits.force(&self.thread.owner.id);
            }
        };
        tasks.spawn(origin.scope(work));
    }

    async fn work_until_halted(&self) -> Result<LaneEnd, Halt> {
        tokio::select! {
            biased;
            () = self.stop.cancelled() => Err(Halt::Stopped),
            () = self.replica.drained.cancelled() => Err(Halt::Draining),
            end = AssertUnwindSafe(self.work()).catch_unwind() => end.unwrap_or_else(|_| {
                Ok(LaneEnd::bare(Outcome::failed(Cause::Other, "The run hit a bug in the server")))
            }),
        }
    }

    async fn work(&self) -> Result<LaneEnd, Halt> {
        let agent = self.catalog.agent(&self.segment.route)?;
        let history = self.history().await?;
        self.call_ids.lock().extend(history.taken_call_ids().cloned());
        drop(history);
        if self.thread.horizon > Seq::default() {
            let retired =
                retry_until_stored(|| async { Ok(self.replica.store().threads().item(&self.thread, "").await?) });
            let RetiredCalls(retired) = retired.await?.unwrap_or_default();
            self.call_ids.lock().extend(retired);
        }
        if self.thread.has_client && self.client.get().is_none() {
            let client =
                retry_until_stored(|| async { Ok(self.replica.store().threads().item(&self.thread, "").await?) });
            let _ = self.client.set(Box::new(client.await?.unwrap_or_default()));
        }
        // Boxed, so that the many runs that are plain chats carry none of the others' state.
        match &agent.definition.workflow {
            Some(file) => Box::pin(self.run_workflow(agent, file)).await,
            None if agent.sides() == Sides::USUAL => self.drive(agent, &Lane::ROOT, Role::Assistant).await,
            None => Box::pin(self.alternate(agent)).await,
        }
    }

    /// The history from which a lane takes its next step. Waiting messages join the root's before it asks the model.
    async fn history_for(&self, lane: &Lane) -> Result<History, Halt> {
        self.with_fenced_tx(|mut tx| async move {
            let history = tx.history().await?;
            if !lane.is_root() || tx.thread.queue.queued == 0 || !history.open_calls().is_empty() {
                return Ok(history);
            }
            let queued = tx.queued_messages().await?;
            tx.join(&queued);
            let joined = tx.projected(&history);
            tx.commit().await?;
            Ok(joined)
        })
        .await
    }

    /// What the client brings to a lane. Subagents do without it.
    fn client_of(&self, lane: &Lane) -> Option<&ClientSide> {
        self.client.get().filter(|_| lane.is_root()).map(Box::as_ref)
    }

    async fn say(&self, lane: &Lane, message: impl Into<Arc<Message>>) -> Result<(), Halt> {
        let message = message.into();
        self.write(|tx| {
            tx.say(lane, message.clone());
            Ok(())
        })
        .await
    }
}
