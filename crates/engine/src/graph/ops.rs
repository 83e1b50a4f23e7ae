//! What a graph's or a chain's shim asks and tells, as it writes that.

use everthread_core::{
    graph::{Checkpoint, Query, Writes},
    json::Object,
    message::ToolSpec,
};
use everthread_workers::Ask;
use serde::Deserialize;
use serde_json::Value;

use super::items::{Address, Namespaces, Search};

pub(crate) enum Op {
    Request(Request),
    Part(Part),
    ModelStarted(ModelStarted),
    ModelEnded(ModelEnded),
    Trial(TrialOp),
}

/// What it says only while a case is tried. Messages are LangChain's, tagged.
#[derive(Deserialize)]
#[serde(tag = "method", content = "args", rename_all = "snake_case")]
pub(crate) enum TrialOp {
    ModelCall(ProposedCall),
    /// How the call with this number went, which was left to the graph's own model.
    ModelHeard {
        call: usize,
        #[serde(default)]
        message: Value,
        error: Option<String>,
        #[serde(default)]
        is_outage: bool,
    },
    ToolCall {
        name: String,
        args: Value,
    },
}

#[derive(Deserialize)]
pub(crate) struct ProposedCall {
    pub(crate) provider: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) messages: Vec<Value>,
    pub(crate) tools: Vec<ToolSpec>,
    /// The schema of the answer.
    pub(crate) output: Option<Value>,
}

/// Of the checkpointer or the store.
#[derive(Deserialize)]
#[serde(tag = "method", content = "args", rename_all = "snake_case")]
pub(crate) enum Request {
    PutCheckpoint(Checkpoint),
    PutWrites(Writes),
    ListCheckpoints(Query),
    DeleteCheckpoints {
        thread: String,
    },
    GetItem(Address),
    /// A null `value` deletes the item.
    PutItem {
        #[serde(flatten)]
        address: Address,
        value: Value,
    },
    SearchItems(Search),
    ListNamespaces(Namespaces),
}

/// One item of LangGraph's own stream.
#[derive(Deserialize)]
pub(crate) struct Part {
    pub(crate) ns: Vec<String>,
    pub(crate) mode: String,
    #[serde(default)]
    pub(crate) data: Value,
    /// A message that has none has that of the one before it.
    pub(crate) metadata: Option<Value>,
    /// For a chunk that a chat shows as it comes: the id of the message that it will be part of.
    pub(crate) reply: Option<String>,
    /// For the values of a subgraph whose messages are meant for the root's.
    #[serde(default)]
    pub(crate) shared: bool,
    /// For the root's values: the keys that are not in the graph's output.
    #[serde(default)]
    pub(crate) hidden: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct ModelStarted {
    pub(crate) call: String,
    pub(crate) provider: Option<String>,
    pub(crate) model: Option<String>,
    /// Of the prompt.
    pub(crate) bytes: usize,
}

#[derive(Deserialize)]
pub(crate) struct ModelEnded {
    pub(crate) call: String,
    /// The id of its reply.
    pub(crate) message: Option<String>,
    #[serde(default)]
    pub(crate) usage: Value,
    /// Of what it has written.
    pub(crate) bytes: usize,
}

impl Op {
    pub(crate) fn read(Ask { method, args, .. }: Ask) -> Result<Self, String> {
        let tagged = |args: Object| Value::from_iter([("method", method.as_str().into()), ("args", Value::from(args))]);
        let read = match method.as_str() {
            "model_call" | "model_heard" | "tool_call" => serde_json::from_value(tagged(args)).map(Self::Trial),
            "part" => serde_json::from_value(args.into()).map(Self::Part),
            "model_started" => serde_json::from_value(args.into()).map(Self::ModelStarted),
            "model_ended" => serde_json::from_value(args.into()).map(Self::ModelEnded),
            _ => serde_json::from_value(tagged(args)).map(Self::Request),
        };
        read.map_err(|error| format!("{method}: {error}"))
    }
}
