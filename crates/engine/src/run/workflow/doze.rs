//! Keeps a workflow in memory through a sleep that is short for the length of its journal.
//!
//! A replay costs as much as the journal is long, so a workflow that polls in a loop, or collects many children, would get
//! slower with each round.
//! To the store and to clients, one that dozes only sleeps: if its runner is lost, it is replayed like any other.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use everthread_core::time::Micros;

use crate::{
    run::{Runner, ending::is_stopping, lane::Wake},
    thread::Halt,
};

/// A run with fewer entries than this is cheap to replay.
const LEAST_ENTRIES: u32 = 32;
/// Each entry earns this much sleep in memory. So replays take only a small, fixed part of a workflow's time.
const SLEEP_PER_ENTRY: Duration = Duration::from_secs(1);

impl Runner {
    /// True if the wait is over and the run is this runner's again. False if it is to sleep in the store alone.
    pub(super) async fn doze(&self, wake: Wake) -> Result<bool, Halt> {
        let (replica, owner, until) = (&self.replica, &self.thread.owner, wake.at.unwrap_or(Micros::NEVER));
        let begun = self.with_fenced_tx(|mut tx| async move {
            if self.has_news(&tx) {
                return Ok(ControlFlow::Break(true));
            }
            let (entries, bytes) = (tx.thread.entries_of_run(), tx.thread.extent.of_run);
            let earned = SLEEP_PER_ENTRY * entries;
            let is_worth_it = entries >= LEAST_ENTRIES && (wake.on_children || until.since(tx.now()) <= earned);
            let room = (is_worth_it && !is_stopping(&tx)).then(|| replica.try_room_to_doze(owner, bytes)).flatten();
            let Some(room) = room else { return Ok(ControlFlow::Break(false)) };
            tx.thread.awaits_children = wake.on_children;
            tx.doze_run(until);
            tx.commit().await?;
            Ok(ControlFlow::Continue((bytes, earned, room)))
        });
        let (bytes, earned, _room) = match begun.await? {
            ControlFlow::Continue(dozing) => dozing,
            ControlFlow::Break(is_over) => return Ok(is_over),
        };
        self.permit.lock().take();
        self.room.lock().take();

        let (mut news, heard) = (self.news.clone(), *self.heard.lock());
        tokio::select! {
            biased;
            () = replica.draining.cancelled() => return Ok(false),
            _ = news.wait_for(|latest| *latest > heard) => {}
            () = replica.clock.sleep_until(until) => {}
            () = tokio::time::sleep(earned) => return Ok(false),
        }
        // After a reload, the workflow must go on with the new code.
        let permit = replica.try_permit(owner).ok().filter(|_| Arc::ptr_eq(&self.catalog, &replica.catalog()));
        if permit.is_none() || !self.try_room(bytes) {
            return Ok(false);
        }
        *self.permit.lock() = permit;
        let woken = self.write(|tx| {
            tx.wake_run();
            Ok(())
        });
        woken.await.map(|()| true)
    }
}
