//! Messages that are accepted at once and delivered when the thread can take them.

use std::sync::Arc;

use everthread_core::{
    history::Sides,
    message::{Lane, Message},
    run::{Outcome, Trigger},
    thread::State,
};

use super::tx::ThreadTx;
use crate::error::{Error, Result};

impl ThreadTx {
    pub(crate) fn refuse_if_closed(&self) -> Result<()> {
        if self.thread.is_closed() { Err(Error::Closed) } else { Ok(()) }
    }

    /// Queues the message, or stores it and starts the run that it calls for.
    pub(crate) async fn deliver(&mut self, message: Arc<Message>) -> Result<()> {
        self.refuse_if_closed()?;
        let limit = self.replica().catalog().limits().queued_messages;
        match self.must_wait(&message) {
            true if self.thread.queue.queued >= limit => return Err(Error::QueueFull(limit)),
            false if self.is_woken_by(&message) => self.reserve_permit()?,
            _ => {}
        }
        self.deliver_past_limits(message).await
    }

    /// For a message whose sender cannot try again.
    pub(crate) async fn deliver_past_limits(&mut self, message: Arc<Message>) -> Result<()> {
        if self.must_wait(&message) {
            self.enqueue(message);
            return Ok(());
        }
        if self.is_woken_by(&message) {
            self.begin_turn(None, Trigger::Input, None).await?;
        }
        self.say(&Lane::ROOT, message);
        Ok(())
    }

    /// Whether a side that is not a person must answer the message.
    pub(crate) fn is_woken_by(&self, message: &Message) -> bool {
        let catalog = self.replica().catalog();
        let agent = self.thread.route.as_ref().and_then(|route| catalog.agent(route).ok());
        agent.map_or(Sides::USUAL, |agent| agent.sides()).are_woken_by(message.role)
    }

    fn must_wait(&self, message: &Message) -> bool {
        self.thread.segment().is_some()
            || self.thread.awaits_approver()
            || (message.from_code && self.thread.is_parked())
    }

    /// Deals with the messages that wait on a thread whose run this transaction has ended, so that none is left behind.
    pub(crate) async fn take_up_queue(&mut self) -> Result<()> {
        if self.thread.segment().is_some() {
            return Ok(());
        }
        let waiting = self.queued_messages().await?;
        let stopped = self.thread.state == State::Settled(Outcome::Cancelled) || self.thread.is_closed();
        let mut messages = waiting.iter().filter_map(|entry| entry.message());
        if !stopped && messages.any(|message| self.is_woken_by(message) && !self.must_wait(message)) {
            self.begin_turn(None, Trigger::Input, None).await?;
        } else if !self.thread.is_parked() {
            self.join(&waiting);
        }
        Ok(())
    }
}
