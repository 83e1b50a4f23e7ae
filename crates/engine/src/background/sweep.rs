//! Does what no request asks for: recovers lost runs, and acts on timers that have come due.

use std::{sync::Arc, time::Duration};

use everthread_core::{thread::Thread, time::Micros};
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{
    claim::claim,
    effects::fire_effects,
    expiry::{expire_client_calls, expire_interrupts},
};
use crate::{
    error::{Error, Result},
    thread::{Replica, retry_on_conflict},
};

/// How soon work is found that another process left, or that was set for later.
const INTERVAL: Duration = Duration::from_secs(1);
/// How many threads are attended to at once, and so share a commit.
const PAGE: usize = 256;

/// When the sweep last heard from the store, and when it last did so after missing a round.
#[derive(Default)]
pub(super) struct Contact(Mutex<(Option<Instant>, Option<Instant>)>);

impl Contact {
    fn note(&self) {
        let (now, (last, regained)) = (Instant::now(), &mut *self.0.lock());
        if last.replace(now).is_some_and(|last| now - last > INTERVAL * 2) {
            *regained = Some(now);
        }
    }

    pub(super) fn was_lost_within(&self, span: Duration) -> bool {
        self.0.lock().1.is_some_and(|regained| regained.elapsed() < span)
    }
}

pub(crate) async fn keep_sweeping(replica: Arc<Replica>) {
    let (contact, pause) = (Contact::default(), || tokio::time::timeout(INTERVAL, replica.alarm.rung()));
    while replica.draining.run_until_cancelled(pause()).await.is_some() {
        // A drain waits for the sweep, which may have stored that an effect starts and not yet started it.
        let _in_flight = replica.tasks.token();
        if let Err(error) = recover(&replica).await.and(fire_timers(&replica, &contact).await) {
            tracing::warn!(%error, "cannot look for threads that need attention");
        }
    }
}

/// Claims the runs that nobody is working on.
pub(crate) async fn recover(replica: &Arc<Replica>) -> Result<()> {
    let find = || replica.store().threads().unattended(PAGE);
    attend_to_all(find, |thread| async move { retry_on_conflict(|| claim(replica, &thread)).await }).await
}

async fn fire_timers(replica: &Arc<Replica>, contact: &Contact) -> Result<()> {
    let find = || async { replica.store().threads().due(Micros::now(), PAGE).await.inspect(|_| contact.note()) };
    attend_to_all(find, |thread| wake(replica, contact, thread)).await
}

async fn wake(replica: &Arc<Replica>, contact: &Contact, thread: Thread) -> Result<()> {
    retry_on_conflict(|| fire_effects(replica, contact, &thread)).await?;
    if thread.segment().is_some_and(|segment| segment.sleeps_until.is_some()) {
        retry_on_conflict(|| claim(replica, &thread)).await?;
    }
    if thread.client_calls.is_some() {
        retry_on_conflict(|| expire_client_calls(replica, &thread)).await?;
    }
    retry_on_conflict(|| expire_interrupts(replica, &thread)).await
}

/// Attends to page after page, until one is short or holds a thread that has to wait for the next sweep.
async fn attend_to_all<Found, Done>(find: impl Fn() -> Found, attend: impl Fn(Thread) -> Done) -> Result<()>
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
