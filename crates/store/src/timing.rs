//! Measures commits and reads, with the time for which they wait their turn.

use std::time::Instant;

use everthread_telemetry::METRICS;

use crate::{Error, Result};

pub(crate) async fn commit(commit: impl Future<Output = Result<()>>) -> Result<()> {
    record("commit", Instant::now(), commit.await)
}

pub(crate) async fn read<T>(read: impl Future<Output = Result<T>>) -> Result<T> {
    record("read", Instant::now(), read.await)
}

fn record<T>(operation: &str, started: Instant, result: Result<T>) -> Result<T> {
    METRICS.store_seconds.with_label_values(&[operation]).observe(started.elapsed().as_secs_f64());
    result.inspect_err(|error| METRICS.store_failures.with_label_values(&[operation, reason(error)]).inc())
}

fn reason(error: &Error) -> &'static str {
    match error {
        Error::Conflict => "conflict",
        Error::Refused(_) => "refused",
        Error::Corrupt(_) => "corrupt",
        _ => "unavailable",
    }
}
