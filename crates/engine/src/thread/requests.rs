//! The latest requests that models were sent, for an author to look at. They are never stored.

use std::{collections::VecDeque, sync::Arc};

use everthread_core::{
    id::{MessageId, ThreadId},
    thread::Thread,
    time::Micros,
};
use parking_lot::Mutex;

const MOST: usize = 1_000;
const MOST_BYTES: usize = 32 << 20;

/// Oldest first.
#[derive(Default)]
pub(crate) struct KeptRequests(Mutex<VecDeque<Kept>>);

struct Kept {
    thread: ThreadId,
    /// Tells the thread from a later one with its id.
    created_at: Micros,
    reply: MessageId,
    body: Arc<str>,
}

impl KeptRequests {
    pub(crate) fn keep(&self, thread: &Thread, reply: &MessageId, body: String) {
        let mut all = self.0.lock();
        all.retain(|kept| !kept.is_for(thread, reply));
        if body.len() > MOST_BYTES {
            return;
        }
        let mut bytes = body.len() + all.iter().map(|kept| kept.body.len()).sum::<usize>();
        while (bytes > MOST_BYTES || all.len() == MOST)
            && let Some(oldest) = all.pop_front()
        {
            bytes -= oldest.body.len();
        }
        let (thread, created_at) = (thread.id.clone(), thread.created_at);
        all.push_back(Kept { thread, created_at, reply: reply.clone(), body: body.into() });
    }

    pub(crate) fn find(&self, thread: &Thread, reply: &MessageId) -> Option<Arc<str>> {
        self.0.lock().iter().find(|kept| kept.is_for(thread, reply)).map(|kept| kept.body.clone())
    }

    pub(crate) fn forget(&self, thread: &ThreadId) {
        self.0.lock().retain(|kept| kept.thread != *thread);
    }
}

impl Kept {
    fn is_for(&self, thread: &Thread, reply: &MessageId) -> bool {
        self.reply == *reply && self.thread == thread.id && self.created_at == thread.created_at
    }
}

#[cfg(test)]
mod tests {
    use everthread_core::{id::MessageId, thread::Thread, time::Micros, user::User};

    use super::{KeptRequests, MOST, MOST_BYTES};

    #[test]
    fn the_oldest_make_room_by_count_and_by_size() {
        let (kept, thread) = (KeptRequests::default(), Thread::new("t".into(), User::local(), Micros(1)));
        let id = |n: usize| MessageId::from(n.to_string());
        let has = |n| kept.find(&thread, &id(n)).is_some();
        (0..=MOST).for_each(|n| kept.keep(&thread, &id(n), "{}".into()));
        assert_eq!([has(0), has(1), has(MOST)], [false, true, true]);

        kept.keep(&thread, &id(0), " ".repeat(MOST_BYTES + 1));
        assert_eq!([has(0), has(1)], [false, true]);
        kept.keep(&thread, &id(0), " ".repeat(MOST_BYTES - 2));
        assert_eq!([has(0), has(MOST - 1), has(MOST)], [true, false, true]);
    }
}
