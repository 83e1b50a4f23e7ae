//! Sends the deltas of this replica's runs to the replicas that watch them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Weak},
};

use everthread_core::{
    id::{Fence, MessageId, ReplicaId, Revision},
    message::Delta,
    thread::Thread,
};
use everthread_store::{Batch, ReplicaMessage};

use super::{
    TICK,
    message::{Piece, Update},
    send::subscribers,
};
use crate::{Engine, thread::ActiveThread};

pub(super) struct Feed {
    active: Weak<ActiveThread>,
    fence: Fence,
    readers: BTreeMap<ReplicaId, Revision>,
    /// How many bytes of each part have been sent. `None` until the readers have had their snapshot.
    sent: Option<HashMap<(MessageId, usize), usize>>,
}

impl Engine {
    /// Notes who watches a run that this replica holds under `fence`.
    pub(crate) fn feed(&self, active: &Arc<ActiveThread>, thread: &Thread, fence: &Fence) {
        if self.store().fleet().is_none() {
            return;
        }
        let readers = subscribers(thread, self.store().replica());
        let readers: BTreeMap<_, _> = readers.filter_map(|(to, since)| Some((to.clone(), since?.clone()))).collect();
        let mut feeds = self.0.relay.feeds.lock();
        if readers.is_empty() {
            feeds.remove(&thread.id);
        } else if feeds.get(&thread.id).is_none_or(|feed| feed.fence != *fence || feed.readers != readers) {
            let feed = Feed { active: Arc::downgrade(active), fence: fence.clone(), readers, sent: None };
            feeds.insert(thread.id.clone(), feed);
        }
    }

    pub(super) async fn keep_feeding(&self) {
        loop {
            tokio::time::sleep(TICK).await;
            let mut letters = Vec::new();
            self.0.relay.feeds.lock().retain(|_, feed| feed.unsent().map(|unsent| letters.extend(unsent)).is_some());
            if !letters.is_empty() && self.store().commit(Batch { letters, ..Batch::default() }).await.is_err() {
                self.0.relay.feeds.lock().values_mut().for_each(|feed| feed.sent = None);
            }
        }
    }
}

impl Feed {
    /// `None` once the run is no longer this replica's.
    fn unsent(&mut self) -> Option<Vec<ReplicaMessage>> {
        let active = self.active.upgrade()?;
        let live = Some(active.live.lock()).filter(|live| live.is_leased_under(&self.fence))?;
        let (earlier, mut sent, mut pieces) = (self.sent.take(), HashMap::new(), Vec::new());
        for reply in live.unfinished() {
            for (index, Delta { channel, text }) in reply.parts.iter().enumerate() {
                let part = (reply.writing.id.clone(), index);
                let offset = earlier.as_ref().and_then(|earlier| earlier.get(&part)).copied().unwrap_or(0);
                sent.insert(part, text.len());
                if let Some(new) = text.get(offset..).filter(|new| !new.is_empty()) {
                    let delta = Delta { channel: channel.clone(), text: new.into() };
                    pieces.push(Piece { writing: reply.writing.clone(), offset, delta });
                }
            }
        }
        drop(live);
        self.sent = Some(sent);
        // A snapshot is sent even if it is empty, since a new viewer waits for it.
        let readers = self.readers.iter().filter(|_| earlier.is_none() || !pieces.is_empty());
        let readers: Vec<_> = readers.map(|(to, since)| (to, Some(since))).collect();
        Some(Update::Deltas { fence: self.fence.clone(), pieces }.letters(&active.id, readers))
    }
}
