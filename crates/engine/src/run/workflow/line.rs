//! Lets `ctx` calls go on in an order that is not the one in which they came.

use std::{
    collections::BTreeMap,
    future::poll_fn,
    sync::atomic::{AtomicU64, Ordering},
    task::{Poll, Waker},
};

use parking_lot::Mutex;

use super::progress::Progress;

/// Places in order of their keys, and of their arrival among equal keys. Leaving wakes only the next in line.
#[derive(Default)]
pub(super) struct Line<K> {
    places: Mutex<BTreeMap<Ticket<K>, Option<Waker>>>,
    arrivals: AtomicU64,
}

/// Names a place in a [`Line`].
pub(super) type Ticket<K> = (K, u64);

/// Leaves its line when dropped.
pub(super) struct Place<'a, K: Ord + Copy> {
    line: &'a Line<K>,
    ticket: Ticket<K>,
}

impl<K: Ord + Copy> Line<K> {
    pub(super) fn join(&self, key: K) -> Place<'_, K> {
        self.take_up(self.hold(key))
    }

    /// Keeps a place for somebody who is yet to come.
    pub(super) fn hold(&self, key: K) -> Ticket<K> {
        let ticket = (key, self.arrivals.fetch_add(1, Ordering::Relaxed));
        self.places.lock().insert(ticket, None);
        ticket
    }

    /// Whether any place is held or taken whose key is less than `key`.
    pub(super) fn has_any_before(&self, key: K) -> bool {
        self.places.lock().first_key_value().is_some_and(|((first, _), _)| *first < key)
    }

    pub(super) fn take_up(&self, ticket: Ticket<K>) -> Place<'_, K> {
        Place { line: self, ticket }
    }
}

impl<K: Ord + Copy> Place<'_, K> {
    /// Waits until all that are ahead have left. Meanwhile the call counts as held up.
    pub(super) async fn until_first(&self, progress: &Progress) {
        let mut held_up = None;
        poll_fn(|context| {
            let mut places = self.line.places.lock();
            if places.first_key_value().is_none_or(|(first, _)| *first >= self.ticket) {
                return Poll::Ready(());
            }
            places.insert(self.ticket, Some(context.waker().clone()));
            held_up.get_or_insert_with(|| progress.held_up());
            Poll::Pending
        })
        .await;
    }
}

impl<K: Ord + Copy> Drop for Place<'_, K> {
    fn drop(&mut self) {
        let mut places = self.line.places.lock();
        places.remove(&self.ticket);
        if let Some(next) = places.values_mut().next().and_then(Option::take) {
            next.wake();
        }
    }
}
