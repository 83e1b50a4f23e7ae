//! Finds runs that nobody is working on, and claims them.

use std::time::Duration;

use everthread_core::Thread;
use futures_util::future::join_all;

use crate::{Engine, Error, Result, edit::uncontended};

const SWEEP_INTERVAL: Duration = Duration::from_secs(1);
/// How many runs are claimed at once, and so share a commit.
const PAGE: usize = 256;

impl Engine {
    pub(crate) async fn keep_recovering(self) {
        let sweeps = async {
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                if let Err(error) = self.recover().await {
                    tracing::warn!(%error, "cannot look for runs to recover");
                }
            }
        };
        self.0.draining.run_until_cancelled(sweeps).await;
    }

    pub(crate) async fn recover(&self) -> Result<()> {
        loop {
            let found = self.store().unattended(PAGE).await?;
            let claims = found.iter().map(|thread| async move {
                match uncontended(|| self.claim(thread)).await {
                    Ok(()) | Err(Error::ThreadNotFound) => true,
                    Err(Error::Draining | Error::TooManyRuns(_)) => false,
                    Err(error) => {
                        tracing::error!(thread = %thread.id, %error, "cannot recover a run");
                        false
                    }
                }
            });
            if join_all(claims).await.contains(&false) || found.len() < PAGE {
                return Ok(());
            }
        }
    }

    async fn claim(&self, found: &Thread) -> Result<()> {
        let mut edit = self.edit(found).await?;
        let Some(run) = edit.thread.run().filter(|run| run.lease.as_ref() == found.lease()) else {
            return Ok(());
        };
        tracing::info!(thread = %found.id, run = %run.id, lost = run.lease.is_some(), "recovering a run");
        edit.reserve_slot()?;
        let history = edit.salvaged_history().await?;
        edit.claim_run(self.store().replica(), &history);
        edit.commit().await
    }
}
