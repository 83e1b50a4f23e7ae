//! Collects this replica's replica messages, and passes their news on to its viewers in the store's order.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use everthread_core::{
    event::Event,
    history::Entry,
    id::{MessageId, Revision, ThreadId},
    message::Delta,
    thread::Thread,
    time::Micros,
};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{
    TICK,
    message::{Envelope, Piece, Update, WireEvent},
};
use crate::{
    Engine, Result,
    live::{Detached, Interest, Live},
    thread::{ThreadLock, Viewer, retry_on_conflict},
    work::retry_until_stored,
};

/// How often a replica looks for replica messages while it has no run and no viewer, or cannot reach the store.
const SLOW_TICK: Duration = Duration::from_millis(200);
/// How long a new viewer waits for the replies so far. If they come later, it gets them as deltas.
const SNAPSHOT_PATIENCE: Duration = Duration::from_secs(1);

/// One thread's unread replica messages.
#[derive(Default)]
pub(crate) struct Mailbox {
    letters: VecDeque<Received>,
    /// A task is on its way to read them.
    expected: bool,
}

enum Received {
    ReplicaMessage {
        subscription: Option<Revision>,
        update: Update,
    },
    /// Something may be missing here.
    Gap,
}

/// How far this replica's viewers have heard of a thread.
pub(crate) struct Subscription {
    since: Revision,
    at: Revision,
    /// The replies that the run has stored, whose last deltas may still be under way.
    stored: Vec<MessageId>,
    /// Cancelled once the replies so far are here.
    snapshot: CancellationToken,
}

impl Engine {
    /// Fetches the replies so far of a run that another replica holds. They are kept while the result is.
    pub(crate) async fn await_snapshot(&self, thread: &Thread) -> Result<Option<Viewer>> {
        if self.store().fleet().is_none() || !self.is_held_elsewhere(thread) {
            return Ok(None);
        }
        let viewer = retry_on_conflict(|| async {
            let tx = self.begin(thread).await?;
            let viewer = tx.watch_thread(Interest::Deletion);
            tx.commit_if_changed().await.map(|()| viewer)
        });
        let viewer = viewer.await?;
        let snapshot = viewer.active.state.lock().await.subscription.as_ref().map(|it| it.snapshot.clone());
        if let Some(snapshot) = snapshot {
            let _ = tokio::time::timeout(SNAPSHOT_PATIENCE, snapshot.cancelled()).await;
        }
        Ok(Some(viewer))
    }

    pub(super) async fn keep_collecting(&self) {
        loop {
            let (collected, began) = (self.collect().await, Instant::now());
            match collected {
                Ok(_) => tokio::time::sleep(TICK).await,
                Err(_) => tokio::time::sleep(SLOW_TICK).await,
            }
            while self.active_threads() == 0 && began.elapsed() < SLOW_TICK {
                tokio::time::sleep(TICK).await;
            }
        }
    }

    fn is_held_elsewhere(&self, thread: &Thread) -> bool {
        thread.lease().is_some_and(|lease| lease.replica != *self.store().replica())
    }

    /// Returns whether there were any replica messages. It is a task of its own, so that a caller who leaves loses none.
    async fn collect(&self) -> Result<bool> {
        let engine = self.clone();
        let collecting = tokio::spawn(async move {
            let (Some(fleet), _turn) = (engine.store().fleet(), engine.0.relay.collecting.lock().await) else {
                return Ok(false);
            };
            let mail = fleet.collect().await?;
            if mail.incomplete {
                engine.0.active_threads.all().iter().for_each(|active| engine.deliver(&active.id, Received::Gap));
            }
            mail.letters.iter().for_each(|letter| engine.sort(letter));
            Ok(!mail.letters.is_empty())
        });
        collecting.await.map_err(|error| everthread_store::Error::Unavailable(error.to_string()))?
    }

    fn sort(&self, letter: &str) {
        match serde_json::from_str(letter) {
            Ok(Envelope::Released) => self.wake_by(Some(Micros::now())),
            Ok(Envelope::About { thread, subscription, update }) => {
                let read =
                    serde_json::from_str(update.get()).map(|update| Received::ReplicaMessage { subscription, update });
                self.deliver(&thread, read.unwrap_or(Received::Gap));
            }
            Err(error) => tracing::warn!(%error, "cannot read a letter from another replica"),
        }
    }

    fn deliver(&self, id: &ThreadId, received: Received) {
        let (engine, active) = (self.clone(), self.0.active_threads.get(id));
        let mut mailbox = active.mailbox.lock();
        mailbox.letters.push_back(received);
        if !std::mem::replace(&mut mailbox.expected, true) {
            let active = active.clone();
            tokio::spawn(async move { engine.lock_unread(&active.id).await.open_mailbox().await });
        }
    }
}

impl ThreadLock {
    /// Reads replica messages until viewers have heard of the head at `revision`, or of its deletion, and of nothing later.
    pub(crate) async fn catch_up(&mut self, revision: Option<&Revision>) -> Result<()> {
        let mut more = true;
        while self.cached.subscription.as_ref().is_some_and(|subscription| Some(&subscription.at) != revision) {
            match self.next_letter() {
                Some(received) => self.take_in(received),
                None if more => more = self.engine.collect().await?,
                None => self.unsubscribe(Detached::Handover),
            }
        }
        Ok(())
    }

    pub(crate) fn follow_own_commit(&mut self) {
        let cached = &mut *self.cached;
        let listed =
            cached.thread.as_ref().and_then(|head| Some((head, head.watchers.get(self.engine.store().replica())?)));
        let Some((head, since)) = listed else { return cached.subscription = None };
        let subscription = cached.subscription.get_or_insert_with(|| {
            let (snapshot, at) = (CancellationToken::new(), since.clone());
            if self.engine.is_held_elsewhere(head) {
                self.active.live.lock().forget_unfinished();
            } else {
                snapshot.cancel();
            }
            Box::new(Subscription { since: since.clone(), at, stored: Vec::new(), snapshot })
        });
        subscription.at = head.revision.clone();
    }

    async fn open_mailbox(mut self) {
        self.active.mailbox.lock().expected = false;
        let (mut changed, mut unwanted) = (false, false);
        while let Some(received) = self.next_letter() {
            changed |= !matches!(
                received,
                Received::ReplicaMessage { update: Update::Deltas { .. } | Update::Passing(_), .. }
            );
            unwanted |= matches!(received, Received::ReplicaMessage { subscription: Some(_), .. })
                && self.cached.subscription.is_none();
            self.take_in(received);
        }
        let concerns_run = changed && self.cached.runner.is_some();
        if !(concerns_run || unwanted) {
            return;
        }
        self.cached.forget();
        let (engine, active) = (self.engine.clone(), self.active.clone());
        drop(self);
        // Reading the head stops a run that is to stop, and finishing strikes off a replica that has no viewers.
        let _ = retry_until_stored(|| async {
            match engine.lock_thread(&active.id).await?.begin() {
                Some(tx) if unwanted => Ok(tx.commit_if_changed().await?),
                _ => Ok(()),
            }
        })
        .await;
    }

    fn next_letter(&self) -> Option<Received> {
        self.active.mailbox.lock().letters.pop_front()
    }

    fn take_in(&mut self, received: Received) {
        let Received::ReplicaMessage { subscription: addressed, update } = received else {
            return self.unsubscribe(Detached::Handover);
        };
        let Some(subscription) = self.cached.subscription.as_mut().filter(|it| addressed.as_ref() == Some(&it.since))
        else {
            return;
        };
        let taken = subscription.take_in(update, &mut self.active.live.lock());
        if let Err(why) = taken {
            self.unsubscribe(why);
        }
    }

    fn unsubscribe(&mut self, why: Detached) {
        if self.cached.subscription.take().is_some() {
            self.active.live.lock().detach_all(why);
        }
    }
}

impl Subscription {
    fn take_in(&mut self, update: Update, live: &mut Live) -> Result<(), Detached> {
        match update {
            Update::Changed => {}
            Update::Committed { base, .. } if base.as_ref() != Some(&self.at) => return Err(Detached::Handover),
            Update::Committed { revision, events, lease, .. } => {
                self.publish(events, live);
                self.at = revision.ok_or(Detached::Deleted)?;
                live.follow(lease);
            }
            Update::Passing(events) => self.publish(events, live),
            Update::Deltas { fence, pieces } if live.is_leased_under(&fence) => {
                for Piece { writing, offset, delta } in pieces.iter().filter(|it| !self.stored.contains(&it.writing.id))
                {
                    live.mirror(writing, *offset, delta);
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
                Event::Stored(entry) => self.complete_reply(entry, live),
                Event::Status(_) => {
                    self.stored.clear();
                    self.snapshot.cancel();
                }
                _ => {}
            }
            live.publish(&event);
        }
    }

    /// Sends the deltas that a stored reply has overtaken.
    fn complete_reply(&mut self, entry: &Arc<Entry>, live: &mut Live) {
        let mut earlier = Vec::<Delta>::new();
        for event in Event::replay(entry) {
            let Event::Delta(writing, delta) = event else { continue };
            let offset = earlier.iter().filter(|it| it.channel == delta.channel).map(|it| it.text.len()).sum();
            live.mirror(&writing, offset, &delta);
            earlier.push(delta);
        }
        self.stored.extend(entry.message().filter(|message| message.reply.is_some()).map(|reply| reply.id.clone()));
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.snapshot.cancel();
    }
}
