//! Wakes a loop for the earliest timer or job that this replica knows of, so that a short one need not wait a round.

use std::time::Duration;

use everthread_core::time::Micros;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Alarm(watch::Sender<Option<Micros>>);

impl Alarm {
    /// Makes the alarm ring at `at`, unless it is set for earlier.
    pub(crate) fn ring_by(&self, at: Micros) {
        self.0.send_if_modified(|set| set.is_none_or(|set| at < set) && set.replace(at) != Some(at));
    }

    /// Completes when the alarm is due, and resets it.
    pub(crate) async fn rung(&self) {
        let mut changes = self.0.subscribe();
        loop {
            let wait = changes.borrow_and_update().map_or(Duration::MAX, |at| at.since(Micros::now()));
            if wait.is_zero() {
                self.0.send_replace(None);
                return;
            }
            let _ = tokio::time::timeout(wait, changes.changed()).await;
        }
    }
}
