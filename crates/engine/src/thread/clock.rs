//! The time as the engine knows it.

use everthread_core::time::Micros;
use tokio::sync::watch;

#[derive(Clone)]
pub(crate) enum Clock {
    System,
    /// It moves only when it is set.
    Stopped(watch::Sender<Micros>),
}

impl Clock {
    pub(crate) fn now(&self) -> Micros {
        match self {
            Self::System => Micros::now(),
            Self::Stopped(now) => *now.borrow(),
        }
    }

    pub(crate) async fn sleep_until(&self, at: Micros) {
        match self {
            Self::System if at <= Micros::now() => {}
            Self::System => tokio::time::sleep(at.since(Micros::now())).await,
            Self::Stopped(now) => _ = now.subscribe().wait_for(|now| *now >= at).await,
        }
    }
}
