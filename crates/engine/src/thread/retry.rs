//! Repeats work that met an outage, and says why work stops.

use std::time::Duration;

use crate::error::{Error, Result};

const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(1);

/// Why work stops before its end.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Halt {
    #[error("the run was stopped")]
    Stopped,
    #[error("the server is shutting down")]
    Draining,
    #[error("the thread is gone, or its run is no longer this server's")]
    Fenced,
    #[error(transparent)]
    Engine(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        if matches!(error, Error::ThreadNotFound) { Self::Fenced } else { Self::Engine(error) }
    }
}

impl From<everthread_store::Error> for Halt {
    fn from(error: everthread_store::Error) -> Self {
        Self::Engine(error.into())
    }
}

/// Tries until the store answers. What the work wants to store has been paid for, so an outage only delays it.
pub(crate) async fn retry_until_stored<T, F>(attempt: impl Fn() -> F) -> Result<T, Halt>
where
    F: Future<Output = Result<T, Halt>>,
{
    let mut pause = FIRST_RETRY;
    loop {
        match attempt().await {
            Err(Halt::Engine(error)) if error.is_conflict() => {}
            Err(Halt::Engine(error)) if error.is_outage() => {
                tracing::warn!(%error, "waiting for the store");
                tokio::time::sleep(pause).await;
                pause = LONGEST_RETRY.min(pause * 2);
            }
            result => return result,
        }
    }
}
