//! This replica's row among the replicas, and what renewing it tells of the others.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use everthread_core::id::ReplicaId;
use parking_lot::Mutex;
use tokio::{sync::SetOnce, time::sleep};

use super::{
    migrate::FORMAT,
    pool::{Link, PULSE, Pool},
    sql::{integer, params},
};
use crate::{Error, Result};

/// Leaves time to connect, however short the lease.
const MIN_LIMIT: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(100);

pub(super) struct Lease {
    replica: ReplicaId,
    term: Duration,
    /// A connection of its own, which no other work can keep busy.
    pool: Pool,
    /// The number under which the row was made, or `None` once the lease is given up. Held during a renewal.
    admission: tokio::sync::Mutex<Option<i64>>,
    was_forgotten: AtomicBool,
    /// Who was there at the last renewal.
    present: Mutex<(Instant, Vec<String>)>,
    /// Why no renewal will succeed again.
    outdated: SetOnce<Error>,
}

impl Lease {
    pub(super) async fn take(link: &Link, readers: &Pool, replica: &ReplicaId, term: Duration) -> Result<Self> {
        let (admission, present) = renew(readers, replica, term, true).await?;
        Ok(Self {
            replica: replica.clone(),
            term,
            pool: link.pool(1, MIN_LIMIT.max(term / 3))?,
            admission: Some(admission).into(),
            was_forgotten: false.into(),
            present: Mutex::new((Instant::now(), present)),
            outdated: SetOnce::new(),
        })
    }

    /// Goes on after the lease is given up, with an empty statement, since other statements rely on the pulse.
    pub(super) async fn keep(self: Arc<Self>) {
        let mut missed = false;
        loop {
            sleep(if missed { RETRY.min(self.period()) } else { self.period() }).await;
            let result = self.renew(missed).await;
            match &result {
                Err(error @ Error::TooNew { .. }) => _ = self.outdated.set(error.clone()),
                Err(error) if !missed => tracing::warn!(%error, "cannot renew the lease"),
                Ok(()) if missed => tracing::info!("the lease is renewed again"),
                _ => {}
            }
            missed = result.is_err();
        }
    }

    async fn renew(&self, missed: bool) -> Result<()> {
        let mut held = self.admission.lock().await;
        let Some(known) = *held else { return self.pool.query("SELECT", &params![]).await.map(drop) };
        let (admission, present) = renew(&self.pool, &self.replica, self.term, missed).await?;
        if admission != known {
            tracing::warn!("this replica was away for so long that the others had forgotten it");
            self.was_forgotten.store(true, Relaxed);
        }
        *held = Some(admission);
        *self.present.lock() = (Instant::now(), present);
        Ok(())
    }

    pub(super) async fn give_up(&self) -> Result<()> {
        *self.admission.lock().await = None;
        let sql = "WITH mail AS (DELETE FROM everthread.letters WHERE recipient = $1)
                   DELETE FROM everthread.replicas WHERE id = $1";
        self.pool.query(sql, &params![self.replica.as_str()]).await.map(drop)
    }

    pub(super) async fn outdated(&self) -> Error {
        self.outdated.wait().await.clone()
    }

    /// True once for each time that the row had to be made again.
    pub(super) fn take_forgotten(&self) -> bool {
        self.was_forgotten.swap(false, Relaxed)
    }

    /// Whether all of `replicas` were there a moment ago.
    pub(super) fn saw_all(&self, replicas: &[ReplicaId]) -> bool {
        let (at, present) = &*self.present.lock();
        let saw =
            |replica: &ReplicaId| at.elapsed() < self.period() * 2 && present.iter().any(|id| id == replica.as_str());
        replicas.iter().all(saw)
    }

    fn period(&self) -> Duration {
        PULSE.min(self.term / 4)
    }
}

/// The row's admission number, and all the replicas that have a row.
async fn renew(pool: &Pool, replica: &ReplicaId, term: Duration, missed: bool) -> Result<(i64, Vec<String>)> {
    let sql = "SELECT * FROM everthread.renew($1, $2, make_interval(secs => $3), $4)";
    let row = pool.row(sql, &params![integer(FORMAT), replica.as_str(), term.as_secs_f64(), missed]).await?;
    Ok((row.try_get(0)?, row.try_get(1)?))
}
