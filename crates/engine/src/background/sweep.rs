//! Does what no request asks for: recovers lost runs, and acts on timers that have come due.

use std::time::Duration;

use everthread_core::{thread::Thread, time::Micros};
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};

use crate::{Engine, Result, error::Error, thread::retry_on_conflict};

/// How soon work is found that another process left, or that was set for later.
const INTERVAL: Duration = Duration::from_secs(1);
/// How many threads are attended to at once, and so share a commit.
pub(crate) const PAGE: usize = 256;

/// The earliest timer that this process has stored, so that a short one need not wait for the next sweep.
#[derive(Default)]
pub(crate) struct Alarm(watch::Sender<Option<Micros>>);

/// When the sweep last heard from the store, and when it last did so after missing a round.
#[derive(Default)]
pub(crate) struct Contact(Mutex<(Option<Instant>, Option<Instant>)>);

impl Contact {
    fn note(&self) {
        let (now, (last, regained)) = (Instant::now(), &mut *self.0.lock());
        if last.replace(now).is_some_and(|last| now - last > INTERVAL * 2) {
            *regained = Some(now);
        }
    }

    pub(crate) fn was_lost_within(&self, span: Duration) -> bool {
        self.0.lock().1.is_some_and(|regained| regained.elapsed() < span)
    }
}

impl Alarm {
    /// Completes when the alarm is due, and resets it.
    async fn ring(&self) {
        let mut changes = self.0.subscribe();
        loop {
            let wait = changes.borrow_and_update().map_or(INTERVAL, |at| at.since(Micros::now()));
            if wait.is_zero() {
                self.0.send_replace(None);
                return;
            }
            let _ = tokio::time::timeout(wait.min(INTERVAL), changes.changed()).await;
        }
    }
}

impl Engine {
    pub(crate) fn wake_by(&self, at: Option<Micros>) {
        let Some(at) = at else { return };
        self.0.alarm.0.send_if_modified(|set| set.is_none_or(|set| at < set) && set.replace(at) != Some(at));
    }

    pub(crate) async fn keep_sweeping(self) {
        let pause = || tokio::time::timeout(INTERVAL, self.0.alarm.ring());
        while self.0.draining.run_until_cancelled(pause()).await.is_some() {
            // A drain waits for the sweep, which may have stored that an effect starts and not yet started it.
            let _in_flight = self.0.tasks.token();
            if let Err(error) = async { self.recover().await.and(self.fire_timers().await) }.await {
                tracing::warn!(%error, "cannot look for threads that need attention");
            }
        }
    }

    async fn fire_timers(&self) -> Result<()> {
        let find =
            || async { self.store().threads().due(Micros::now(), PAGE).await.inspect(|_| self.0.contact.note()) };
        attend_to_all(find, |thread| self.wake(thread)).await
    }

    async fn wake(&self, thread: Thread) -> Result<()> {
        retry_on_conflict(|| self.fire_effects(&thread)).await?;
        if thread.segment().is_some_and(|segment| segment.sleeps_until.is_some()) {
            retry_on_conflict(|| self.claim(&thread)).await?;
        }
        if thread.client_calls.is_some() {
            retry_on_conflict(|| self.expire_client_calls(&thread)).await?;
        }
        retry_on_conflict(|| self.expire_interrupts(&thread)).await
    }
}

/// Attends to page after page, until one is short or holds a thread that has to wait for the next sweep.
pub(crate) async fn attend_to_all<Found, Done>(find: impl Fn() -> Found, attend: impl Fn(Thread) -> Done) -> Result<()>
where
    Found: Future<Output = everthread_store::Result<Vec<Thread>>>,
    Done: Future<Output = Result<()>>,
{
    loop {
        let attempts = find().await?.into_iter().map(|thread| async {
            let id = thread.id.clone();
            match attend(thread).await {
                Ok(()) | Err(Error::ThreadNotFound) => true,
                Err(Error::Draining | Error::TooManyRuns(_)) => false,
                Err(error) => {
                    tracing::error!(thread_id = %id, %error, "cannot attend to a thread");
                    false
                }
            }
        });
        let done = join_all(attempts).await;
        if done.len() < PAGE || done.contains(&false) {
            return Ok(());
        }
    }
}
