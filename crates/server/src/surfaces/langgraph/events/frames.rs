//! The events API's frames, and the channels that they are sent on.

use everthread_core::{
    activity::Position,
    id::{CallId, InterruptId},
    json::Object,
    time::Millis,
};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::{
    surfaces::langgraph::{checkpoints::CheckpointId, interrupts::Asked, messages::Flat, values::Values},
    wire::langchain::UsageMetadata,
};

/// Those that a client listens on.
pub(super) struct Channels(pub(super) Vec<String>);

#[derive(Serialize)]
pub(super) struct Frame<'a> {
    r#type: &'static str,
    /// Clients drop a frame whose id they have had, so what is never replayed has none.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_text")]
    event_id: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seq: Option<Position>,
    method: &'static str,
    params: Params<'a>,
}

#[derive(Serialize)]
struct Params<'a> {
    namespace: [(); 0],
    timestamp: Millis,
    data: Data<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Data<'a> {
    Lifecycle {
        event: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    Message(MessageEvent<'a>),
    Tool(ToolEvent<'a>),
    Update {
        node: &'static str,
        values: Said<'a>,
    },
    Checkpoint {
        id: CheckpointId,
        #[serde(skip_serializing_if = "Option::is_none")]
        parent_id: Option<CheckpointId>,
        step: i64,
        source: &'static str,
    },
    Values(Values<'a>),
    /// A graph's, like the next two. None of them is replayed.
    GraphValues(&'a Value),
    GraphUpdate {
        node: &'a str,
        values: &'a Value,
    },
    GraphCustom {
        payload: &'a Value,
    },
    Requested {
        interrupt_id: &'a InterruptId,
        payload: &'a Asked,
        /// The same again, since the Python client reads this key.
        value: &'a Asked,
    },
    Answered {
        interrupt_ids: [&'a InterruptId; 1],
    },
    Custom {
        name: &'a str,
        payload: &'a Value,
    },
}

#[derive(Serialize)]
pub(super) struct Said<'a> {
    pub(super) messages: [Flat<'a>; 1],
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub(super) enum MessageEvent<'a> {
    MessageStart {
        role: &'static str,
        id: &'a str,
    },
    ContentBlockStart {
        index: usize,
        content: Block<'a>,
    },
    ContentBlockDelta {
        index: usize,
        delta: Delta<'a>,
    },
    ContentBlockFinish {
        index: usize,
        content: Block<'a>,
    },
    MessageFinish {
        #[serde(skip_serializing_if = "Option::is_none")]
        usage: Option<UsageMetadata>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Block<'a> {
    Text { text: &'a str },
    Reasoning { reasoning: &'a str },
    ToolCallChunk { id: &'a CallId, name: &'a str, args: &'a str },
    ToolCall { id: &'a CallId, name: &'a str, args: Object },
}

#[derive(Serialize)]
#[serde(tag = "type")]
pub(super) enum Delta<'a> {
    #[serde(rename = "text-delta")]
    Text { text: &'a str },
    #[serde(rename = "reasoning-delta")]
    Reasoning { reasoning: &'a str },
}

#[derive(Serialize)]
#[serde(tag = "event")]
pub(super) enum ToolEvent<'a> {
    #[serde(rename = "tool-started")]
    Started { tool_call_id: &'a CallId, tool_name: &'a str, input: Object },
    #[serde(rename = "tool-finished")]
    Finished { tool_call_id: &'a CallId, output: Flat<'a> },
    #[serde(rename = "tool-error")]
    Failed { tool_call_id: &'a CallId, message: &'a str },
}

impl Channels {
    /// `custom:NAME` stands for the custom events of that name.
    pub(super) fn carry(&self, data: &Data<'_>) -> bool {
        let channel = data.method().split('.').next();
        self.0.iter().any(|listened| match (listened.strip_prefix("custom:"), data) {
            (Some(wanted), Data::Custom { name, .. }) => wanted == *name,
            _ => Some(listened.as_str()) == channel,
        })
    }

    pub(super) fn have(&self, channel: &str) -> bool {
        self.0.iter().any(|listened| listened == channel)
    }

    pub(super) fn need_history(&self) -> bool {
        self.have("values") || self.have("checkpoints")
    }
}

impl<'a> Frame<'a> {
    pub(super) fn new(position: Position, timestamp: Millis, data: Data<'a>) -> Self {
        let is_passing = matches!(
            data,
            Data::Custom { .. } | Data::GraphValues(_) | Data::GraphUpdate { .. } | Data::GraphCustom { .. }
        );
        let position = Some(position).filter(|_| !is_passing);
        Self {
            r#type: "event",
            event_id: position,
            seq: position,
            method: data.method(),
            params: Params { namespace: [], timestamp, data },
        }
    }
}

impl Data<'_> {
    fn method(&self) -> &'static str {
        match self {
            Self::Lifecycle { .. } => "lifecycle",
            Self::Message(_) => "messages",
            Self::Tool(_) => "tools",
            Self::Update { .. } | Self::GraphUpdate { .. } => "updates",
            Self::Checkpoint { .. } => "checkpoints",
            Self::Values(_) | Self::GraphValues(_) => "values",
            Self::Requested { .. } => "input.requested",
            Self::Answered { .. } => "input.answered",
            Self::Custom { .. } | Self::GraphCustom { .. } => "custom",
        }
    }
}

fn as_text<S: Serializer>(position: &Option<Position>, serializer: S) -> Result<S::Ok, S::Error> {
    match position {
        Some(position) => serializer.collect_str(position),
        None => serializer.serialize_none(),
    }
}
