//! The server's side of a LangGraph graph: its checkpointer and its store, and the thread's copy of its messages.
//!
//! A run and a request for a graph's state both go through a [`Recorder`], and differ in when they commit it.

mod items;
mod mirror;
mod ops;
mod recorder;
mod task;

use std::sync::Arc;

use everthread_core::{graph::Log, history::History, id::Seq, run::RunStatus, thread::Thread};
use everthread_store::StoredRun;
use serde_json::Value;

pub use self::task::Action;
pub(crate) use self::{
    items::{erase_items, move_items},
    mirror::{Held, Reflection},
    ops::{ModelEnded, ModelStarted, Op, Part, ProposedCall, Request, TrialOp},
    recorder::{Recorder, Reply},
    task::{RunAction, Task},
};
use crate::{error::Result, thread::Replica};

/// Reads the log in a whole history. A long one takes a while, so this is done off the async threads.
pub(crate) async fn read_log(history: History) -> Result<Log> {
    let reading = tokio::task::spawn_blocking(move || Log::read(&history)).await;
    Ok(reading.map_err(|error| everthread_store::Error::Refused(error.to_string()))??)
}

impl Replica {
    /// The state that the thread's graph had shown when its history ended at `until`.
    pub(crate) async fn graph_values(&self, thread: &Thread, until: Seq) -> Result<Option<Value>> {
        let history = self.read_entries(thread, Seq::default(), until).await?;
        Ok(read_log(history.into_iter().collect()).await?.values()?)
    }

    /// What a completed run has come to: its graph's state, what its code returned, or else its answer.
    pub(crate) async fn output_of(self: &Arc<Self>, run: &mut StoredRun) -> Result<Option<Value>> {
        match run.record.entries.filter(|_| run.record.route.is_graph() && run.record.status == RunStatus::Completed) {
            Some((_, last)) => self.graph_values(&run.thread, last).await,
            None => {
                self.store().read_long_answer(run).await?;
                Ok(run.answer.as_ref().and_then(|answer| answer.output()))
            }
        }
    }
}
