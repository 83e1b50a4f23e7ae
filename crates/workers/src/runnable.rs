//! A call of a LangGraph graph or a LangChain chain, whose asks its caller takes one by one.
//!
//! Their order matters here, unlike that of `ctx` calls: a graph's checkpoints and its stream are one sequence.

use everthread_core::graph::{Runnable, RunnableKind};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Ask, CallError,
    ledger::Heard,
    pool::Pool,
    protocol::{Entry, EntryKind},
    worker::Pending,
};

/// What a graph or a chain says about itself.
#[derive(Clone, Debug, Deserialize)]
pub struct RunnableInfo {
    /// Whether its input may have `messages`.
    pub has_messages: bool,
    /// Those that can be found without running it.
    #[serde(default)]
    pub tools: Vec<String>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Warning {
    pub message: String,
    pub help: String,
}

/// Dropping it before its end cancels it.
pub struct RunnableCall<'a> {
    pub(crate) pending: Pending,
    pub(crate) entry: Entry<'a>,
    pub(crate) pool: &'a Pool,
}

/// The next thing that a call has to say.
pub enum Said {
    /// With no `Asker` the code does not wait for a reply. The error says why it cannot be read.
    Ask(Result<Ask, String>, Option<Asker>),
    End(Result<Value, CallError>),
}

/// Where the reply to an ask goes.
pub struct Asker(u64);

impl<'a> From<&'a Runnable> for Entry<'a> {
    fn from(Runnable { kind, file, .. }: &'a Runnable) -> Self {
        let kind = match kind {
            RunnableKind::Graph => EntryKind::Graph,
            RunnableKind::ListedGraph => EntryKind::ListedGraph,
            RunnableKind::Chain => EntryKind::Chain,
        };
        Self { kind, file }
    }
}

impl RunnableCall<'_> {
    /// Cancel safe.
    pub async fn next(&mut self) -> Said {
        loop {
            match self.pending.hear().await {
                Heard::Ask(question) => {
                    let asker = (question.number > 0).then_some(Asker(question.number));
                    return Said::Ask(question.read("the graph's data"), asker);
                }
                Heard::Idle { .. } => {}
                Heard::End(reply) => {
                    let answer = self.pool.noting_loss(self.entry, reply).and_then(|answer| answer.read(self.entry));
                    return Said::End(answer.map_err(Into::into));
                }
            }
        }
    }

    pub fn reply(&self, Asker(number): Asker, outcome: Result<impl Serialize, String>) {
        self.pending.respond(number, outcome);
    }
}
