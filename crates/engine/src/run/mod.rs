//! The task that works on one run, under one lease.
//!
//! Everything that the run waits for (model requests, tool calls) is a child of one future, so stopping the run is
//! dropping that future, and nothing can be left running.

mod attachments;
mod calls;
mod compact;
mod ending;
mod graph;
mod judge;
mod lane;
mod meter;
mod output;
mod overflow;
mod reply;
mod room;
mod screen;
mod sides;
mod workflow;

use std::{
    collections::HashSet,
    ops::{ControlFlow, Deref},
    panic::AssertUnwindSafe,
    sync::Arc,
};

use everthread_core::{
    history::{History, OpenCall, Sides},
    id::{CallId, Fence, Seq},
    message::{Lane, Message},
    run::{Cause, Outcome},
    thread::{ClientSide, RetiredCalls, Segment},
};
use everthread_telemetry::Origin;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::watch};
use tokio_util::sync::CancellationToken;

use self::{
    lane::{LaneEnd, Pass, Speaker},
    overflow::MOST_FOR_MODEL,
};
use crate::{
    catalog::Agent,
    error::Result,
    observe::Invocation,
    quota::Reservation,
    thread::{ActiveThread, Assignment, Halt, ThreadTx, retry_until_stored},
    work::WorkContext,
};

struct Runner {
    work: WorkContext,
    active: Arc<ActiveThread>,
    segment: Segment,
    fence: Fence,
    stop: CancellationToken,
    /// Where the latest entry stands that others have written for it, such as an answer.
    news: watch::Receiver<Seq>,
    /// How far it has acted on such entries.
    heard: Mutex<Seq>,
    /// `None` while it dozes, and once it is about to end.
    permit: Mutex<Option<Reservation>>,
    /// How many bytes of history it may have in memory, if that is more than any run may.
    room: Mutex<Option<(usize, Reservation)>>,
    /// Every call id in the thread, those of replies still being written included. `None` if the run has not read
    /// them, and so gives each call an id of its own making.
    call_ids: Mutex<Option<HashSet<CallId>>>,
    /// The files without which a model took a request that it had refused.
    refused_files: Mutex<attachments::Withheld>,
}

impl Deref for Runner {
    type Target = WorkContext;

    fn deref(&self) -> &WorkContext {
        &self.work
    }
}

/// Starts the task that works on a segment.
pub(crate) fn start_runner(Assignment { replica, active, thread, segment, fence, stop, news, permit }: Assignment) {
    let work = WorkContext::new(&replica, thread, Some(fence.clone()));
    Runner {
        work,
        active,
        segment,
        fence,
        stop,
        news,
        heard: Mutex::default(),
        permit: Mutex::new(Some(permit)),
        room: Mutex::default(),
        call_ids: Mutex::default(),
        refused_files: Mutex::default(),
    }
    .spawn();
}

impl Runner {
    fn spawn(self) {
        let origin = Origin::of_run(&self.thread.id, self.thread.run.as_ref().map(|run| &run.id));
        let (invocation, origin) = Invocation::begin(origin, &self.segment.route);
        // A run stays beside the connection that waits for it. Others move, since one request may start any number.
        let is_awaited = self.active.live.lock().has_waiting_client();
        let runtime = if is_awaited { Handle::current() } else { self.replica.runtime.clone() };
        let tasks = self.replica.tasks.clone();
        let work = async move {
            loop {
                let end = self.work_until_halted().await;
                // Given back first: a client that hears of the end may start its next run at once.
                self.permit.lock().take();
                if let ControlFlow::Break(outcome) = self.conclude(end).await {
                    Box::pin(self.tab.settle(&self.replica, &self.thread)).await;
                    return invocation.end_run(&self.catalog, &self.segment.route, outcome.as_ref());
                }
                *self.permit.lock() = Some(self.replica.force_permit(&self.thread.owner));
            }
        };
        tasks.spawn_on(origin.scope(work), &runtime);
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
        if let Some(failure) = self.segment.failure_by_loss() {
            return Ok(LaneEnd::bare(failure));
        }
        *self.heard.lock() = self.segment.news.max(*self.news.borrow());
        let agent = self.catalog.agent(&self.segment.route)?;
        self.prepare_history(agent).await?;
        if self.thread.has_client && self.client.get().is_none() {
            let client =
                retry_until_stored(|| async { Ok(self.replica.store().threads().item(&self.thread, "").await?) });
            let _ = self.client.set(Box::new(client.await?.unwrap_or_default()));
        }
        // Boxed, so that the many runs that are plain chats carry none of the others' state.
        match &agent.definition.workflow {
            Some(file) => Box::pin(self.outliving_workers(|| self.pass_workflow(agent, file))).await,
            None if agent.definition.runnable.is_some() => {
                Box::pin(self.outliving_workers(|| self.pass_graph(agent))).await
            }
            None if agent.sides() == Sides::USUAL => self.drive(Speaker::assistant(agent, const { &Lane::ROOT })).await,
            None => Box::pin(self.alternate(agent)).await,
        }
    }

    /// Begins a new pass whenever one loses its worker, unless that keeps happening.
    async fn outliving_workers<F>(&self, pass: impl Fn() -> F) -> Result<LaneEnd, Halt>
    where
        F: Future<Output = Result<Pass, Halt>>,
    {
        let kind = self.segment.route.kind();
        loop {
            let reason = match pass().await? {
                Pass::Ended(end) => return Ok(end),
                Pass::Lost(reason) => reason,
            };
            let goes_on = self.with_fenced_tx(|mut tx| async move {
                let goes_on = tx.outlive_worker();
                tx.commit_if_changed().await?;
                Ok(goes_on)
            });
            if !goes_on.await? {
                let times = Segment::MAX_LOSSES;
                let message =
                    format!("The {kind} lost its worker {times} times in a row without making progress: {reason}");
                return Ok(LaneEnd::bare(Outcome::failed(Cause::Lost, message)));
            }
            tracing::warn!(reason, "replaying a {kind} that lost its worker");
        }
    }

    /// Waits for room for what the run will read, and notes the call ids in that.
    async fn prepare_history(&self, agent: &Agent) -> Result<(), Halt> {
        let (has_model, extent) = (agent.definition.has_prompt(), &self.thread.extent);
        self.make_room(if has_model { room::for_model(extent) } else { extent.of_run }).await?;
        if has_model && extent.after_horizon() > MOST_FOR_MODEL {
            Box::pin(self.sum_up_overflow(agent)).await?;
        }
        if has_model || self.thread.run_anchor == Seq::default() {
            let ids = self.with_fenced_tx(|mut tx| async move {
                let retired = if tx.thread.horizon > Seq::default() { tx.item("").await? } else { None };
                let (RetiredCalls(retired), history) = (retired.unwrap_or_default(), tx.history().await?);
                Ok(history.taken_call_ids().cloned().chain(retired).collect())
            });
            let ids = ids.await?;
            *self.call_ids.lock() = Some(ids);
        }
        Ok(())
    }

    /// Whether others have written something for the run that it has not acted on. It must not wait then.
    fn has_news(&self, tx: &ThreadTx) -> bool {
        tx.thread.segment().is_some_and(|segment| segment.news > *self.heard.lock())
    }

    /// The history from which a lane takes its next step, and whether the lane is handed over. Unless it is, waiting
    /// messages join the root's before it asks the model.
    async fn history_for(&self, lane: &Lane) -> Result<(History, bool), Halt> {
        self.with_fenced_tx(|mut tx| async move {
            let (history, is_handed_over) = (tx.run_history().await?, lane.is_root() && tx.thread.handover.is_some());
            if !lane.is_root() || is_handed_over || tx.thread.queue.queued == 0 || !history.open_calls().is_empty() {
                return Ok((history, is_handed_over));
            }
            let queued = tx.queued_messages().await?;
            tx.join(&queued);
            let joined = tx.projected(&history);
            tx.commit().await?;
            Ok((joined, false))
        })
        .await
    }

    /// What a lane's model is shown. A thread that has outgrown its limit asks no model.
    async fn history_for_model(&self, lane: &Lane) -> Result<History, Halt> {
        let read = self.with_fenced_tx(|mut tx| async move {
            tx.check_size()?;
            let bytes = room::for_model(&tx.thread.extent);
            // Subagents work side by side, and share the room that the run has.
            Ok(if lane.is_root() && !self.try_room(bytes) {
                Err(bytes)
            } else {
                Ok(compact::history_of(&mut tx, lane).await?)
            })
        });
        match read.await? {
            Ok(history) => Ok(history),
            Err(bytes) => {
                Box::pin(async {
                    self.make_room(bytes).await?;
                    self.with_fenced_tx(|mut tx| async move { Ok(tx.history().await?) }).await
                })
                .await
            }
        }
    }

    /// What the client brings to a lane. Subagents do without it.
    fn client_of(&self, lane: &Lane) -> Option<&ClientSide> {
        self.client.get().filter(|_| lane.is_root()).map(Box::as_ref)
    }

    /// Whether a call is the client's to carry out.
    fn is_for_client(&self, open: &OpenCall) -> bool {
        self.client_of(&open.lane).is_some_and(|client| client.offers(&open.call)) && open.call.args().is_ok()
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
