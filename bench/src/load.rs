//! Ways to load a server. Every answer is read to its end and checked.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, future::try_join_all, stream};
use uuid::Uuid;

use crate::{Result, servers::Server};

/// How many clients [`gather`] stands for.
pub(crate) const AT_ONCE: usize = 32;

pub(crate) fn new_thread() -> String {
    Uuid::now_v7().to_string()
}

/// Clients that each take one turn after another, on new threads.
#[derive(Clone, Copy)]
pub(crate) struct Crowd {
    pub(crate) clients: u32,
    /// Their starts are spread over this time, so that they do not move in step.
    pub(crate) ramp: Duration,
}

impl Crowd {
    /// Starts turns for so long, one a client at least, and returns their number once all have ended.
    pub(crate) async fn run(self, server: &Server, time: Duration) -> Result<u32> {
        self.take_turns(time, async || server.turn(&new_thread()).await).await
    }

    /// As [`Self::run`], with any way to take a turn.
    pub(crate) async fn take_turns(self, time: Duration, turn: impl AsyncFn() -> Result) -> Result<u32> {
        let end = Instant::now() + time;
        let client = async |index: u32| -> Result<u32> {
            tokio::time::sleep(self.ramp * index / self.clients).await;
            let mut turns = 0;
            while turns == 0 || Instant::now() < end {
                turn().await?;
                turns += 1;
            }
            Ok(turns)
        };
        Ok(try_join_all((0..self.clients).map(client)).await?.into_iter().sum())
    }
}

/// Does `work` for each index below `count`, a few at a time, so that no accept queue overflows.
pub(crate) async fn gather<T>(count: usize, work: impl AsyncFn(usize) -> Result<T>) -> Result<Vec<T>> {
    stream::iter(0..count).map(|index| work(index)).buffer_unordered(AT_ONCE).try_collect().await
}

/// The median in seconds of `count` samples taken one after another, after a fifth as many to warm up.
pub(crate) async fn median_of(count: usize, sample: impl AsyncFn() -> Result<Duration>) -> Result<f64> {
    let warm_up = count / 5;
    let samples = stream::iter(0..warm_up + count).then(|_| sample());
    let samples: Vec<_> = samples.map_ok(|time| time.as_secs_f64()).try_collect().await?;
    Ok(median(samples[warm_up..].to_vec()))
}

pub(crate) fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub(crate) async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<Duration> {
    let start = Instant::now();
    work.await?;
    Ok(start.elapsed())
}
