//! What a run keeps of each request, so that its responses can be retrieved as they were made.

use everthread_core::{id::ThreadId, json::Object, run::RunRecord, time::Micros};
use serde::{Deserialize, Serialize};
use serde_json::json;

const KEY_PREFIX: &str = "openai:";

/// One request's fields. A request cannot know the id of its segment, so a segment's note is the latest before its start.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Note {
    pub(super) at: Micros,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) previous_response_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) conversation: Option<ThreadId>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_background: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_schema: bool,
}

impl Note {
    /// As the run's notes, under a key that no other request of the run has.
    pub(super) fn to_notes(&self) -> Object {
        Object::from_iter([(format!("{KEY_PREFIX}{}", self.at.0), json!(self))])
    }

    /// Oldest first. A run that was begun on another protocol has none for its first segment.
    pub(super) fn all_of(record: &RunRecord) -> Vec<Self> {
        let ours = record.notes.iter().filter(|(key, _)| key.starts_with(KEY_PREFIX));
        let mut notes = Vec::from_iter(ours.filter_map(|(_, note)| Self::deserialize(note).ok()));
        notes.sort_by_key(|note| note.at);
        notes
    }

    /// That of the request which began the run.
    pub(super) fn first_of(record: &RunRecord) -> Option<Self> {
        Self::all_of(record).into_iter().next().filter(|note| note.at <= record.created_at)
    }
}
