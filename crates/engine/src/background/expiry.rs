//! Ends the waits that have run out of time.

use std::sync::Arc;

use everthread_core::{interrupt::Decider, thread::Thread};

use crate::{error::Result, thread::Replica};

/// Denies the interrupts that have expired, and resumes a parked workflow whose sleep is over or whose child has ended.
pub(super) async fn expire_interrupts(replica: &Arc<Replica>, found: &Thread) -> Result<()> {
    if found.interrupts.is_empty() {
        return Ok(());
    }
    let mut tx = replica.begin(found).await?;
    let expired = tx.thread.interrupts.iter().filter(|interrupt| interrupt.is_expired(tx.now()));
    let decisions: Vec<_> = expired.map(|interrupt| interrupt.denied(Decider::Expiry, tx.now())).collect();
    let wakes = tx.thread.is_parked() && tx.thread.resumes_at.is_some_and(|at| at <= tx.now());
    if decisions.is_empty() && !wakes {
        return Ok(());
    }
    tx.resume(decisions).await?;
    tx.commit().await
}

/// Closes the calls whose results a client has not sent in time.
pub(super) async fn expire_client_calls(replica: &Arc<Replica>, found: &Thread) -> Result<()> {
    if found.client_calls.is_none() {
        return Ok(());
    }
    let mut tx = replica.begin(found).await?;
    if tx.thread.client_calls.as_ref().is_none_or(|awaited| awaited.expires_at > tx.now()) {
        return Ok(());
    }
    let history = tx.salvaged_history().await?;
    tx.expire_client_calls(&history);
    tx.take_up_queue().await?;
    tx.commit().await
}
