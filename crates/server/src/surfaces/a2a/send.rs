//! `SendMessage` and `SendStreamingMessage`: a message starts a task, or continues the one that it names.

use std::sync::Arc;

use axum::response::Response;
use everthread_core::{
    id::{MessageId, RouteKey, RunId, ThreadId},
    json::Object,
    message::{self, Message},
    run::RunStatus,
    time::Micros,
};
use everthread_engine::{
    Accepted, Dedupe, Follow, Idempotency, IfBusy, Input, Keep, RunOptions, RunStream, Span, Submission, Supersedes,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Result, answers, consent,
    content::{self, Content},
    error::{Code, RpcError},
    objects::{Part, Payload, Role},
    progress::Progress,
    report::Report,
    request::Request,
    tasks,
};
use crate::{
    http::{Fault, body::fingerprint},
    transfer::Upload,
    wire::{chat, check_metadata},
};

#[derive(Deserialize)]
pub(super) struct Params {
    message: Sent,
    configuration: Option<Configuration>,
    metadata: Option<Object>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Sent {
    #[serde(alias = "message_id")]
    message_id: MessageId,
    #[serde(alias = "context_id")]
    context_id: Option<ThreadId>,
    #[serde(alias = "task_id")]
    task_id: Option<RunId>,
    role: Role,
    parts: Vec<Part<'static>>,
    metadata: Option<Object>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Configuration {
    #[serde(alias = "accepted_output_modes")]
    accepted_output_modes: Option<Vec<String>>,
    #[serde(alias = "task_push_notification_config")]
    task_push_notification_config: Option<Object>,
    #[serde(alias = "history_length")]
    history_length: Option<usize>,
    #[serde(alias = "return_immediately")]
    return_immediately: Option<bool>,
}

/// A message that has been checked.
struct Said {
    id: MessageId,
    context: Option<ThreadId>,
    task: Option<RunId>,
    content: Content,
    metadata: Object,
    dedupe: Dedupe,
}

/// A message that is stored, now or by an earlier request.
struct Submitted {
    run: RunId,
    accepted: Accepted,
}

pub(super) async fn blocking(mut request: Request, mut params: Params, upload: Upload) -> Result<Response> {
    let Configuration { history_length, return_immediately, .. } = params.take_configuration()?;
    let waits = return_immediately != Some(true);
    let follow = if waits { Follow::Outcome } else { Follow::Nothing };
    let Submitted { run, accepted } = submit(&mut request, params, follow).await?;
    drop(upload);

    let report = match waits {
        true => await_rest(&request, run, accepted).await?,
        false => Report::of(&request, tasks::read(&request, &run).await?).await,
    };
    Ok(request.answer(Payload::Task(&report.with_history(history_length).task)))
}

pub(super) async fn streaming(mut request: Request, mut params: Params, upload: Upload) -> Result<Response> {
    let Configuration { history_length, .. } = params.take_configuration()?;
    let Submitted { run, accepted } = submit(&mut request, params, Follow::Everything).await?;
    drop(upload);

    let (Request { engine, caller, .. }, span) = (&request, Span::Run(run.clone()));
    let own = accepted.stream.filter(|stream| holds_start(stream, &run));
    let report = match own {
        Some(stream) => Report::new(begun(&request, &run, &accepted.thread), stream.play(&span, Keep::Nothing)).await,
        None => Report::of(&request, engine.follow_span(caller, &span, Keep::Nothing).await?).await,
    };
    Ok(report.with_history(history_length).stream(&request))
}

/// The task once it is over or needs input.
async fn await_rest(request: &Request, run: RunId, accepted: Accepted) -> Result<Report> {
    let Request { engine, caller, .. } = request;
    if let Some(stream) = &accepted.stream {
        let progress = holds_start(stream, &run).then(|| begun(request, &run, &accepted.thread));
        let playback = engine.await_span(caller, accepted, &Span::Run(run.clone()), Keep::Nothing).await?;
        if let Some(progress) = progress {
            return Ok(Report::new(progress, playback).await);
        }
    }
    engine.await_rest(caller, &run).await?;
    Ok(Report::of(request, tasks::read(request, &run).await?).await)
}

/// False for a run that is queued, and for a message that was sent before, whose task may have gone on since.
fn holds_start(stream: &RunStream, run: &RunId) -> bool {
    stream.before.start_of(&run.first_segment()).is_some()
}

fn begun(request: &Request, run: &RunId, thread: &ThreadId) -> Progress {
    Progress::new(run.clone(), thread.clone(), Micros::now(), request.address.clone())
}

async fn submit(request: &mut Request, params: Params, follow: Follow) -> Result<Submitted> {
    let route = &request.agent.definition.route;
    let said = params.message.check(route)?;
    let submission = Submission {
        route: Some(route.clone()),
        options: RunOptions { metadata: check_metadata(params.metadata.unwrap_or_default())?, ..RunOptions::default() },
        needs_params: true,
        dedupe: said.dedupe.clone(),
        follow,
        ..Submission::default()
    };
    let named = said.task.clone();
    let accepted = match &named {
        Some(task) => continue_task(request, task, said, submission).await?,
        None => start_task(request, said, submission).await?,
    };
    let no_run = || Code::Unsupported.because("The message is stored in its context, but no task has taken it up");
    Ok(Submitted { run: accepted.run.clone().or(named).ok_or_else(no_run)?, accepted })
}

async fn start_task(request: &mut Request, said: Said, submission: Submission) -> Result<Accepted> {
    let Request { engine, caller, agent, .. } = request;
    let definition = &agent.definition;
    // A message that is sent again must find the thread of the first, which has its receipt.
    let derive = || format!("t-{}", fingerprint(&json!([caller.account().key(), definition.route, said.id]))).into();
    let thread: ThreadId = said.context.clone().unwrap_or_else(derive);

    let mut input = if definition.route.is_function() {
        said.content.refuse_files("A workflow")?;
        let value = said.content.data.clone().unwrap_or_else(|| chat::workflow_input(&[said.into_message()]));
        let read = definition.read_input(Some(value)).map_err(Fault::Invalid)?;
        Input { value: read.value, params: read.params, ..Input::default() }
    } else {
        Input { messages: vec![said.into_message()], ..Input::default() }
    };
    let metadata = Value::from(submission.options.metadata.clone());
    input.params.extend(definition.read_params(&metadata, "metadata").map_err(Fault::Invalid)?);
    caller.note_params(&input.params);

    let submission =
        Submission { input, if_busy: IfBusy::Enqueue, supersedes: Supersedes::OwnersInterrupts, ..submission };
    Ok(engine.submit(caller, Some(&thread), submission).await?)
}

async fn continue_task(
    request: &mut Request,
    task: &RunId,
    said: Said,
    mut submission: Submission,
) -> Result<Accepted> {
    let run = request.engine.run(&request.caller, task).await?;
    request.check_own(&run.record)?;
    if said.context.as_ref().is_some_and(|context| *context != run.thread.id) {
        return Err(Code::InvalidParams.because("`message.contextId` is not the context of `message.taskId`"));
    }
    let refusal = match run.record.status {
        status if status.is_over() => Some("The task is over. Send the message with its `contextId` alone"),
        RunStatus::Queued => Some("The task takes no message until it has started"),
        RunStatus::Waiting if run.thread.interrupts.is_empty() => Some("The task waits for another client's tools"),
        _ => None,
    };
    if let Some(refusal) = refusal {
        return Err(Code::Unsupported.because(refusal));
    }
    let answers = answers::read(request, &run, &said.content).await?;
    submission.options.notes = consent::notes(&run);
    let messages = if answers.is_none() { vec![said.into_message()] } else { Vec::new() };
    let input = Input { answers, messages, follows: Some(task.clone()), ..Input::default() };
    request.caller.note_params(&run.thread.params);
    let submission = Submission { input, if_busy: IfBusy::Join, supersedes: Supersedes::ClientCalls, ..submission };
    Ok(request.engine.submit(&request.caller, Some(&run.thread.id), submission).await?)
}

impl Params {
    fn take_configuration(&mut self) -> Result<Configuration> {
        let configuration = self.configuration.take().unwrap_or_default();
        content::check_output_modes(configuration.accepted_output_modes.as_deref().unwrap_or_default())?;
        let wants_push = configuration.task_push_notification_config.as_ref().is_some_and(|push| !push.is_empty());
        if wants_push { Err(RpcError::no_push()) } else { Ok(configuration) }
    }
}

impl Sent {
    /// In protobuf, an empty id is no id.
    fn check(self, route: &RouteKey) -> Result<Said> {
        let Self { message_id: id, context_id, task_id, role, parts, metadata } = self;
        if role != Role::User {
            return Err(Code::InvalidParams.because("`message.role` must be ROLE_USER"));
        }
        if chat::message_id(Some(id.as_str())) != id {
            let wrong = format!("`message.messageId` must be one line of 1 to {} characters", ThreadId::MAX_CHARS);
            return Err(Code::InvalidParams.because(wrong));
        }
        Ok(Said {
            dedupe: Dedupe::RunKey(Idempotency {
                key: format!("a2a:{id}"),
                fingerprint: fingerprint(&json!([route, parts])),
            }),
            id,
            context: context_id.filter(|id| !id.as_str().is_empty()),
            task: task_id.filter(|id| !id.as_str().is_empty()),
            content: Content::read(parts)?,
            metadata: metadata.unwrap_or_default(),
        })
    }
}

impl Said {
    fn into_message(self) -> Arc<Message> {
        let message = Message::new(message::Role::User, self.content.into_parts());
        Arc::new(Message { id: self.id, metadata: self.metadata, ..message })
    }
}
