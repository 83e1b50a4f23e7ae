//! Passes the updates from other replicas on to this one's viewers, in the store's order.

use std::collections::VecDeque;

use everthread_core::{
    event::{Detached, Event},
    id::{MessageId, Revision},
    message::ReplyDelta,
};
use tokio_util::sync::CancellationToken;

use super::message::{Update, WireEvent};
use crate::{error::Result, live::Live};

/// One thread's unread replica messages.
#[derive(Default)]
pub(crate) struct Mailbox {
    pub(crate) unread: VecDeque<Received>,
    /// A task is on its way to read them.
    pub(crate) expected: bool,
}

pub(crate) enum Received {
    Update {
        subscription: Option<Revision>,
        update: Update,
    },
    /// Something may be missing here.
    Gap,
}

/// How far this replica's viewers have heard of a thread.
pub(crate) struct Subscription {
    pub(crate) since: Revision,
    pub(crate) at: Revision,
    /// The replies that the run has stored, whose last deltas may still be under way.
    stored: Vec<MessageId>,
    /// Cancelled once the replies so far are here.
    pub(crate) snapshot: CancellationToken,
}

impl Subscription {
    /// Begins at the revision with which this replica listed itself in the thread's head.
    pub(crate) fn new(since: Revision) -> Self {
        Self { at: since.clone(), since, stored: Vec::new(), snapshot: CancellationToken::new() }
    }

    pub(crate) fn take_in(&mut self, update: Update, live: &mut Live) -> Result<(), Detached> {
        match update {
            Update::Changed => {}
            Update::Committed { base, .. } if base.as_ref() != Some(&self.at) => return Err(Detached::Moved),
            Update::Committed { revision, events, lease, .. } => {
                self.publish(events, live);
                self.at = revision.ok_or(Detached::Deleted)?;
                live.follow(lease);
            }
            Update::Passing(events) => self.publish(events, live),
            Update::Deltas { fence, deltas } if live.is_leased_under(&fence) => {
                for ReplyDelta { writing, offset, delta } in
                    deltas.iter().filter(|it| !self.stored.contains(&it.writing.id))
                {
                    live.mirror(writing, &delta.channel, *offset, &delta.text);
                }
                self.snapshot.cancel();
            }
            Update::Deltas { .. } => {}
        }
        Ok(())
    }

    fn publish(&mut self, events: Vec<WireEvent>, live: &mut Live) {
        for event in events.into_iter().filter_map(WireEvent::into_event) {
            match &event {
                Event::Stored(entry) => {
                    live.complete(entry);
                    self.stored.extend(
                        entry.message().filter(|message| message.reply.is_some()).map(|reply| reply.id.clone()),
                    );
                }
                Event::Status(_) => {
                    self.stored.clear();
                    self.snapshot.cancel();
                }
                _ => {}
            }
            live.publish(&event);
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.snapshot.cancel();
    }
}
