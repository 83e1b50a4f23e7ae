//! Wakes a loop for the earliest timer or job that this replica knows of, so that a short one need not wait a round.

use everthread_core::time::Micros;
use tokio::sync::watch;

use super::clock::Clock;

pub(crate) struct Alarm {
    clock: Clock,
    set_for: watch::Sender<Option<Micros>>,
}

impl Alarm {
    pub(super) fn new(clock: &Clock) -> Self {
        Self { clock: clock.clone(), set_for: watch::Sender::default() }
    }
    /// Makes the alarm ring at `at`, unless it is set for earlier.
    pub(crate) fn ring_by(&self, at: Micros) {
        self.set_for.send_if_modified(|set| set.is_none_or(|set| at < set) && set.replace(at) != Some(at));
    }

    /// Completes when the alarm is due, and resets it.
    pub(crate) async fn rung(&self) {
        let mut changes = self.set_for.subscribe();
        loop {
            let at = changes.borrow_and_update().unwrap_or(Micros::NEVER);
            if at <= self.clock.now() {
                self.set_for.send_replace(None);
                return;
            }
            tokio::select! {
                () = self.clock.sleep_until(at) => {}
                _ = changes.changed() => {}
            }
        }
    }
}
