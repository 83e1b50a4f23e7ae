//! Reads the body of a POST, and tells what the client wants by it.

use std::collections::{BTreeMap, HashSet};

use everthread_app::Limits;
use everthread_core::{
    id::{MessageId, ThreadId},
    message::Role,
    thread::ClientSide,
};
use everthread_engine::{Agent, Follow, Input, RunOptions, Submission};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Result, transcript::UiMessage};
use crate::{
    http::Fault,
    wire::{client_tools, typed},
};

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = AiSdkChatRequest)]
pub(super) struct ChatRequest {
    /// The chat's id, which is the thread's.
    #[schema(value_type = String)]
    pub(super) id: ThreadId,
    /// The transcript, as UI messages.
    #[serde(default)]
    #[schema(value_type = Vec<Object>)]
    pub(super) messages: Vec<UiMessage>,
    /// The last message alone, in the place of `messages`.
    #[schema(value_type = Option<Object>)]
    message: Option<UiMessage>,
    #[serde(default)]
    #[schema(inline)]
    pub(super) trigger: Trigger,
    /// The message that is edited, regenerated or continued.
    #[schema(value_type = Option<String>)]
    pub(super) message_id: Option<MessageId>,
    /// The ids of all messages that the page has shown, on any branch.
    #[serde(default)]
    #[schema(value_type = Vec<String>)]
    pub(super) seen: HashSet<MessageId>,
    /// What the page asks of the model.
    system: Option<String>,
    /// The page's own tools, by name.
    #[schema(value_type = Option<Object>)]
    tools: Option<BTreeMap<String, LentTool>>,
    /// The values of the route's `[name]` segments.
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    params: Value,
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    config: Value,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Trigger {
    #[default]
    SubmitMessage,
    RegenerateMessage,
}

#[derive(Deserialize)]
struct LentTool {
    #[serde(default)]
    description: String,
    #[serde(default)]
    parameters: Value,
}

impl ChatRequest {
    pub(super) fn read(body: Value) -> Result<Self> {
        if !body.is_object() {
            return Err(Fault::invalid("The request body must be an object with `id` and `messages`"));
        }
        let mut request: Self = typed(body)?;
        if !request.config["modelName"].is_null() {
            return Err(Fault::invalid("`config.modelName` cannot be honoured, since the agent names its model"));
        } else if request.message.is_some() && !(request.messages.is_empty() && request.seen.is_empty()) {
            return Err(Fault::invalid("`message` goes with neither `messages` nor `seen`"));
        }
        request.messages.extend(request.message.take());
        Ok(request)
    }

    /// What all of this request's submissions have in common.
    pub(super) fn submission(&mut self, agent: &Agent, limits: &Limits) -> Result<Submission> {
        let lent = self.tools.take().into_iter().flatten();
        let lent = lent.map(|(name, LentTool { description, parameters })| client_tools::Tool {
            name,
            description,
            parameters,
        });
        let systems = self.messages.extract_if(.., |said| said.role == Role::System).map(|said| said.text());
        let client = ClientSide {
            tools: client_tools::admit(agent, lent.collect())?,
            instructions: self.system.take().into_iter().chain(systems).filter(|it| !it.trim().is_empty()).collect(),
            ..ClientSide::default()
        };
        let client = client_tools::within_limits(client, limits)?;
        let params = agent.definition.read_params(&self.params, "params").map_err(Fault::Invalid)?;
        // A page that lends nothing must not take away what another client has lent to a run that goes on.
        let client = Some(client).filter(|client| *client != ClientSide::default());
        Ok(Submission {
            route: Some(agent.definition.route.clone()),
            needs_params: true,
            input: Input { params, ..Input::default() },
            options: RunOptions { client, ..RunOptions::default() },
            follow: Follow::Everything,
            ..Submission::default()
        })
    }

    /// The assistant message that the request goes on with, if it brings no user's message.
    pub(super) fn continued(&self) -> Option<&UiMessage> {
        let named = self.messages.iter().rfind(|said| Some(&said.id) == self.message_id.as_ref());
        let last = named.or(self.messages.last());
        last.filter(|said| said.role == Role::Assistant && self.trigger == Trigger::SubmitMessage)
    }

    /// Whether `messageId` names the last message. That is how `useChat` sends an edit.
    pub(super) fn names_last(&self) -> bool {
        self.messages.last().is_some_and(|last| Some(&last.id) == self.message_id.as_ref())
    }

    /// Whether it may be meant to take turns back. Only the thread can tell.
    pub(super) fn may_rewind(&self) -> bool {
        let shown = self.messages.iter().filter(|said| self.seen.contains(&said.id)).count();
        self.trigger == Trigger::RegenerateMessage || self.names_last() || self.seen.len() > shown
    }
}
