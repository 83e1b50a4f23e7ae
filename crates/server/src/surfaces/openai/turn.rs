//! A request for a chat completion or a response, in the one form in which either is submitted.

use axum::http::{HeaderValue, StatusCode};
use everthread_app::Limits;
use everthread_core::{
    id::{SegmentId, ThreadId},
    json::Object,
    message::Role,
    thread::{ClientSide, Thread},
};
use everthread_engine::{
    Accepted, Agent, Caller, Engine, Error, Follow, Input, Keep, OnDisconnect, Playback, Run, RunOptions, Span,
    Submission, Supersedes,
};
use serde_json::{Value, json};

use super::{
    ApiError, Result, conversations,
    fields::{self, Ignored},
    item::Source,
    models,
    transcript::Transcript,
};
use crate::{
    http::Fault,
    transfer::Upload,
    wire::{chat, check_metadata, check_schema, client_tools},
};

pub(super) struct Turn {
    pub(super) model: String,
    pub(super) after: After,
    pub(super) transcript: Transcript,
    pub(super) instructions: Vec<String>,
    pub(super) tools: Vec<client_tools::Tool>,
    /// With the name of the field that it came in.
    pub(super) schema: Option<(Value, &'static str)>,
    pub(super) metadata: Object,
    pub(super) notes: Object,
    pub(super) store: bool,
    pub(super) delivery: Delivery,
}

/// What a turn continues.
pub(super) enum After {
    Nothing,
    Response(SegmentId),
    Conversation(ThreadId),
}

#[derive(Clone, Copy)]
pub(super) struct Delivery {
    pub(super) is_streamed: bool,
    /// Its run goes on when its client has gone.
    pub(super) is_background: bool,
}

/// A turn that is on disk.
pub(super) struct Started {
    pub(super) thread: ThreadId,
    pub(super) segment: SegmentId,
    pub(super) source: Source,
    /// Whether its run was given a schema, by this request or by the one that began it.
    pub(super) has_schema: bool,
    delivery: Delivery,
    accepted: Accepted,
}

/// Reads a request's body, shows it to the policy, and checks it for fields that cannot be honoured.
pub(super) async fn read_body(upload: &mut Upload, caller: &mut Caller) -> Result<(Value, Ignored)> {
    let body = upload.json_within((upload.limits().message_body, "limits.message_body")).await?;
    let body = body.filter(Value::is_object).ok_or_else(|| Fault::invalid("The request body must be a JSON object"))?;
    caller.note_body(&body);
    let ignored = fields::check(&body)?;
    Ok((body, ignored))
}

/// Reads `tools`. A chat completion nests each one's fields under `function`.
pub(super) fn read_tools(tools: &[Value], choice: Option<&Value>) -> Result<Vec<client_tools::Tool>> {
    match choice {
        Some(choice) if choice == "none" => return Ok(Vec::new()),
        Some(choice) if choice != "auto" => {
            return Err(ApiError::unsupported("tool_choice", "the agent chooses its tools; send auto or none"));
        }
        _ => {}
    }
    let read = |tool: &Value| {
        if tool["type"] != "function" {
            return Err(ApiError::unsupported("tools", "a client can lend only tools of the type `function`"));
        }
        let function = tool.get("function").unwrap_or(tool);
        let name = function["name"].as_str().ok_or_else(|| ApiError::invalid("tools", "has one without a name"))?;
        let description = function["description"].as_str().unwrap_or_default().into();
        Ok(client_tools::Tool { name: name.into(), description, parameters: function["parameters"].clone() })
    };
    tools.iter().map(read).collect()
}

/// The schema that a format asks for. A chat completion nests it under `json_schema`.
pub(super) fn read_format(format: &Value, field: &'static str) -> Result<Option<(Value, &'static str)>> {
    let schema = match format["type"].as_str() {
        None if format.is_null() => return Ok(None),
        Some("text") => return Ok(None),
        Some("json_object") => json!({ "type": "object" }),
        Some("json_schema") => format.get("json_schema").unwrap_or(format)["schema"].clone(),
        _ => return Err(ApiError::invalid(field, "must have the `type` text, json_object or json_schema")),
    };
    Ok(Some((schema, field)))
}

impl Turn {
    pub(super) async fn submit(
        mut self,
        engine: &Engine,
        caller: &mut Caller,
        ignored: &mut Ignored,
    ) -> Result<Started> {
        let catalog = engine.catalog();
        let agent = models::find(&catalog, caller, &self.model)?;
        let route = &agent.definition.route;
        let metadata = check_metadata(std::mem::take(&mut self.metadata))?;
        let params = agent.definition.read_params(&metadata.clone().into(), "metadata").map_err(Fault::Invalid)?;
        caller.note_params(&params);
        let client = self.client_side(agent, catalog.limits(), ignored)?;
        self.schema.iter().try_for_each(|(schema, field)| check_schema(schema, field, agent))?;

        let thread = self.find_thread(engine, caller, agent, ignored).await?;
        let input = Input { params, ..read_input(self.transcript, agent, thread.as_ref(), caller, ignored)? };
        if !self.store && !matches!(self.after, After::Nothing) && !input.messages.is_empty() {
            return Err(ApiError::unsupported("store", "a turn that continues a stored one is stored with it"));
        }
        let output_schema = self.schema.map(|(schema, _)| schema);
        let (notes, is_temporary) = (self.notes, !self.store);
        let submission = Submission {
            route: Some(route.clone()),
            needs_thread: !matches!(self.after, After::Nothing),
            needs_params: true,
            input,
            options: RunOptions {
                client: Some(client),
                metadata,
                output_schema,
                notes,
                is_temporary,
                ..RunOptions::default()
            },
            supersedes: Supersedes::OwnersInterrupts,
            on_disconnect: if self.delivery.is_background { OnDisconnect::Continue } else { OnDisconnect::Cancel },
            follow: self.delivery.follow(),
            ..Submission::default()
        };
        let accepted = match &self.after {
            After::Nothing => engine.submit(caller, None, submission).await?,
            After::Response(segment) => engine.submit_after(caller, &segment.run(), submission).await?,
            After::Conversation(id) => engine.submit(caller, Some(id), submission).await?,
        };

        let segment = accepted.segment.clone().ok_or(Fault::Bug)?;
        let has_schema = accepted.stream.as_ref().is_some_and(|run| run.before.output_schema().is_some());
        let (thread, source) = (accepted.thread.clone(), Source::new(&catalog, segment.run(), route));
        Ok(Started { thread, segment, source, has_schema, delivery: self.delivery, accepted })
    }

    fn client_side(&mut self, agent: &Agent, limits: &Limits, ignored: &mut Ignored) -> Result<ClientSide> {
        let is_code = agent.definition.route.is_code();
        let mut tools = std::mem::take(&mut self.tools);
        // Front ends offer their tools to every model, so an agent that takes none must not refuse them.
        if !tools.is_empty() && (is_code || !agent.definition.client_tools) {
            tools.clear();
            ignored.add("tools");
        }
        if !self.instructions.is_empty() && is_code {
            ignored.add("instructions");
        }
        let client = ClientSide {
            tools: client_tools::admit(agent, tools)?,
            instructions: std::mem::take(&mut self.instructions),
            ..ClientSide::default()
        };
        Ok(client_tools::within_limits(client, limits)?)
    }

    /// The head of the thread that it continues. That is left unread if nothing in the request can be an answer.
    async fn find_thread(
        &mut self,
        engine: &Engine,
        caller: &Caller,
        agent: &Agent,
        ignored: &mut Ignored,
    ) -> Result<Option<Thread>> {
        match &self.after {
            After::Conversation(id) => Ok(Some(conversations::readable(engine, caller, id).await?.head().clone())),
            After::Response(segment) if self.transcript.has_answers() || agent.definition.route.is_function() => {
                let Run { record, thread, .. } = engine.run(caller, &segment.run()).await?;
                // Text names no question, and would be taken for the answer to a later one, or for a new input.
                if !self.transcript.has_answers() && record.latest_segment() != *segment {
                    let message = "The workflow has gone on since that response. Read the conversation's items";
                    return Err(ApiError::new(StatusCode::CONFLICT, "response_superseded", message));
                }
                Ok(Some(thread).filter(|thread| thread.latest_run(&record.id).is_some()))
            }
            After::Response(segment) if agent.definition.route.is_graph() => {
                let Run { record, thread, .. } = engine.run(caller, &segment.run()).await?;
                Ok(Some(thread)
                    .filter(|thread| thread.latest_run(&record.id).is_some() && record.latest_segment() == *segment))
            }
            After::Response(_) => Ok(None),
            After::Nothing => self.find_asking_run(engine, caller, ignored).await,
        }
    }

    /// Makes a whole transcript continue the run whose requests it answers. A new thread would lack the calls that the
    /// agent has made to its own tools in this turn, and its model would make them again.
    async fn find_asking_run(
        &mut self,
        engine: &Engine,
        caller: &Caller,
        ignored: &mut Ignored,
    ) -> Result<Option<Thread>> {
        let approves = self.transcript.ends_with_approval();
        if let Some(run) = self.transcript.answered_run() {
            match engine.run(caller, &run).await {
                Ok(found) if approves || self.transcript.is_awaited_by(&found.thread) => {
                    self.after = After::Response(found.record.latest_segment());
                    self.transcript.keep_last_answers();
                    return Ok(Some(found.thread));
                }
                Ok(_) | Err(Error::RunNotFound) => {}
                Err(error) => return Err(error.into()),
            }
        }
        if approves {
            return Err(Error::NothingPending.into());
        }
        self.transcript.drop_approvals(ignored);
        Ok(None)
    }
}

fn read_input(
    transcript: Transcript,
    agent: &Agent,
    thread: Option<&Thread>,
    caller: &Caller,
    ignored: &mut Ignored,
) -> Result<Input> {
    let mut input = transcript.into_input(thread)?;
    if chat::drop_history_for_code(&mut input.messages, agent) {
        ignored.add("history");
    }
    if input.answers.is_some() || !input.results.is_empty() {
        return Ok(input);
    } else if input.messages.iter().all(|message| message.role != Role::User) {
        return Err(
            Fault::invalid("The request holds no user's message, and no answer to a call or an approval").into()
        );
    }
    let route = &agent.definition.route;
    if route.is_code() {
        let said = Vec::from_iter(input.messages.iter().filter(|message| message.role == Role::User).cloned());
        if route.is_function() {
            chat::refuse_files_for_workflow(&said)?;
            input.value = Some(chat::workflow_input(&said));
        }
        // A question of the code's is shown as a message, so the next message is its answer.
        let text = Vec::from_iter(said.iter().map(|message| message.text())).join("\n");
        if let Some(answer) = thread.and_then(|thread| chat::answer_in_words(thread, caller, &text)) {
            input = Input { answers: Some(vec![answer]), ..Input::default() };
        }
    }
    Ok(input)
}

impl Delivery {
    fn follow(self) -> Follow {
        match (self.is_streamed, self.is_background) {
            (true, _) => Follow::Everything,
            (false, false) => Follow::Outcome,
            (false, true) => Follow::Nothing,
        }
    }
}

impl Started {
    /// Names the thread to a client that has asked for no conversation. A client's own id for it may not fit a header.
    pub(super) fn thread_header(&self) -> Option<[(&'static str, HeaderValue); 1]> {
        HeaderValue::try_from(self.thread.as_str()).ok().map(|id| [("x-everthread-thread", id)])
    }

    /// Its segment from the start. Unless it is streamed, this waits for the segment's end.
    pub(super) async fn play(mut self, engine: &Engine, caller: &Caller) -> Result<Playback> {
        let span = Span::Segment(self.segment);
        let playback = match self.accepted.stream.take_if(|_| self.delivery.is_streamed) {
            Some(run) => Ok(run.play(&span, Keep::Nothing)),
            None if self.accepted.stream.is_some() => {
                engine.await_span(caller, self.accepted, &span, Keep::Nothing).await
            }
            // An approver who may read the thread, but not change it, follows the run as an onlooker.
            None => engine.follow_span(caller, &span, Keep::Nothing).await.map(|played| played.playback),
        };
        playback.map_err(|error| ApiError::from(error).after_start())
    }
}
