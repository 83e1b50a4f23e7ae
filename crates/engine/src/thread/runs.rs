//! Starts, continues and ends runs within a transaction, with all that must follow.

use std::sync::Arc;

use everthread_core::{
    id::RunId,
    interrupt::Decision,
    message::Message,
    run::{Outcome, RunRecord, RunStatus},
    thread::{RunInput, Segment, Thread, ThreadChange},
};

use super::tx::ThreadTx;
use crate::error::{Error, Result};

impl ThreadTx {
    /// Starts a run on a thread that has none in flight. One that is parked is closed, and queued messages join.
    pub(crate) async fn start_run(&mut self, input: RunInput) -> Result<Segment> {
        if self.thread.is_parked() {
            let history = self.salvaged_history().await?;
            self.supersede_run(&history);
        }
        let (queued, replica) = (self.queued_messages().await?, self.replica().id().clone());
        Ok(self.begin_run(input, &queued, &replica))
    }

    /// Starts a run of the thread's own route, for messages that no client waits on.
    pub(super) async fn start_run_for(&mut self, messages: Vec<Arc<Message>>) -> Result<()> {
        let route = self.thread.route.clone().ok_or(Error::RouteUnknown)?;
        self.start_run(RunInput { messages, ..RunInput::new(route) }).await.map(drop)
    }

    /// Continues the run that waits, with answers to its interrupts. One whose other calls are going on only hears them.
    pub(crate) async fn resume(&mut self, decisions: Vec<Decision>) -> Result<()> {
        let (route, replica) = (self.thread.route.clone().ok_or(Error::RouteUnknown)?, self.replica().id().clone());
        let history = self.salvaged_history().await?;
        match self.thread.segment() {
            Some(_) => self.answer_run(decisions, &history),
            None => _ = self.resume_run(route, decisions, &replica, &history),
        }
        Ok(())
    }

    /// Lets the latest run, which has failed, go on.
    pub(crate) async fn retry(&mut self, run: &RunId) -> Result<Segment> {
        let RunRecord { status, route, .. } = self.thread.latest_run(run).ok_or(Error::NotLatest)?.clone();
        if status != RunStatus::Failed {
            return Err(Error::NotFailed(status));
        }
        self.reserve_permit()?;
        let (replica, history) = (self.replica().id().clone(), self.run_history().await?);
        Ok(self.retry_run(route, &replica, &history))
    }

    /// Ends the run, and leaves nothing waiting for it.
    pub(crate) async fn settle(&mut self, outcome: Outcome) -> Result<()> {
        self.end_segment(outcome).await?;
        self.after_run().await
    }

    async fn end_segment(&mut self, outcome: Outcome) -> Result<()> {
        let history = self.salvaged_history().await?;
        if outcome == Outcome::Cancelled {
            let queued = self.queued_messages().await?;
            self.close_calls(&outcome, &history);
            self.join(&queued);
        }
        self.settle_run(outcome, &history);
        Ok(())
    }

    /// Cancels a run, or asks its holder to. False if it is over.
    pub(crate) async fn cancel_run(&mut self, id: &RunId) -> Result<bool> {
        if self.thread.has_queued(id) {
            self.withdraw_run(id).await?;
        } else if self.thread.latest_run(id).is_none() || !self.thread.is_busy() {
            return Ok(false);
        } else if self.thread.is_parked() {
            self.cancel_idle_run().await?;
            self.take_up_queue().await?;
        } else {
            self.cancel_segment().await?;
        }
        Ok(true)
    }

    /// Asks the segment in flight to stop, and settles it here if it has no holder to do so.
    pub(crate) async fn cancel_segment(&mut self) -> Result<()> {
        self.stop_run();
        if self.thread.segment().is_some_and(|segment| segment.lease.is_none()) {
            self.settle(Outcome::Cancelled).await?;
        }
        Ok(())
    }

    /// Cancels a run that is parked, asleep or released, and leaves it to the caller to say what runs next.
    pub(crate) async fn cancel_idle_run(&mut self) -> Result<()> {
        if self.thread.segment().is_some() {
            self.end_segment(Outcome::Cancelled).await?;
        } else {
            let history = self.salvaged_history().await?;
            self.cancel_parked_run(&history);
        }
        self.report_to_parent().await
    }

    /// Does what must follow if this transaction has ended the run.
    pub(crate) async fn after_run(&mut self) -> Result<()> {
        self.report_to_parent().await?;
        self.take_up_queue().await
    }

    pub(crate) async fn terminate(&mut self) -> Result<()> {
        let history = self.salvaged_history().await?;
        ThreadChange::terminate(self, &history);
        if self.thread.segment().is_some() { self.cancel_segment().await } else { self.take_up_queue().await }
    }

    /// Reserves a permit for the new run that this transaction starts.
    pub(crate) fn reserve_permit(&mut self) -> Result<()> {
        self.lock.permit = Some(self.replica().try_permit(&self.thread.owner)?);
        Ok(())
    }

    /// Fails if the server has no room for the run that a client continues. The owner's own limit only delays it, so
    /// that no answer is refused for what the owner has going.
    pub(crate) fn check_room_to_continue(&self) -> Result<()> {
        self.replica().check_permit_past_share(&self.thread.owner)
    }

    /// Leaves a segment that this transaction has begun for the sweep to claim, unless there is a permit for it now.
    /// So no run passes by the limits, however it came to start.
    pub(super) fn release_unless_permitted(&mut self) {
        let is_new =
            self.thread.lease().is_some_and(|lease| self.lock.head().and_then(Thread::runners_lease) != Some(lease));
        if is_new && self.lock.permit.is_none() && self.reserve_permit().is_err() {
            self.release_run();
        }
    }
}
