//! Messages that are accepted at once and delivered when the thread can take them.

use std::sync::Arc;

use everthread_core::{
    file::{File, FilePath},
    history::Sides,
    id::{MessageId, RouteKey},
    message::{Lane, Message},
    run::{Outcome, Trigger},
    thread::{MessageReceipt, State},
};

use super::tx::{ThreadTx, retry_on_conflict};
use crate::{Result, api::ThreadHandle, error::Error};

/// A message from a client.
pub struct Delivery {
    pub message: Message,
    /// The files that its attachments refer to.
    pub files: Vec<(FilePath, File)>,
    pub idempotency_key: Option<String>,
}

impl ThreadHandle {
    /// Returns the message's id once it is stored. A repeated key stores nothing, and returns the first one's.
    pub async fn send(&self, Delivery { message, files, idempotency_key }: Delivery) -> Result<MessageId> {
        let context = self.check_current_route().await?;
        let message = Arc::new(message.sent_by(&self.caller));
        retry_on_conflict(|| async {
            let mut tx = self.engine.begin(&self.thread).await?;
            if let Some(key) = &idempotency_key {
                if let Some(MessageReceipt(first)) = tx.item(key).await? {
                    return Ok(first);
                }
                tx.put(key, &MessageReceipt(message.id.clone()));
            }
            // A workflow's replay must see what its first pass saw.
            if !tx.thread.route.as_ref().is_some_and(RouteKey::is_workflow) {
                tx.note_caller(&self.caller, &context);
            }
            files.iter().for_each(|(path, file)| tx.write_file(path.clone(), Some(file.clone())));
            tx.deliver(message.clone()).await?;
            tx.commit().await?;
            Ok(message.id.clone())
        })
        .await
    }
}

impl ThreadTx {
    pub(crate) fn refuse_if_closed(&self) -> Result<()> {
        if self.thread.is_closed() { Err(Error::Closed) } else { Ok(()) }
    }

    /// Queues the message, or stores it and starts the run that it calls for.
    pub(crate) async fn deliver(&mut self, message: Arc<Message>) -> Result<()> {
        self.refuse_if_closed()?;
        let limit = self.engine().catalog().limits().queued_messages;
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
        let catalog = self.engine().catalog();
        let agent = self.thread.route.as_ref().and_then(|route| catalog.agent(route).ok());
        agent.map_or(Sides::USUAL, |agent| agent.sides()).are_woken_by(message.role)
    }

    fn must_wait(&self, message: &Message) -> bool {
        self.thread.segment().is_some()
            || self.thread.awaits_approver()
            || (message.from_code && self.thread.is_parked())
    }

    /// Starts a run for new input, on `route` or else the thread's. What was parked is closed, and what waited joins.
    pub(crate) async fn begin_turn(
        &mut self,
        route: Option<RouteKey>,
        trigger: Trigger,
        input: Option<serde_json::Value>,
    ) -> Result<everthread_core::thread::Segment> {
        let route = route.or_else(|| self.thread.route.clone()).ok_or(Error::RouteUnknown)?;
        if self.thread.is_parked() {
            let history = self.salvaged_history().await?;
            self.abandon_interrupts(&history);
        }
        let (waiting, replica) = (self.queued_messages().await?, self.engine().store().replica().clone());
        let segment = self.begin_run(route, trigger, input, &replica);
        self.join(&waiting);
        Ok(segment)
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
