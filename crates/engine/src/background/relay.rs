//! Exchanges mail with the other replicas.

use std::{sync::Arc, time::Duration};

use everthread_store::Batch;
use tokio::time::{Instant, sleep};

use crate::thread::Replica;

/// How often deltas are sent, and how often a replica that has work looks for mail.
const TICK: Duration = Duration::from_millis(20);
/// How often a replica looks for mail while it has no run and no viewer, or cannot reach the store.
const SLOW_TICK: Duration = Duration::from_millis(200);

pub(crate) async fn keep_relaying(replica: Arc<Replica>) {
    tokio::join!(keep_collecting(&replica), keep_feeding(&replica));
}

async fn keep_collecting(replica: &Arc<Replica>) {
    loop {
        let (collected, began) = (replica.collect_mail().await, Instant::now());
        sleep(if collected.is_ok() { TICK } else { SLOW_TICK }).await;
        while replica.active_threads.len() == 0 && began.elapsed() < SLOW_TICK {
            sleep(TICK).await;
        }
    }
}

async fn keep_feeding(replica: &Replica) {
    loop {
        sleep(TICK).await;
        let messages = replica.feeds.take_unsent();
        if !messages.is_empty() && replica.store().commit(Batch { mail: messages, ..Batch::default() }).await.is_err() {
            replica.feeds.start_over();
        }
    }
}
