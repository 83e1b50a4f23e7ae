//! Collects this replica's mail, and reads each thread's share of it under that thread's lock.

use std::{sync::Arc, time::Duration};

use everthread_core::{
    event::Detached,
    id::{Revision, ThreadId},
    thread::Thread,
};

use super::{lock::ThreadLock, replica::Replica, retry::retry_until_stored, viewer::Viewer};
use crate::{
    cluster::{Envelope, Received, Subscription, Update},
    error::Result,
};

/// How long a new viewer waits for the replies so far. If they come later, it gets them as deltas.
const SNAPSHOT_PATIENCE: Duration = Duration::from_secs(1);

impl Replica {
    /// Fetches the replies so far of a run that another replica holds. They are kept while the result is.
    pub(crate) async fn await_snapshot(self: &Arc<Self>, thread: &Thread) -> Result<Option<Viewer>> {
        if self.store().fleet().is_none() || !self.is_held_elsewhere(thread) {
            return Ok(None);
        }
        let viewer = self.watch_for_deletion(thread).await?;
        let snapshot = viewer.active.state.lock().await.subscription.as_ref().map(|it| it.snapshot.clone());
        if let Some(snapshot) = snapshot {
            let _ = tokio::time::timeout(SNAPSHOT_PATIENCE, snapshot.cancelled()).await;
        }
        Ok(Some(viewer))
    }

    fn is_held_elsewhere(&self, thread: &Thread) -> bool {
        thread.lease().is_some_and(|lease| lease.replica != *self.id())
    }

    /// Returns whether there were any replica messages. It is a task of its own, so that a caller who leaves loses none.
    pub(crate) async fn collect_mail(self: &Arc<Self>) -> Result<bool> {
        let replica = self.clone();
        let collecting = tokio::spawn(async move {
            let (Some(fleet), _turn) = (replica.store().fleet(), replica.collecting_mail.lock().await) else {
                return Ok(false);
            };
            let mail = fleet.collect().await?;
            if mail.incomplete {
                replica.active_threads.all().iter().for_each(|active| replica.deliver(&active.id, Received::Gap));
            }
            mail.messages.iter().for_each(|message| replica.sort(message));
            Ok(!mail.messages.is_empty())
        });
        collecting.await.map_err(|error| everthread_store::Error::Unavailable(error.to_string()))?
    }

    fn sort(self: &Arc<Self>, message: &str) {
        match serde_json::from_str(message) {
            Ok(Envelope::Released) => self.alarm.ring_by(self.now()),
            Ok(Envelope::About { thread, subscription, update }) => {
                let read = serde_json::from_str(update.get()).map(|update| Received::Update { subscription, update });
                self.deliver(&thread, read.unwrap_or(Received::Gap));
            }
            Err(error) => tracing::warn!(%error, "cannot read a message from another replica"),
        }
    }

    fn deliver(self: &Arc<Self>, id: &ThreadId, received: Received) {
        let (replica, active) = (self.clone(), self.active_threads.get(id));
        let mut mailbox = active.mailbox.lock();
        mailbox.unread.push_back(received);
        if !std::mem::replace(&mut mailbox.expected, true) {
            let active = active.clone();
            tokio::spawn(async move { replica.lock_unread(&active.id).await.open_mailbox().await });
        }
    }
}

impl ThreadLock {
    /// Reads replica messages until viewers have heard of the head at `revision`, or of its deletion, and of nothing later.
    pub(crate) async fn catch_up(&mut self, revision: Option<&Revision>) -> Result<()> {
        let mut more = true;
        while self.cached.subscription.as_ref().is_some_and(|subscription| Some(&subscription.at) != revision) {
            match self.next_unread() {
                Some(received) => self.take_in(received),
                None if more => more = self.replica.collect_mail().await?,
                None => self.unsubscribe(Detached::Moved),
            }
        }
        Ok(())
    }

    pub(crate) fn follow_own_commit(&mut self) {
        let cached = &mut *self.cached;
        let listed = cached.thread.as_ref().and_then(|head| Some((head, head.watchers.get(self.replica.id())?)));
        let Some((head, since)) = listed else { return cached.subscription = None };
        let subscription = cached.subscription.get_or_insert_with(|| {
            let subscription = Subscription::new(since.clone());
            if self.replica.is_held_elsewhere(head) {
                self.active.live.lock().forget_unfinished();
            } else {
                subscription.snapshot.cancel();
            }
            Box::new(subscription)
        });
        subscription.at = head.revision.clone();
    }

    async fn open_mailbox(mut self) {
        self.active.mailbox.lock().expected = false;
        let (mut changed, mut unwanted) = (false, false);
        while let Some(received) = self.next_unread() {
            changed |= !matches!(received, Received::Update { update: Update::Deltas { .. } | Update::Passing(_), .. });
            unwanted |= matches!(received, Received::Update { subscription: Some(_), .. })
                && self.cached.subscription.is_none();
            self.take_in(received);
        }
        let concerns_run = changed && self.cached.runner.is_some();
        if !(concerns_run || unwanted) {
            return;
        }
        self.cached.forget();
        let (replica, active) = (self.replica.clone(), self.active.clone());
        drop(self);
        // Reading the head stops a run that is to stop, and finishing strikes off a replica that has no viewers.
        let _ = retry_until_stored(|| async {
            match replica.lock_thread(&active.id).await?.begin() {
                Some(tx) if unwanted => Ok(tx.commit_if_changed().await?),
                _ => Ok(()),
            }
        })
        .await;
    }

    fn next_unread(&self) -> Option<Received> {
        self.active.mailbox.lock().unread.pop_front()
    }

    fn take_in(&mut self, received: Received) {
        let Received::Update { subscription: addressed, update } = received else {
            return self.unsubscribe(Detached::Moved);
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
