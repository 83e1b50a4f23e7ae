//! Lets any replica serve any thread's viewers, with nothing between the replicas but replica messages in the store.
//!
//! A replica with viewers lists itself in the thread's head. Whoever commits a change then writes to the listed
//! replicas and to the run's holder in the same transaction, so no change goes untold, and each replica message names the
//! revision before it, so none can go missing unnoticed. Deltas are no changes: the holder sends them on a timer, by
//! position, and whatever has not arrived when a reply is stored is taken from the reply.

mod feed;
mod message;
mod receive;
mod send;

use std::{collections::HashMap, time::Duration};

use everthread_core::id::ThreadId;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use self::feed::Feed;
pub(crate) use self::receive::{Mailbox, Subscription};
use crate::Engine;

/// How often deltas are sent, and how often a replica that has work looks for replica messages.
const TICK: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Relay {
    /// This replica's runs that have viewers elsewhere.
    feeds: Mutex<HashMap<ThreadId, Feed>>,
    /// Held from asking for replica messages until they are in their threads' inboxes, which keeps them in order.
    collecting: tokio::sync::Mutex<()>,
    left: CancellationToken,
}

impl Engine {
    pub(crate) fn start_relay(&self) {
        if self.store().fleet().is_some() {
            let (engine, left) = (self.clone(), self.0.relay.left.clone());
            let relay = async move { tokio::join!(engine.keep_collecting(), engine.keep_feeding()) };
            tokio::spawn(left.run_until_cancelled_owned(relay));
        }
    }

    pub(crate) async fn leave_fleet(&self) {
        self.0.relay.left.cancel();
        if let Some(fleet) = self.store().fleet()
            && let Err(error) = fleet.leave().await
        {
            tracing::warn!(%error, "cannot give up the lease; it will run out");
        }
    }
}
