//! Reads the messages of a `RunAgentInput`. A client sends its whole transcript each time.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use everthread_app::content_parts;
use everthread_core::{
    json,
    message::{Message, Part, Role},
    thread::ClientResult,
};
use serde::Deserialize;
use serde_json::Value;

use super::encoder::RESULT_PREFIX;
use crate::{http::Fault, wire::chat::message_id};

#[derive(Default)]
pub(super) struct Transcript {
    /// The conversation, if it ends with a user's message. The engine knows how much of it is new.
    pub(super) messages: Vec<Arc<Message>>,
    /// All of the client's own. The engine knows which of them it still awaits.
    pub(super) results: Vec<ClientResult>,
    /// The text of the system and developer messages.
    pub(super) instructions: Vec<String>,
    /// The types of the parts of the latest messages that cannot be passed on.
    pub(super) dropped: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Said {
    id: String,
    role: Speaker,
    #[serde(default)]
    content: Value,
    #[serde(default)]
    tool_calls: Value,
    tool_call_id: Option<String>,
    error: Option<String>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Speaker {
    User,
    Assistant,
    Tool,
    System,
    Developer,
    Activity,
    Reasoning,
}

impl Transcript {
    /// `limit` is for each of the user's latest messages, in bytes.
    pub(super) fn read(all: Vec<Said>, limit: usize) -> Result<Self, Fault> {
        let all = tidied(all);
        let is_reply = |(_, said): &(_, Said)| matches!(said.role, Speaker::Assistant | Speaker::Tool);
        let latest = all.iter().rposition(is_reply).map_or(0, |at| at + 1);
        let has_input = all[latest..].iter().any(|(_, said)| said.role == Speaker::User);
        let (mut transcript, mut latest_ids) = (Self::default(), HashSet::new());
        for (at, (index, mut said)) in all.into_iter().enumerate() {
            let (role, parts) = match said.role {
                Speaker::Activity | Speaker::Reasoning => continue,
                Speaker::System | Speaker::Developer => {
                    let text = said.only_text(&mut transcript.dropped).trim().to_owned();
                    transcript.instructions.extend(Some(text).filter(|text| !text.is_empty()));
                    continue;
                }
                Speaker::Tool => {
                    if !said.id.starts_with(RESULT_PREFIX) {
                        transcript.results.push(said.result(index)?);
                    }
                    (Role::Tool, Vec::new())
                }
                Speaker::User if at >= latest => {
                    if json::size_of(&said.content) > limit {
                        return Err(Fault::TooLarge(limit, "limits.message_body"));
                    }
                    transcript.dropped.extend(said.take_handles());
                    if !latest_ids.insert(said.id.clone()) {
                        said.id = format!("{}.{index}", said.id);
                    }
                    (Role::User, said.parts(index)?)
                }
                _ if !has_input => continue,
                // What was said long ago must not make the thread refuse its next message.
                Speaker::User => (Role::User, said.earlier_parts()),
                Speaker::Assistant => (Role::Assistant, said.earlier_parts()),
            };
            let message = Message::new(role, parts);
            transcript
                .messages
                .extend(has_input.then(|| Arc::new(Message { id: message_id(Some(&said.id)), ..message })));
        }
        Ok(transcript)
    }

    /// The user's messages that no reply follows.
    pub(super) fn latest(&self) -> &[Arc<Message>] {
        self.messages.rsplit(|message| message.role != Role::User).next().unwrap_or_default()
    }
}

/// The messages with their places in the request. A result moves up to its call, past what the user typed while the
/// tool ran, and the empty reply that some pages put at the end to fill later is left out.
fn tidied(mut all: Vec<Said>) -> Vec<(usize, Said)> {
    let is_empty = |said: &Said| said.content.as_str().map_or(said.content.is_null(), str::is_empty);
    all.pop_if(|said| said.role == Speaker::Assistant && is_empty(said) && said.call_ids().next().is_none());
    let mut callers = HashMap::new();
    let mut placed = Vec::from_iter(all.into_iter().enumerate().map(|(index, said)| {
        callers.extend(said.call_ids().map(|id| (id.to_owned(), index)));
        let caller = said.tool_call_id.as_ref().and_then(|id| callers.get(id));
        (caller.copied().unwrap_or(index), (index, said))
    }));
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, numbered)| numbered).collect()
}

impl Said {
    fn call_ids(&self) -> impl Iterator<Item = &str> {
        self.tool_calls.as_array().into_iter().flatten().filter_map(|call| call["id"].as_str())
    }

    /// Adds the types of its other parts to `dropped`.
    fn only_text(&self, dropped: &mut Vec<Value>) -> String {
        let parts = self.content.as_array().map_or(std::slice::from_ref(&self.content), Vec::as_slice);
        let mut texts = Vec::new();
        for part in parts.iter().filter(|part| !part.is_null()) {
            match part.as_str().or(part["text"].as_str()) {
                Some(text) => texts.push(text),
                None => dropped.push(part["type"].clone()),
            }
        }
        texts.join("\n")
    }

    fn parts(&self, index: usize) -> Result<Vec<Part>, Fault> {
        content_parts(&self.content).map_err(|wrong| Fault::invalid(format!("`messages[{index}].content` {wrong}")))
    }

    fn earlier_parts(&mut self) -> Vec<Part> {
        self.take_handles();
        let parts = content_parts(&self.content).unwrap_or_default().into_iter();
        parts.filter(|part| !matches!(part, Part::Text(text) if text.is_empty())).collect()
    }

    /// Takes out the parts that name a provider's own file, which means nothing here, and gives their types.
    fn take_handles(&mut self) -> Vec<Value> {
        let parts = self.content.as_array_mut().into_iter();
        let handles = parts.flat_map(|parts| parts.extract_if(.., |part| part["source"]["type"] == "file"));
        handles.map(|part| part["type"].clone()).collect()
    }

    fn result(&self, index: usize) -> Result<ClientResult, Fault> {
        let missing = || Fault::invalid(format!("`messages[{index}].toolCallId` is missing"));
        let (call, mut parts) = (self.tool_call_id.as_deref().ok_or_else(missing)?.into(), self.parts(index)?);
        let error = self.error.as_ref().filter(|error| !error.is_empty());
        if let Some(error) = error {
            parts.insert(0, Part::Text(format!("Error: {error}{}", if self.content == "" { "" } else { "\n" })));
        }
        Ok(ClientResult { id: message_id(Some(&self.id)), call, parts, failed: error.is_some() })
    }
}
