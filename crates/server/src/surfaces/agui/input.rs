//! Reads a `RunAgentInput`.

use axum::http::StatusCode;
use everthread_app::Limits;
use everthread_core::{
    id::{InterruptId, ThreadId},
    interrupt::{Answer, Choice},
    json::Object,
    thread::ClientSide,
};
use everthread_engine::{Agent, Dedupe, Follow, IfBusy, Input, OnDisconnect, RunOptions, Submission, Supersedes};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Result, VERSION,
    encoder::Unused,
    transcript::{Said, Transcript},
};
use crate::{
    http::Fault,
    wire::{ApiError, agents, chat, client_tools, interrupts},
};

const ENVELOPE_FAULT: &str = "B4_E5401";
const SCHEMA_FAULT: &str = "B4_E5402";
const MAX_RUN_ID_CHARS: usize = 256;

pub(super) struct RunRequest {
    pub(super) thread: ThreadId,
    pub(super) run: String,
    pub(super) submission: Submission,
    pub(super) unused: Unused,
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

pub(super) fn read(agent: &Agent, body: Value, limits: &Limits) -> Result<RunRequest> {
    let mut input: RunAgentInput = serde_path_to_error::deserialize(body).map_err(|error| {
        Fault::invalid(format!("The request body is no RunAgentInput: at `{}`, {}", error.path(), error.inner()))
    })?;
    let mut transcript = Transcript::read(std::mem::take(&mut input.messages), limits.message_body)?;
    input.check_envelope()?;
    agents::check_answers(agent)?;
    let answers = input.resume.iter().flatten().map(ResumeEntry::answer).collect::<Result<Vec<_>>>()?;

    let value =
        (agent.definition.route.is_function() && answers.is_empty() && !transcript.messages.is_empty()).then(|| {
            transcript.messages = transcript.latest().to_vec();
            chat::workflow_input(&transcript.messages)
        });

    let Transcript { messages, results, instructions, dropped } = transcript;
    let props = input.forwarded_props.unwrap_or_default();
    // A front end's own bookkeeping begins with two underscores.
    let is_unused = |key: &&String| !key.starts_with("__") && !agent.definition.params.contains(key);
    let unused = Unused {
        parts: dropped,
        props: props.as_object().into_iter().flat_map(Object::keys).filter(is_unused).cloned().collect(),
    };
    let said = Input {
        value,
        messages,

        params: agent.definition.read_params(&props, "forwardedProps").map_err(Fault::Invalid)?,
        answers: (!answers.is_empty()).then_some(answers),
        results,
        state: settable(agent, input.state),
        ..Input::default()
    };
    let client = ClientSide {
        tools: client_tools::admit(agent, input.tools.unwrap_or_default()).map_err(refusal_of_tools)?,
        context: by_description(input.context.unwrap_or_default()),
        context_key: "ag_ui".into(),
        instructions,
    };
    let client = client_tools::within_limits(client, limits)?;
    let submission = Submission {
        route: Some(agent.definition.route.clone()),
        needs_thread: false,
        needs_params: false,
        input: said,
        options: RunOptions { client: Some(client), ..RunOptions::default() },
        if_busy: IfBusy::Reject,
        supersedes: Supersedes::ClientCalls,
        on_disconnect: OnDisconnect::Cancel,
        dedupe: Dedupe::MessageIds,
        follow: Follow::Everything,
    };
    Ok(RunRequest { thread: input.thread_id.into(), run: input.run_id, submission, unused })
}

/// A client sends all of the state back, so the keys that it may not set are no mistake.
fn settable(agent: &Agent, state: Option<Value>) -> Object {
    let Some(Value::Object(mut state)) = state else { return Object::new() };
    state.retain(|key, _| agent.definition.client_state.contains(key));
    state
}

fn refusal_of_tools(fault: Fault) -> ApiError {
    let is_of_envelope = matches!(fault, Fault::Other(_, client_tools::NOT_ALLOWED, _));
    if is_of_envelope { ApiError::from(fault).in_group(ENVELOPE_FAULT) } else { fault.into() }
}

fn unprocessable(code: &'static str, message: impl ToString) -> ApiError {
    ApiError::coded(StatusCode::UNPROCESSABLE_ENTITY, code, message).in_group(ENVELOPE_FAULT)
}

impl RunAgentInput {
    fn check_envelope(&self) -> Result<()> {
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
        } else if self.forwarded_props.as_ref().is_some_and(|props| !props.is_object()) {
            return Err(unprocessable("invalid_envelope", "`forwardedProps` must be an object"));
        }
        let (code, message) = match self.hashbrown.as_ref().map_or(&Value::Null, |extra| &extra["responseSchema"]) {
            Value::Null => return Ok(()),
            Value::Object(_) => ("response_schema_not_supported", "An answer cannot be held to a schema"),
            _ => ("invalid_response_schema", "`hashbrown.responseSchema` must be a JSON Schema object"),
        };
        Err(unprocessable(code, message).in_group(SCHEMA_FAULT))
    }
}

impl ResumeEntry {
    fn answer(&self) -> Result<Answer> {
        let interrupt = InterruptId::from(&*self.interrupt_id);
        let choice = match self.status {
            Resolution::Resolved if interrupt.is_question() => {
                return Ok(Answer::with_value(interrupt, self.payload.clone()));
            }
            Resolution::Cancelled => Some(Choice::Deny),
            Resolution::Resolved => self.payload.as_str().and_then(interrupts::choice_named),
        };
        let wrong = || {
            let message = r#"The `payload` of a resolved interrupt must be "once", "always" or "deny""#;
            ApiError::coded(StatusCode::BAD_REQUEST, "invalid_resume_payload", message)
        };
        Ok(Answer::new(interrupt, choice.ok_or_else(wrong)?))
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
