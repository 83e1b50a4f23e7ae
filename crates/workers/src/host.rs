//! Answers what users' code asks through `ctx` while its call is in flight.

use async_trait::async_trait;
use everthread_core::{id::ThreadId, json::Object};
use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use serde::Deserialize;
use serde_json::Value;
use tokio::select;

use crate::{
    ledger::{Heard, Reply},
    protocol::{EntryKind, Question},
    worker::Pending,
};

/// One use of a `ctx` method.
#[derive(Debug, Deserialize)]
pub struct Ask {
    pub method: String,
    pub args: Object,
    /// The relative whose `ctx` was used, if not the call's own thread.
    pub thread: Option<ThreadId>,
    /// The workflow step inside which it was made. Empty outside of any.
    #[serde(default)]
    pub scope: String,
}

/// What stands behind the `ctx` of one call.
///
/// Asks run concurrently inside the future of their call, and are first polled in the order in which they were made.
#[async_trait]
pub trait Host: Send + Sync {
    /// An `Err` is raised in the user's code. The future may stay pending until the call is dropped.
    async fn ask(&self, ask: Ask) -> Result<Value, String>;

    /// Says that a workflow's code has nothing ready to run. Other kinds of code never report this.
    ///
    /// The code has seen the answer to every ask that has finished, and all its other asks have been polled. That holds
    /// until an ask starts or finishes, after which this is called again. It may also be repeated in between.
    ///
    /// Code that waits for something other than `ctx`, such as a timer or a socket, is idle, also inside a step. Code
    /// on one of the shim's threads is idle only while it blocks in a `ctx` call.
    fn idle(&self) {}
}

/// Serves the asks of a call until it ends.
pub(crate) async fn serve(mut call: Pending, kind: EntryKind, host: &dyn Host) -> Reply {
    let mut in_flight = FuturesUnordered::new();
    let mut replies_sent = 0;
    let answer = loop {
        let (number, outcome) = select! {
            // A reply that is ready goes first, since it outdates a report of idleness.
            biased;
            Some(answered) = in_flight.next() => answered,
            heard = call.hear() => match heard {
                Heard::Ask(question) => {
                    // Started here, because the set may leave a new member unpolled while the next frame is looked at.
                    let mut asking = Box::pin(consult(host, question));
                    let Some(answered) = (&mut asking).now_or_never() else {
                        in_flight.push(asking);
                        continue;
                    };
                    answered
                }
                Heard::Idle { replies_seen } => {
                    if replies_seen == replies_sent {
                        host.idle();
                    }
                    continue;
                }
                Heard::End(reply) => break reply?,
            },
        };
        call.respond(number, outcome);
        replies_sent += 1;
    };
    // What nobody awaited still happens, except in a workflow, where it might be a sleep of days.
    if kind != EntryKind::Workflow {
        while let Some((number, outcome)) = in_flight.next().await {
            if let Err(error) = &outcome {
                tracing::warn!("a ctx call that was not awaited failed: {error}");
            }
            call.respond(number, outcome);
        }
    }
    Ok(answer)
}

async fn consult(host: &dyn Host, question: Question) -> (u64, Result<Value, String>) {
    let number = question.number;
    let outcome = match question.read("what was passed to ctx") {
        Ok(ask) => host.ask(ask).await,
        Err(unreadable) => Err(unreadable),
    };
    (number, outcome)
}
