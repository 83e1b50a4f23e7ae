//! Answers a graph's checkpointer and store, and holds what they write until that is committed.

use std::sync::Arc;

use everthread_core::{
    graph::{Found, INTERRUPT, Log, view},
    history::History,
    id::Seq,
    message::Message,
    user::Account,
};
use everthread_store::SharedWrite;
use serde::Serialize;
use serde_json::Value;

use super::{
    Reflection, Request,
    items::Items,
    mirror::{Held, claim, held_in},
    read_log,
};
use crate::{
    error::{Error, Result},
    thread::{Replica, ThreadTx},
};

/// Each commit rewrites the open chunk, until that has this many bytes.
const CHUNK_BYTES: usize = 16 << 10;

pub(crate) struct Recorder {
    replica: Arc<Replica>,
    owner: Account,
    pub(crate) log: Log,
    /// Where the open chunk stands, and how many of its bytes are stored.
    stored: Option<(Seq, usize)>,
    /// Those of the latest state.
    messages: Arc<[Held]>,
    items: Vec<SharedWrite>,
    /// The graph has been given messages that no checkpoint holds yet.
    pub(crate) awaits_checkpoint: bool,
    /// It takes no messages, so those of the thread stay unheard.
    pub(crate) is_deaf: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Reply {
    /// The request has written something, and a run must store that before it replies.
    Written,
    Checkpoints(Vec<Found>),
    Value(Value),
}

impl Recorder {
    /// `history` is the whole of it.
    pub(crate) async fn new(replica: &Arc<Replica>, owner: Account, history: &History) -> Result<Self> {
        let log = read_log(history.clone()).await?;
        let messages = held_in(&log.whole_values()?.unwrap_or_default(), &log).into();
        Ok(Self {
            replica: replica.clone(),
            owner,
            log,
            stored: None,
            messages,
            items: Vec::new(),
            awaits_checkpoint: false,
            is_deaf: false,
        })
    }

    /// The inner error is raised in the graph.
    pub(crate) async fn serve(&mut self, request: Request) -> Result<Result<Reply, String>> {
        match request {
            Request::PutCheckpoint(checkpoint) => {
                self.awaits_checkpoint &= !checkpoint.is_root();
                self.log.put_checkpoint(checkpoint);
            }
            Request::PutWrites(writes) => self.log.put_writes(writes),
            Request::DeleteCheckpoints { thread } => self.log.forget(thread),
            Request::ListCheckpoints(query) => return Ok(Ok(Reply::Checkpoints(self.log.list(&query)?))),
            Request::PutItem { address, value } => match self.items().put(&address, value, self.replica.now()).await {
                Ok(write) => self.items.push(write),
                Err(error) => return for_graph(Err(error)),
            },
            Request::GetItem(address) => return for_graph(self.items().get(&address).await),
            Request::SearchItems(search) => return for_graph(self.items().search(&search).await),
            Request::ListNamespaces(wanted) => return for_graph(self.items().namespaces(&wanted).await),
        }
        Ok(Ok(Reply::Written))
    }

    /// Takes the root's values, and returns what they mean for the thread's messages, and what a client sees of them.
    /// `streamed` is the reply that viewers have seen, if it is not stored yet.
    pub(crate) fn take_values(&mut self, mut values: Value, streamed: Option<&Message>) -> (Reflection, Value) {
        let asked = values.as_object_mut().and_then(|values| values.shift_remove(INTERRUPT));
        self.log.put_values(&values);
        let mut shown = view(values);
        // Another graph may have had the thread before, and one with no `messages` has not removed those.
        let after = if shown["messages"].is_null() { self.messages.clone() } else { self.held_in(&shown, streamed) };
        let before = std::mem::replace(&mut self.messages, after);
        asked.into_iter().for_each(|asked| shown[INTERRUPT] = view(asked));
        (Reflection::of_root(before, self.messages.clone()), self.log.without_hidden(shown))
    }

    pub(crate) fn take_subgraphs_values(&mut self, shown: &Value, streamed: Option<&Message>) -> Reflection {
        Reflection::of_subgraph(self.held_in(shown, streamed))
    }

    pub(crate) fn messages(&self) -> &[Held] {
        &self.messages
    }

    pub(crate) fn has_changes(&self) -> bool {
        self.log_has_grown() || !self.items.is_empty()
    }

    /// Adds all that is not stored to a transaction, after the messages that it has added. [`Self::committed`] takes what
    /// this returns.
    pub(crate) fn write(&self, tx: &mut ThreadTx, history: &History) -> Result<Option<Seq>> {
        tx.extra_writes.shared.extend(self.items.iter().cloned());
        if !self.log_has_grown() && tx.changes.is_empty() {
            return Ok(None);
        }
        let chunk = self.log.open_chunk(if self.awaits_checkpoint || self.is_deaf {
            self.log.heard
        } else {
            tx.thread.last_seq
        });
        let at = tx.store_chunk(chunk, self.stored.map(|(at, _)| at), history);
        tx.check_size().map(|()| Some(at))
    }

    pub(crate) fn committed(&mut self, chunk_at: Option<Seq>) {
        self.items.clear();
        self.stored = chunk_at.map(|at| (at, self.log.open_bytes())).or(self.stored);
        if self.stored.take_if(|(_, bytes)| *bytes >= CHUNK_BYTES).is_some() {
            self.log.close_chunk();
        }
    }

    fn held_in(&mut self, shown: &Value, streamed: Option<&Message>) -> Arc<[Held]> {
        let mut held = held_in(shown, &self.log);
        if let Some(streamed) = streamed {
            claim(streamed, &self.messages, &mut held, &mut self.log);
        }
        held.into()
    }

    fn log_has_grown(&self) -> bool {
        self.log.open_bytes() > self.stored.map_or(0, |(_, bytes)| bytes)
    }

    fn items(&self) -> Items<'_> {
        Items { store: self.replica.store(), account: &self.owner }
    }
}

fn for_graph(answer: Result<Value>) -> Result<Result<Reply, String>> {
    match answer {
        Err(Error::BadArguments(mistake)) => Ok(Err(mistake)),
        answer => answer.map(|value| Ok(Reply::Value(value))),
    }
}
