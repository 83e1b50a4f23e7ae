//! Does what no request asks for: recovers lost runs, and acts on timers that have come due.

use std::{sync::Arc, time::Duration};

use everthread_core::{
    thread::Thread,
    user::{Account, User},
};
use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};

use super::{
    claim::claim,
    effects::fire_effects,
    expiry::{expire_client_calls, expire_interrupts},
};
use crate::{
    error::{Error, Result, retry_on_conflict},
    thread::Replica,
};

/// How soon work is found that another process left, or that was set for later.
const INTERVAL: Duration = Duration::from_secs(1);
/// Permits that come free within this time are filled by one sweep.
const GATHERING: Duration = Duration::from_millis(20);
/// How many threads are attended to at once, and so share a commit.
const PAGE: usize = 256;

/// One look at all that needs attention.
pub(crate) struct Sweep<'a> {
    replica: &'a Arc<Replica>,
    /// The owners whose work has to wait for a permit.
    waiting: Vec<User>,
}

pub(crate) async fn keep_sweeping(replica: Arc<Replica>) {
    let mut sweep = Sweep::new(&replica);
    while replica.draining.run_until_cancelled(sweep.until_next()).await.is_some() {
        // A drain waits for the sweep, which may have stored that an effect starts and not yet started it.
        let _in_flight = replica.tasks.token();
        sweep = Sweep::new(&replica);
        if let Err(error) = sweep.recover().await.and(sweep.fire_timers().await) {
            tracing::warn!(%error, "cannot look for threads that need attention");
        }
    }
}

impl<'a> Sweep<'a> {
    pub(crate) fn new(replica: &'a Arc<Replica>) -> Self {
        Self { replica, waiting: Vec::new() }
    }

    /// Claims the runs that nobody is working on.
    pub(crate) async fn recover(&mut self) -> Result<()> {
        let replica = self.replica;
        let find = |except: Vec<Account>| async move { replica.store().threads().unattended(&except, PAGE).await };
        self.attend_to_all(find, |thread| async move { retry_on_conflict(|| claim(replica, &thread)).await }).await
    }

    async fn fire_timers(&mut self) -> Result<()> {
        let replica = self.replica;
        let find =
            |except: Vec<Account>| async move { replica.store().threads().due(replica.now(), &except, PAGE).await };
        self.attend_to_all(find, |thread| wake(replica, thread)).await
    }

    /// Attends to page after page, until one is short or the rest has to wait for the next sweep. An owner who is at
    /// their limit is left out of the later pages, so that their backlog hides nobody else's thread.
    async fn attend_to_all<Found, Done>(
        &mut self,
        find: impl Fn(Vec<Account>) -> Found,
        attend: impl Fn(Thread) -> Done,
    ) -> Result<()>
    where
        Found: Future<Output = everthread_store::Result<Vec<Thread>>>,
        Done: Future<Output = Result<()>>,
    {
        let earlier = self.waiting.len();
        loop {
            let attempts = find(self.waiting[earlier..].iter().map(User::account).collect())
                .await?
                .into_iter()
                .map(|thread| async { (thread.id.clone(), thread.owner.clone(), attend(thread).await) });
            let attended = join_all(attempts).await;
            let mut goes_on = attended.len() == PAGE;
            for (id, owner, result) in attended {
                match result {
                    Ok(()) | Err(Error::ThreadNotFound) => {}
                    Err(Error::Draining) => goes_on = false,
                    Err(refusal @ (Error::TooManyRuns(_) | Error::TooManyUserRuns(_))) => {
                        goes_on &= matches!(refusal, Error::TooManyUserRuns(_));
                        if self.waiting[earlier..].iter().all(|waiting| !waiting.is(&owner)) {
                            self.waiting.push(owner);
                        }
                    }
                    Err(error) => {
                        tracing::error!(thread_id = %id, %error, "cannot attend to a thread");
                        goes_on = false;
                    }
                }
            }
            if !goes_on {
                return Ok(());
            }
        }
    }

    /// Waits until a timer is due, there is a permit for work that waits, or it is simply time to look again.
    async fn until_next(&self) {
        let permit_is_free = async |owner| {
            drop(self.replica.await_permit(owner).await);
            tokio::time::sleep(GATHERING).await;
        };
        let mut permits = FuturesUnordered::from_iter(self.waiting.iter().map(permit_is_free));
        tokio::select! {
            () = self.replica.alarm.rung() => {}
            Some(()) = permits.next() => {}
            () = tokio::time::sleep(INTERVAL) => {}
        }
    }
}

/// A timer that has to wait for a permit holds up none of the thread's others.
async fn wake(replica: &Arc<Replica>, thread: Thread) -> Result<()> {
    let fired = retry_on_conflict(|| fire_effects(replica, &thread)).await;
    if thread.segment().is_some_and(|segment| segment.sleeps_until.is_some()) {
        retry_on_conflict(|| claim(replica, &thread)).await?;
    }
    retry_on_conflict(|| expire_client_calls(replica, &thread)).await?;
    retry_on_conflict(|| expire_interrupts(replica, &thread)).await?;
    fired
}
