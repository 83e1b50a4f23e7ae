//! What `ctx` can ask for, as the shims write it.

use everthread_core::{
    id::{CallId, MessageId, RouteKey, RunId, ThreadId},
    json::Object,
    message::{Message, Role},
    time::Micros,
};
use everthread_workers::Ask;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;

#[derive(Deserialize)]
#[serde(tag = "method", content = "args", rename_all = "snake_case")]
pub(crate) enum Op {
    Env {
        name: String,
    },
    InstanceEnv {
        name: String,
    },
    GetMessages {
        limit: Option<usize>,
        offset: Option<usize>,
        order: Option<Order>,
        include_silent: Option<bool>,
        max_depth: Option<u32>,
    },
    GetMessage {
        id: MessageId,
    },
    InjectMessage(NewMessage),
    QueueMessage(NewMessage),
    UpdateMessage {
        id: MessageId,
        content: Option<String>,
        metadata: Option<Object>,
    },
    DeleteMessage {
        id: MessageId,
    },
    Emit {
        event: String,
        data: Option<Value>,
    },
    GetValue {
        key: String,
    },
    SetValue {
        key: String,
        value: Option<Value>,
    },
    GetState {},
    SetState {
        patch: Object,
    },
    HandOver {
        roles: Vec<String>,
        reason: String,
    },
    ReadFile {
        path: String,
    },
    WriteFile {
        path: String,
        data: String,
        mime_type: Option<String>,
    },
    ListFiles {
        path: Option<String>,
    },
    Status {},
    Terminate {},
    Spawn {
        subagent: String,
        message: String,
    },
    Children {},
    GetChildThread {
        reference: ThreadId,
    },
    GetParentThread {},
    NotifyParent {
        text: String,
    },
    ScheduleEffect {
        tool: String,
        args: Option<Object>,
        delay_ms: Option<f64>,
    },
    GetScheduledEffects {},
    RemoveScheduledEffect {
        id: CallId,
    },
    // Only a workflow may ask for these.
    CallTool {
        name: String,
        args: Option<Object>,
    },
    Agent {
        id: String,
        text: String,
        schema: Option<Value>,
        files: Option<Vec<String>>,
    },
    /// Its arguments are those of the call that it makes.
    Ask(Object),
    Start(NewRun),
    Result {
        run_id: RunId,
    },
    Now {},
    Version {
        name: String,
    },
    Sleep(SleepEnd),
    StepBegin {
        name: String,
    },
    StepEnd {
        key: String,
        value: Option<Value>,
        error: Option<String>,
    },
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Order {
    Asc,
    Desc,
}

#[derive(Deserialize)]
pub(crate) struct NewMessage {
    role: Speaker,
    content: String,
    silent: Option<bool>,
    metadata: Option<Object>,
}

#[derive(Deserialize)]
pub(crate) struct NewRun {
    pub(crate) route: RouteKey,
    pub(crate) input: Option<Value>,
    pub(crate) key: Option<String>,
    #[serde(default)]
    pub(crate) files: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "it needs a number of seconds, or a time in whole microseconds")]
pub(crate) enum SleepEnd {
    After { seconds: f64 },
    At { until: Micros },
}

/// Code cannot write a tool's result.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Speaker {
    System,
    User,
    Assistant,
}

impl Op {
    pub(crate) fn read(ask: &Ask) -> Result<Self, String> {
        serde_json::from_value(json!({ "method": ask.method, "args": ask.args }))
            .map_err(|error| format!("{}: {error}", ask.method))
    }
}

impl NewMessage {
    pub(super) fn build(&self) -> Message {
        let role = match self.role {
            Speaker::System => Role::System,
            Speaker::User => Role::User,
            Speaker::Assistant => Role::Assistant,
        };
        let (silent, metadata) = (self.silent.unwrap_or_default(), self.metadata.clone().unwrap_or_default());
        Message { silent, metadata, from_code: true, ..Message::from_text(role, &self.content) }
    }
}
