//! Sends the deltas of this replica's runs to the replicas that watch them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Weak},
};

use everthread_core::{
    id::{Fence, MessageId, ReplicaId, Revision, ThreadId},
    message::{Delta, ReplyDelta},
    thread::Thread,
};
use everthread_store::ReplicaMessage;
use parking_lot::Mutex;

use super::message::{Update, subscribers};
use crate::live::Live;

/// The runs of this replica that have viewers elsewhere.
#[derive(Default)]
pub(crate) struct Feeds(Mutex<HashMap<ThreadId, Feed>>);

struct Feed {
    live: Weak<Mutex<Live>>,
    fence: Fence,
    readers: BTreeMap<ReplicaId, Revision>,
    /// How many bytes of each part have been sent. `None` until the readers have had their snapshot.
    sent: Option<HashMap<(MessageId, usize), usize>>,
}

impl Feeds {
    /// Notes who watches a run that the replica `me` holds under `fence`.
    pub(crate) fn follow(&self, live: &Arc<Mutex<Live>>, thread: &Thread, me: &ReplicaId, fence: &Fence) {
        let readers = subscribers(thread, me).filter_map(|(to, since)| Some((to.clone(), since?.clone())));
        let (readers, mut feeds) = (BTreeMap::from_iter(readers), self.0.lock());
        if readers.is_empty() {
            feeds.remove(&thread.id);
        } else if feeds.get(&thread.id).is_none_or(|feed| feed.fence != *fence || feed.readers != readers) {
            let feed = Feed { live: Arc::downgrade(live), fence: fence.clone(), readers, sent: None };
            feeds.insert(thread.id.clone(), feed);
        }
    }

    /// The mail with the deltas that are new since the last call.
    pub(crate) fn take_unsent(&self) -> Vec<ReplicaMessage> {
        let mut mail = Vec::new();
        self.0.lock().retain(|thread, feed| feed.unsent(thread).map(|unsent| mail.extend(unsent)).is_some());
        mail
    }

    /// Makes the next mail hold each reply from its beginning, because the last could not be sent.
    pub(crate) fn start_over(&self) {
        self.0.lock().values_mut().for_each(|feed| feed.sent = None);
    }
}

impl Feed {
    /// `None` once the run is no longer this replica's.
    fn unsent(&mut self, thread: &ThreadId) -> Option<Vec<ReplicaMessage>> {
        let live = self.live.upgrade()?;
        let live = Some(live.lock()).filter(|live| live.is_leased_under(&self.fence))?;
        let (earlier, mut sent, mut deltas) = (self.sent.take(), HashMap::new(), Vec::new());
        for reply in live.unfinished() {
            for (index, Delta { channel, text }) in reply.parts.iter().enumerate() {
                let part = (reply.writing.id.clone(), index);
                let offset = earlier.as_ref().and_then(|earlier| earlier.get(&part)).copied().unwrap_or(0);
                sent.insert(part, text.len());
                if let Some(new) = text.get(offset..).filter(|new| !new.is_empty()) {
                    let delta = Delta { channel: channel.clone(), text: new.into() };
                    deltas.push(ReplyDelta { writing: reply.writing.clone(), offset, delta });
                }
            }
        }
        drop(live);
        self.sent = Some(sent);
        // A snapshot is sent even if it is empty, since a new viewer waits for it.
        let readers = self.readers.iter().filter(|_| earlier.is_none() || !deltas.is_empty());
        let readers: Vec<_> = readers.map(|(to, since)| (to, Some(since))).collect();
        Some(Update::Deltas { fence: self.fence.clone(), deltas }.addressed(thread, readers))
    }
}
