//! Tasks, their parts and their updates, in the JSON form of A2A's protobuf messages.

use std::borrow::Cow;

use everthread_core::{
    id::{MessageId, RunId, ThreadId},
    json::Object,
    run::RunStatus,
    time::Micros,
};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Task {
    pub(super) id: RunId,
    pub(super) context_id: ThreadId,
    pub(super) status: TaskStatus,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) artifacts: Vec<Artifact<'static>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) history: Vec<Message>,
}

#[derive(Serialize)]
pub(super) struct TaskStatus {
    pub(super) state: TaskState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) message: Option<Message>,
    #[serde(serialize_with = "iso")]
    pub(super) timestamp: Micros,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum TaskState {
    #[serde(rename = "TASK_STATE_UNSPECIFIED")]
    Unspecified,
    #[serde(rename = "TASK_STATE_SUBMITTED")]
    Submitted,
    #[serde(rename = "TASK_STATE_WORKING")]
    Working,
    #[serde(rename = "TASK_STATE_INPUT_REQUIRED")]
    InputRequired,
    #[serde(rename = "TASK_STATE_COMPLETED")]
    Completed,
    #[serde(rename = "TASK_STATE_FAILED")]
    Failed,
    #[serde(rename = "TASK_STATE_CANCELED")]
    Canceled,
    /// No task is in this state or the next, but a client may list by them.
    #[serde(rename = "TASK_STATE_REJECTED")]
    Rejected,
    #[serde(rename = "TASK_STATE_AUTH_REQUIRED")]
    AuthRequired,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Message {
    pub(super) message_id: MessageId,
    pub(super) context_id: ThreadId,
    pub(super) task_id: RunId,
    pub(super) role: Role,
    pub(super) parts: Vec<Part<'static>>,
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub(super) metadata: Object,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    #[serde(rename = "ROLE_USER")]
    User,
    #[serde(rename = "ROLE_AGENT")]
    Agent,
}

/// It has one of `text`, `data`, `raw` and `url`.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Part<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) data: Option<Value>,
    /// In base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) raw: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) filename: Option<String>,
    #[serde(alias = "media_type", skip_serializing_if = "Option::is_none")]
    pub(super) media_type: Option<String>,
}

/// Its text is one part, since clients join parts with line breaks.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Artifact<'a> {
    pub(super) artifact_id: Cow<'a, str>,
    pub(super) parts: [Part<'a>; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) metadata: Option<CutShort>,
}

/// Why a model did not get to the end of its reply.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "finishReason", rename_all = "snake_case")]
pub(super) enum CutShort {
    Length,
    ContentFilter,
}

/// Adds to an artifact, or without `append` replaces it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Chunk<'a> {
    pub(super) artifact: Artifact<'a>,
    pub(super) append: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) last_chunk: bool,
}

/// One change of a task.
pub(super) enum Update<'a> {
    Status(TaskStatus),
    Artifact(Chunk<'a>),
    History(Message),
}

/// The result of `SendMessage`, and of each frame in a stream.
#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Payload<'a> {
    Task(&'a Task),
    StatusUpdate {
        task_id: &'a RunId,
        context_id: &'a ThreadId,
        status: &'a TaskStatus,
    },
    ArtifactUpdate {
        task_id: &'a RunId,
        context_id: &'a ThreadId,
        #[serde(flatten)]
        chunk: &'a Chunk<'a>,
    },
}

impl Task {
    pub(super) fn apply(&mut self, update: Update<'_>) {
        match update {
            Update::Status(status) => self.status = status,
            Update::History(message) => self.history.push(message),
            Update::Artifact(Chunk { artifact, append, .. }) => self.take_in(artifact, append),
        }
    }

    /// Keeps the latest `length` messages, or with `None` all.
    pub(super) fn limit_history(&mut self, length: Option<usize>) {
        self.history.drain(..length.map_or(0, |length| self.history.len().saturating_sub(length)));
    }

    fn take_in(&mut self, Artifact { artifact_id, parts: [part], metadata }: Artifact<'_>, append: bool) {
        if let Some(known) = self.artifacts.iter_mut().rfind(|known| append && known.artifact_id == artifact_id) {
            known.parts[0].text.get_or_insert_default().to_mut().push_str(&part.text.unwrap_or_default());
            known.metadata = metadata;
            return;
        }
        self.artifacts.retain(|known| known.artifact_id != artifact_id);
        if part.text.as_deref() != Some("") {
            let artifact_id = artifact_id.into_owned().into();
            self.artifacts.push(Artifact { artifact_id, parts: [part.into_owned()], metadata });
        }
    }
}

impl From<RunStatus> for TaskState {
    fn from(status: RunStatus) -> Self {
        match status {
            RunStatus::Queued => Self::Submitted,
            RunStatus::Running | RunStatus::Sleeping => Self::Working,
            RunStatus::Waiting => Self::InputRequired,
            RunStatus::Completed => Self::Completed,
            RunStatus::Failed => Self::Failed,
            RunStatus::Cancelled => Self::Canceled,
        }
    }
}

impl<'a> Part<'a> {
    pub(super) fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    pub(super) fn data(data: Value) -> Self {
        Self { data: Some(data), media_type: Some("application/json".into()), ..Self::default() }
    }

    fn into_owned(self) -> Part<'static> {
        let Self { text, data, raw, url, filename, media_type } = self;
        Part { text: text.map(|text| text.into_owned().into()), data, raw, url, filename, media_type }
    }
}

impl<'a> Chunk<'a> {
    pub(super) fn new(id: impl Into<Cow<'a, str>>, part: Part<'a>, append: bool) -> Self {
        let artifact = Artifact { artifact_id: id.into(), parts: [part], metadata: None };
        Self { artifact, append, last_chunk: false }
    }

    pub(super) fn whole(id: impl Into<Cow<'a, str>>, part: Part<'a>) -> Self {
        Self { last_chunk: true, ..Self::new(id, part, false) }
    }

    /// Ends a text.
    pub(super) fn last(id: &'a MessageId, cut_short: Option<CutShort>) -> Self {
        let artifact = Artifact { artifact_id: id.as_str().into(), parts: [Part::text("")], metadata: cut_short };
        Self { artifact, append: true, last_chunk: true }
    }

    /// Empties an artifact, which is as near as A2A comes to taking one back.
    pub(super) fn withdrawal(id: &'a MessageId) -> Self {
        Self::whole(id.as_str(), Part::text(""))
    }
}

fn iso<S: Serializer>(at: &Micros, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&at.iso())
}
