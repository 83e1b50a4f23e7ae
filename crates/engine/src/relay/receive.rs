//! Collects this replica's letters, and passes their news on to its viewers in the store's order.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use everthread_core::{Delta, Entry, Event, MessageId, Micros, Revision, Thread, ThreadId};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{
    TICK,
    letter::{Envelope, News, Piece, Told},
};
use crate::{Detached, Engine, Interest, Result, Viewer, edit::uncontended, held::Held, live::Live, scope::patiently};

/// How often a replica looks for letters while it has no run and no viewer, or cannot reach the store.
const SLOW_TICK: Duration = Duration::from_millis(200);
/// How long a new viewer waits for the replies so far. If they come later, it gets them as deltas.
const SNAPSHOT_PATIENCE: Duration = Duration::from_secs(1);

/// One thread's unread letters.
#[derive(Default)]
pub(crate) struct Inbox {
    letters: VecDeque<Received>,
    /// A task is on its way to read them.
    expected: bool,
}

enum Received {
    Letter {
        subscription: Option<Revision>,
        news: News,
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
        let viewer = uncontended(|| async {
            let edit = self.edit(thread).await?;
            let viewer = edit.watch_thread(Interest::Deletion);
            edit.finish().await.map(|()| viewer)
        });
        let viewer = viewer.await?;
        let snapshot = viewer.cell.state.lock().await.subscription.as_ref().map(|it| it.snapshot.clone());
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

    /// Returns whether there were any letters. It is a task of its own, so that a caller who leaves loses none.
    async fn collect(&self) -> Result<bool> {
        let engine = self.clone();
        let collecting = tokio::spawn(async move {
            let (Some(fleet), _turn) = (engine.store().fleet(), engine.0.relay.collecting.lock().await) else {
                return Ok(false);
            };
            let mail = fleet.collect().await?;
            if mail.incomplete {
                engine.0.cells.all().iter().for_each(|cell| engine.deliver(&cell.id, Received::Gap));
            }
            mail.letters.iter().for_each(|letter| engine.sort(letter));
            Ok(!mail.letters.is_empty())
        });
        collecting.await.map_err(|error| everthread_store::Error::Unavailable(error.to_string()))?
    }

    fn sort(&self, letter: &str) {
        match serde_json::from_str(letter) {
            Ok(Envelope::Released) => self.wake_by(Some(Micros::now())),
            Ok(Envelope::About { thread, subscription, news }) => {
                let read = serde_json::from_str(news.get()).map(|news| Received::Letter { subscription, news });
                self.deliver(&thread, read.unwrap_or(Received::Gap));
            }
            Err(error) => tracing::warn!(%error, "cannot read a letter from another replica"),
        }
    }

    fn deliver(&self, id: &ThreadId, received: Received) {
        let (engine, cell) = (self.clone(), self.0.cells.get(id));
        let mut inbox = cell.inbox.lock();
        inbox.letters.push_back(received);
        if !std::mem::replace(&mut inbox.expected, true) {
            let cell = cell.clone();
            tokio::spawn(async move { engine.hold_unread(&cell.id).await.open_inbox().await });
        }
    }
}

impl Held {
    /// Reads letters until viewers have heard of the head at `revision`, or of its deletion, and of nothing later.
    pub(crate) async fn catch_up(&mut self, revision: Option<&Revision>) -> Result<()> {
        let mut more = true;
        while self.local.subscription.as_ref().is_some_and(|subscription| Some(&subscription.at) != revision) {
            match self.next_letter() {
                Some(received) => self.take_in(received),
                None if more => more = self.engine.collect().await?,
                None => self.unsubscribe(Detached::Handover),
            }
        }
        Ok(())
    }

    pub(crate) fn follow_own_commit(&mut self) {
        let local = &mut *self.local;
        let listed =
            local.thread.as_ref().and_then(|head| Some((head, head.watchers.get(self.engine.store().replica())?)));
        let Some((head, since)) = listed else { return local.subscription = None };
        let subscription = local.subscription.get_or_insert_with(|| {
            let (snapshot, at) = (CancellationToken::new(), since.clone());
            if self.engine.is_held_elsewhere(head) {
                self.cell.live.lock().forget_unfinished();
            } else {
                snapshot.cancel();
            }
            Box::new(Subscription { since: since.clone(), at, stored: Vec::new(), snapshot })
        });
        subscription.at = head.revision.clone();
    }

    async fn open_inbox(mut self) {
        self.cell.inbox.lock().expected = false;
        let (mut changed, mut unwanted) = (false, false);
        while let Some(received) = self.next_letter() {
            changed |= !matches!(received, Received::Letter { news: News::Words { .. } | News::Passing(_), .. });
            unwanted |=
                matches!(received, Received::Letter { subscription: Some(_), .. }) && self.local.subscription.is_none();
            self.take_in(received);
        }
        let concerns_run = changed && self.local.runner.is_some();
        if !(concerns_run || unwanted) {
            return;
        }
        self.local.forget();
        let (engine, cell) = (self.engine.clone(), self.cell.clone());
        drop(self);
        // Reading the head stops a run that is to stop, and finishing strikes off a replica that has no viewers.
        let _ = patiently(|| async {
            match engine.hold(&cell.id).await?.edit() {
                Some(edit) if unwanted => Ok(edit.finish().await?),
                _ => Ok(()),
            }
        })
        .await;
    }

    fn next_letter(&self) -> Option<Received> {
        self.cell.inbox.lock().letters.pop_front()
    }

    fn take_in(&mut self, received: Received) {
        let Received::Letter { subscription: addressed, news } = received else {
            return self.unsubscribe(Detached::Handover);
        };
        let Some(subscription) = self.local.subscription.as_mut().filter(|it| addressed.as_ref() == Some(&it.since))
        else {
            return;
        };
        let taken = subscription.take_in(news, &mut self.cell.live.lock());
        if let Err(why) = taken {
            self.unsubscribe(why);
        }
    }

    fn unsubscribe(&mut self, why: Detached) {
        if self.local.subscription.take().is_some() {
            self.cell.live.lock().detach_all(why);
        }
    }
}

impl Subscription {
    fn take_in(&mut self, news: News, live: &mut Live) -> Result<(), Detached> {
        match news {
            News::Changed => {}
            News::Committed { base, .. } if base.as_ref() != Some(&self.at) => return Err(Detached::Handover),
            News::Committed { revision, events, hosting, .. } => {
                self.publish(events, live);
                self.at = revision.ok_or(Detached::Deleted)?;
                live.follow(hosting);
            }
            News::Passing(events) => self.publish(events, live),
            News::Words { fence, pieces } if live.is_hosted_under(&fence) => {
                for Piece { writing, offset, delta } in pieces.iter().filter(|it| !self.stored.contains(&it.writing.id))
                {
                    live.mirror(writing, *offset, delta);
                }
                self.snapshot.cancel();
            }
            News::Words { .. } => {}
        }
        Ok(())
    }

    fn publish(&mut self, events: Vec<Told>, live: &mut Live) {
        for event in events.into_iter().filter_map(Told::into_event) {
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
