//! The items of which responses and conversations are made.

use std::sync::Arc;

use everthread_core::{
    activity::{ProjectedCall, RunEnd},
    id::{MessageId, RouteKey, RunId},
    interrupt::{Choice, Decision, Interrupt},
    message::{CallResult, Finish, Message, Part, Role},
};
use everthread_engine::{Agent, Catalog};
use serde::Serialize;
use serde_json::Value;

use super::ids::{self, Asked};
use crate::wire::{agents, chat, client_tools};

#[derive(Serialize)]
pub(super) struct Item {
    pub(super) id: String,
    #[serde(flatten)]
    pub(super) body: Body,
    pub(super) status: Status,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Body {
    Message {
        role: Role,
        content: Vec<Content>,
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<Phase>,
    },
    Reasoning {
        summary: Vec<Content>,
    },
    /// A call to one of the agent's own tools. A client would try to run a `function_call`.
    McpCall {
        server_label: String,
        name: String,
        arguments: String,
        output: Option<String>,
        error: Option<CallError>,
    },
    McpApprovalRequest {
        server_label: String,
        name: String,
        arguments: String,
        /// What is asked, in words for a person. OpenAI has no such field.
        description: String,
    },
    McpApprovalResponse {
        approval_request_id: String,
        approve: bool,
        reason: Option<String>,
    },
    FunctionCall {
        call_id: String,
        name: String,
        arguments: String,
    },
    FunctionCallOutput {
        call_id: String,
        output: String,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    InProgress,
    Completed,
    Incomplete,
    Failed,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    /// The SDKs do not parse such a message as the structured answer.
    Commentary,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Content {
    OutputText {
        text: String,
        annotations: [(); 0],
        logprobs: [(); 0],
    },
    SummaryText {
        text: String,
    },
    InputText {
        text: String,
    },
    InputImage {
        image_url: String,
        detail: &'static str,
    },
    InputFile {
        filename: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        file_url: Option<String>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "mcp_tool_execution_error")]
pub(super) struct CallError {
    content: String,
}

/// The run whose items are made, with its agent.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) run: RunId,
    /// The agent's name as a model.
    pub(super) model: String,
    /// `None` if the app no longer has it.
    pub(super) agent: Option<Arc<Agent>>,
}

impl Item {
    /// What the assistant says. It has no content until it is [written](Self::write).
    pub(super) fn answer(id: impl std::fmt::Display, phase: Option<Phase>) -> Self {
        Self::open(ids::message(id), Body::Message { role: Role::Assistant, content: Vec::new(), phase })
    }

    pub(super) fn reasoning(message: &MessageId) -> Self {
        Self::open(format!("rs_{message}"), Body::Reasoning { summary: Vec::new() })
    }

    /// A user's or a system message.
    pub(super) fn input(message: &Message) -> Self {
        let parts = message.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(Content::InputText { text: text.clone() }),
            Part::Media(image) if image.is_image() => {
                Some(Content::InputImage { image_url: image.url().into(), detail: "auto" })
            }
            Part::Media(file) => {
                Some(Content::InputFile { filename: file.name.clone(), file_url: Some(file.url().into()) })
            }
            Part::Reasoning(_) | Part::Call(_) | Part::Replay(_) => None,
        });
        let attached = message
            .attachments
            .iter()
            .map(|file| Content::InputFile { filename: Some(file.name.clone()), file_url: None });
        let body = Body::Message { role: message.role, content: parts.chain(attached).collect(), phase: None };
        Self::whole(ids::message(&message.id), body)
    }

    pub(super) fn function_output(message: &Message, result: &CallResult) -> Self {
        let body = Body::FunctionCallOutput { call_id: result.call.to_string(), output: message.text().into() };
        Self::whole(format!("fco_{}", result.call), body)
    }

    fn open(id: String, body: Body) -> Self {
        Self { id, body, status: Status::InProgress }
    }

    fn whole(id: String, body: Body) -> Self {
        Self { id, body, status: Status::Completed }
    }

    /// The text of an answer, or of reasoning.
    pub(super) fn text(&self) -> &str {
        match &self.body {
            Body::Message { content: parts, .. } | Body::Reasoning { summary: parts } => match parts.first() {
                Some(Content::OutputText { text, .. } | Content::SummaryText { text }) => text,
                _ => "",
            },
            _ => "",
        }
    }

    /// Adds to the text of an answer, or of reasoning.
    pub(super) fn write(&mut self, more: &str) {
        let (parts, empty) = match &mut self.body {
            Body::Message { content, .. } => (content, Content::NO_TEXT),
            Body::Reasoning { summary } => (summary, Content::NO_SUMMARY),
            _ => return,
        };
        if parts.is_empty() {
            parts.push(empty);
        }
        if let Content::OutputText { text, .. } | Content::SummaryText { text } = &mut parts[0] {
            text.push_str(more);
        }
    }

    /// Gives the call of an agent's own tool its result.
    pub(super) fn take_result(&mut self, message: &Message, result: &CallResult) {
        let Body::McpCall { output, error, .. } = &mut self.body else { return };
        if result.status.is_success() {
            (*output, self.status) = (Some(message.text().into()), Status::Completed);
        } else {
            (*error, self.status) = (Some(CallError { content: message.cause().into() }), Status::Failed);
        }
    }
}

impl Status {
    pub(super) fn of(message: &Message) -> Self {
        let is_whole = message.reply.as_ref().is_none_or(|reply| reply.finish == Finish::Complete);
        if is_whole { Self::Completed } else { Self::Incomplete }
    }
}

impl Content {
    pub(super) const NO_TEXT: Self = Self::OutputText { text: String::new(), annotations: [], logprobs: [] };
    pub(super) const NO_SUMMARY: Self = Self::SummaryText { text: String::new() };
}

impl Source {
    pub(super) fn new(catalog: &Catalog, run: RunId, route: &RouteKey) -> Self {
        Self { run, model: agents::name(catalog, route).into(), agent: catalog.agent(route).ok().cloned() }
    }

    /// The name under which the client knows the call's tool, if that is one of its own.
    pub(super) fn client_name<'a>(&self, call: &'a ProjectedCall) -> Option<&'a str> {
        client_tools::lent_name(self.agent.as_ref()?, call)
    }

    /// A call to one of the agent's own tools, without its result.
    pub(super) fn own_call(&self, call: &ProjectedCall) -> Item {
        let (server_label, name, arguments) = (self.model.clone(), call.call.name.clone(), arguments(call));
        let body = Body::McpCall { server_label, name, arguments, output: None, error: None };
        Item::open(format!("mcp_{}", call.call.id), body)
    }

    /// `name` is the client's for the tool.
    pub(super) fn function_call(&self, call: &ProjectedCall, name: &str) -> Item {
        let id = call.call.id.as_str();
        let body = Body::FunctionCall { call_id: id.into(), name: name.into(), arguments: arguments(call) };
        Item::whole(Asked::Call.id(&self.run, id), body)
    }

    /// The calls that a segment has left for the client to carry out.
    pub(super) fn awaited_calls(&self, end: &RunEnd<'_>) -> Vec<Item> {
        let awaited = self.agent.iter().flat_map(|agent| client_tools::awaited(agent, end));
        awaited.map(|(call, name)| self.function_call(call, name)).collect()
    }

    pub(super) fn approval_request(&self, interrupt: &Interrupt, call: &ProjectedCall) -> Item {
        let body = Body::McpApprovalRequest {
            server_label: self.model.clone(),
            name: call.call.name.clone(),
            arguments: arguments(call),
            description: chat::ask_in_words(interrupt, &call.args()),
        };
        Item::whole(Asked::Approval.id(&self.run, interrupt.id.as_str()), body)
    }

    pub(super) fn approval_response(&self, Decision { answer, .. }: &Decision) -> Item {
        let body = Body::McpApprovalResponse {
            approval_request_id: Asked::Approval.id(&self.run, answer.interrupt.as_str()),
            approve: answer.choice != Choice::Deny,
            reason: answer.reason.clone(),
        };
        Item::whole(format!("mcpa_{}", answer.interrupt), body)
    }
}

/// Whether a client has sent the message, and neither a model nor the app's code has written it.
pub(super) fn is_from_client(message: &Message) -> bool {
    message.author.is_some() && message.reply.is_none() && !message.from_code
}

/// A question as the text of a message, with the answers to choose from. `None` for a request for consent.
pub(super) fn question_text(interrupt: &Interrupt, call: &ProjectedCall) -> Option<String> {
    let options = interrupt.topic.question()?.schema.as_ref().and_then(|schema| schema["enum"].as_array());
    let lines = options.into_iter().flatten().map(|option| format!("\n- {}", chat::output_text(option)));
    Some([chat::ask_in_words(interrupt, &call.args())].into_iter().chain(lines).collect())
}

fn arguments(call: &ProjectedCall) -> String {
    Value::from(call.args()).to_string()
}
