//! A run's `input`, as a viewer who reattaches is shown it.

use std::{collections::BTreeMap, sync::Arc};

use everthread_core::{
    history::{Entry, Record},
    interrupt::Answer,
    json::Object,
    message::Role,
};
use everthread_views::{choice_name, resume_key};
use serde::Serialize;
use serde_json::Value;

use crate::wire::langchain::Content;

/// The input of a run in flight.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Given<'a> {
    Stored(&'a Value),
    Messages {
        messages: Vec<Plain<'a>>,
        #[serde(flatten)]
        rest: Object,
    },
    /// A resume's choices and values, by resume key.
    Answers(BTreeMap<String, Value>),
}

#[derive(Serialize)]
pub(super) struct Plain<'a> {
    role: &'static str,
    content: Content<'a>,
}

impl<'a> Given<'a> {
    /// `run` is the run's entries, from its start.
    pub(super) fn to(run: &'a [Arc<Entry>]) -> Self {
        let start = run
            .first()
            .and_then(|entry| if let Record::SegmentStarted(start) = &entry.record { Some(start) } else { None });
        if start.is_some_and(|start| start.resumes) {
            let answers = run.iter().filter_map(|entry| Some(&entry.decision()?.answer));
            let given = |answer: &Answer| answer.value.clone().unwrap_or_else(|| choice_name(answer.choice).into());
            return Self::Answers(answers.map(|answer| (resume_key(&answer.interrupt), given(answer))).collect());
        }
        let mut rest = match start.and_then(|start| start.input.as_ref()) {
            Some(input) if input.get("messages") != Some(&Value::Null) => return Self::Stored(input),
            input => input.and_then(Value::as_object).cloned().unwrap_or_default(),
        };
        rest.shift_remove("messages");
        let plain = |entry: &'a Arc<Entry>| {
            let message = entry.message().filter(|message| message.reply.is_none())?;
            let role = match message.role {
                Role::System => "system",
                Role::User => "user",
                Role::Assistant => "assistant",
                Role::Tool => return None,
            };
            Some(Plain { role, content: Content::of(message) })
        };
        Self::Messages { messages: run.iter().skip(1).map_while(plain).collect(), rest }
    }
}
