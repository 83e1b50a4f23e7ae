//! Reads a `RunAgentInput`. The client sends its whole transcript each time, and only the end of it is news.

use std::sync::Arc;

use axum::http::StatusCode;
use everthread_core::{
    id::{MessageId, ThreadId},
    interrupt::{Answer, Choice},
    json::Object,
    message::{Message, Part, Role},
    thread::{ClientResult, ClientSide},
};
use everthread_engine::{Agent, Dedupe, Follow, IfBusy, Input, OnDisconnect, RunOptions, Submission, Supersedes};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Result, VERSION, client_tools, encoder::RESULT_PREFIX};
use crate::{
    http::Fault,
    wire::{ApiError, content, interrupts, params},
};

const ENVELOPE_FAULT: &str = "B4_E5401";
const SCHEMA_FAULT: &str = "B4_E5402";
const MAX_RUN_ID_CHARS: usize = 256;

pub(super) struct RunRequest {
    pub(super) thread: ThreadId,
    pub(super) run: String,
    pub(super) submission: Submission,
    /// The types of the new message's parts that cannot be passed on.
    pub(super) dropped: Vec<Value>,
}

#[derive(Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RunAgentInput {
    thread_id: String,
    run_id: String,
    protocol_version: Option<String>,
    #[schema(value_type = Vec<Object>)]
    messages: Vec<Said>,
    #[schema(value_type = Option<Vec<Object>>)]
    tools: Option<Vec<client_tools::Tool>>,
    #[schema(value_type = Option<Vec<Object>>)]
    context: Option<Vec<Fact>>,
    #[schema(value_type = Option<Vec<Object>>)]
    resume: Option<Vec<ResumeEntry>>,
    state: Option<Value>,
    forwarded_props: Option<Value>,
    hashbrown: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Said {
    id: String,
    role: Speaker,
    #[serde(default)]
    content: Value,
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

#[derive(Deserialize)]
struct Fact {
    description: String,
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ResumeEntry {
    interrupt_id: String,
    status: Resolution,
    #[serde(default)]
    payload: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Resolution {
    Resolved,
    Cancelled,
}

pub(super) fn read(agent: &Agent, body: Value) -> Result<RunRequest> {
    let mut input: RunAgentInput = serde_path_to_error::deserialize(body).map_err(|error| {
        Fault::invalid(format!("The request body is no RunAgentInput: at `{}`, {}", error.path(), error.inner()))
    })?;
    let (message, dropped) = input.take_new_message()?;
    input.check_envelope(agent)?;
    let results = input.results()?;
    let answers = input.resume.iter().flatten().map(ResumeEntry::answer).collect::<Result<Vec<_>>>()?;
    // Beside answers, a message that follows no reply is the one which led to the interrupts.
    let follows_reply = input.messages.iter().any(|said| said.role == Speaker::Assistant);
    let message = message.filter(|_| answers.is_empty() || follows_reply);

    let as_input = |message: &Message| json!({ "messages": [{ "role": "user", "content": message.text() }] });
    let said = Input {
        value: message.as_ref().filter(|_| agent.definition.workflow.is_some()).map(as_input),
        messages: message.into_iter().map(Arc::new).collect(),
        files: Vec::new(),
        params: params::of(&agent.definition, &input.forwarded_props.unwrap_or_default(), "forwardedProps")?,
        answers: (!answers.is_empty()).then_some(answers),
        results,
        retries: None,
    };
    let client = ClientSide {
        tools: client_tools::admit(agent, input.tools.unwrap_or_default())?,
        context: by_description(input.context.unwrap_or_default()),
        context_key: "ag_ui".into(),
    };
    let submission = Submission {
        route: Some(agent.definition.route.clone()),
        input: said,
        options: RunOptions { client: Some(client), ..RunOptions::default() },
        if_busy: IfBusy::Reject,
        supersedes: Supersedes::ClientCalls,
        on_disconnect: OnDisconnect::Cancel,
        dedupe: Dedupe::MessageIds,
        follow: Follow::Everything,
    };
    Ok(RunRequest { thread: input.thread_id.into(), run: input.run_id, submission, dropped })
}

pub(super) fn unprocessable(code: &'static str, message: impl ToString) -> ApiError {
    ApiError::coded(StatusCode::UNPROCESSABLE_ENTITY, code, message).in_group(ENVELOPE_FAULT)
}

impl RunAgentInput {
    fn check_envelope(&self, agent: &Agent) -> Result<()> {
        if self.protocol_version.as_ref().is_some_and(|given| given.split('.').next() != VERSION.split('.').next()) {
            let message = format!("This server speaks AG-UI {VERSION}");
            return Err(ApiError::coded(StatusCode::BAD_REQUEST, "unsupported_protocol_version", message)
                .in_group(ENVELOPE_FAULT));
        }
        if !ThreadId::from(&*self.thread_id).is_acceptable() {
            return Err(unprocessable("invalid_thread_id", everthread_engine::Error::BadThreadId));
        } else if self.run_id.trim().is_empty() || self.run_id.chars().count() > MAX_RUN_ID_CHARS {
            return Err(unprocessable("invalid_run_id", format!("A run id has 1 to {MAX_RUN_ID_CHARS} characters")));
        } else if self.state.as_ref().is_some_and(|state| !state.is_object()) {
            return Err(unprocessable("invalid_state", "`state` must be an object"));
        }
        match &self.forwarded_props {
            None => {}
            Some(Value::Object(props)) => {
                if let Some(key) = props.keys().find(|key| !agent.definition.params.contains(key)) {
                    let message = format!("`forwardedProps.{key}` is no parameter of this route; use `context`");
                    return Err(unprocessable("forwarded_props_not_allowed", message));
                }
            }
            Some(_) => return Err(unprocessable("invalid_envelope", "`forwardedProps` must be an object")),
        }
        let (code, message) = match self.hashbrown.as_ref().map_or(&Value::Null, |extra| &extra["responseSchema"]) {
            Value::Null => return Ok(()),
            Value::Object(_) => ("response_schema_not_supported", "An answer cannot be held to a schema"),
            _ => ("invalid_response_schema", "`hashbrown.responseSchema` must be a JSON Schema object"),
        };
        Err(unprocessable(code, message).in_group(SCHEMA_FAULT))
    }

    /// The user's message, if the conversation ends with one. A provider's own file handle means nothing here.
    fn take_new_message(&mut self) -> Result<(Option<Message>, Vec<Value>)> {
        let is_turn = |said: &Said| matches!(said.role, Speaker::User | Speaker::Assistant | Speaker::Tool);
        let last = self.messages.iter().rposition(is_turn);
        let Some(index) = last.filter(|index| self.messages[*index].role == Speaker::User) else {
            return Ok((None, Vec::new()));
        };
        let said = &mut self.messages[index];
        let handles = said.content.as_array_mut().into_iter();
        let handles = handles.flat_map(|parts| parts.extract_if(.., |part| part["source"]["type"] == "file"));
        let dropped = handles.map(|part| part["type"].clone()).collect();
        let message = Message::new(Role::User, said.parts(index)?);
        Ok((Some(Message { id: said.id_or(message.id), ..message }), dropped))
    }

    /// All of the client's own. The engine knows which of them it still awaits.
    fn results(&self) -> Result<Vec<ClientResult>> {
        let is_clients = |said: &Said| said.role == Speaker::Tool && !said.id.starts_with(RESULT_PREFIX);
        self.messages
            .iter()
            .enumerate()
            .filter(|(_, said)| is_clients(said))
            .map(|(index, said)| said.result(index))
            .collect()
    }
}

impl Said {
    fn parts(&self, index: usize) -> Result<Vec<Part>, Fault> {
        content::parts(&self.content).map_err(|wrong| Fault::invalid(format!("`messages[{index}].content` {wrong}")))
    }

    /// The client's id, if it can serve as one in a path.
    fn id_or(&self, own: MessageId) -> MessageId {
        if ThreadId::from(&*self.id).is_acceptable() { self.id.as_str().into() } else { own }
    }

    fn result(&self, index: usize) -> Result<ClientResult> {
        let missing = || Fault::invalid(format!("`messages[{index}].toolCallId` is missing"));
        let (call, mut parts) = (self.tool_call_id.as_deref().ok_or_else(missing)?.into(), self.parts(index)?);
        let error = self.error.as_ref().filter(|error| !error.is_empty());
        if let Some(error) = error {
            parts.insert(0, Part::Text(format!("Error: {error}{}", if self.content == "" { "" } else { "\n" })));
        }
        Ok(ClientResult { id: self.id_or(MessageId::generate()), call, parts, failed: error.is_some() })
    }
}

impl ResumeEntry {
    fn answer(&self) -> Result<Answer> {
        let choice = match self.status {
            Resolution::Cancelled => Some(Choice::Deny),
            Resolution::Resolved => self.payload.as_str().and_then(interrupts::choice_named),
        };
        let wrong = || {
            let message = r#"The `payload` of a resolved interrupt must be "once", "always" or "deny""#;
            ApiError::coded(StatusCode::BAD_REQUEST, "invalid_resume_payload", message)
        };
        Ok(Answer {
            interrupt: self.interrupt_id.as_str().into(),
            choice: choice.ok_or_else(wrong)?,
            reason: None,
            args: None,
        })
    }
}

/// Values that share a description are joined, a line each.
fn by_description(facts: Vec<Fact>) -> Object {
    let mut context = Object::new();
    for Fact { description, value } in facts {
        match context.get_mut(&description) {
            Some(Value::String(earlier)) => earlier.extend(["\n", &value]),
            _ => _ = context.insert(description, value.into()),
        }
    }
    context
}
