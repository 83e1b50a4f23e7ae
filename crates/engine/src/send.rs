//! Messages that are accepted at once and delivered when the thread can take them.

use std::sync::Arc;

use everthread_core::{Entry, File, FilePath, Lane, Message, MessageId, MessageReceipt, Outcome, Role, State, Trigger};

use crate::{
    Error, Result, ThreadHandle,
    edit::{Edit, uncontended},
};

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
        self.check_current_route()?;
        let message = Arc::new(message.sent_by(&self.caller));
        uncontended(|| async {
            let mut edit = self.engine.edit(&self.thread).await?;
            if let Some(key) = &idempotency_key {
                if let Some(MessageReceipt(first)) = edit.item(key).await? {
                    return Ok(first);
                }
                edit.put(key, &MessageReceipt(message.id.clone()));
            }
            edit.note_caller(&self.caller);
            files.iter().for_each(|(path, file)| edit.write_file(path.clone(), Some(file.clone())));
            edit.deliver(message.clone()).await?;
            edit.commit().await?;
            Ok(message.id.clone())
        })
        .await
    }
}

impl Edit {
    pub(crate) fn refuse_if_closed(&self) -> Result<()> {
        if self.thread.is_closed() { Err(Error::Closed) } else { Ok(()) }
    }

    /// Queues the message, or stores it and starts the run that it calls for.
    pub(crate) async fn deliver(&mut self, message: Arc<Message>) -> Result<()> {
        self.refuse_if_closed()?;
        if self.thread.run().is_some() || self.thread.awaits_approver() {
            let limit = self.engine().catalog().limits().queued_messages;
            if self.thread.inbox.waiting >= limit {
                return Err(Error::InboxFull(limit));
            }
            self.enqueue(message);
            return Ok(());
        }
        if wakes(&message) {
            self.reserve_slot()?;
            self.begin_turn(None, Trigger::Input, None).await?;
        }
        self.say(&Lane::ROOT, message);
        Ok(())
    }

    /// Starts a run for new input, on `route` or else the thread's. What was parked is closed, and what waited joins.
    pub(crate) async fn begin_turn(
        &mut self,
        route: Option<everthread_core::RouteKey>,
        trigger: Trigger,
        input: Option<serde_json::Value>,
    ) -> Result<everthread_core::Run> {
        let route = route.or_else(|| self.thread.route.clone()).ok_or(Error::RouteUnknown)?;
        if !self.thread.prompts.is_empty() {
            let history = self.salvaged_history().await?;
            self.abandon_prompts(&history);
        }
        let (waiting, replica) = (self.waiting().await?, self.engine().store().replica().clone());
        let run = self.begin_run(route, trigger, input, &replica);
        self.join(&waiting);
        Ok(run)
    }

    /// Deals with the messages that wait on a thread whose run this edit has ended, so that none is left behind.
    pub(crate) async fn take_up_inbox(&mut self) -> Result<()> {
        if self.thread.run().is_some() || self.thread.awaits_approver() {
            return Ok(());
        }
        let waiting = self.waiting().await?;
        let stopped = self.thread.state == State::Settled(Outcome::Cancelled) || self.thread.is_closed();
        if !stopped && any_wakes(&waiting) {
            self.begin_turn(None, Trigger::Input, None).await?;
        } else {
            self.join(&waiting);
        }
        Ok(())
    }
}

/// Whether the agent must answer the message.
fn wakes(message: &Message) -> bool {
    message.role == Role::User
}

pub(crate) fn any_wakes(waiting: &[Arc<Entry>]) -> bool {
    waiting.iter().filter_map(|entry| entry.message()).any(|message| wakes(message))
}
