//! Reads a tool call's arguments, and submits what they ask for.

use std::sync::Arc;

use everthread_core::{
    id::{RouteKey, RunId, ThreadId},
    interrupt::Answer,
    json::Object,
    message::{Message, Role},
};
use everthread_engine::{Agent, Caller, Engine, Error, Follow, Input, RunOptions, Submission, Supersedes};
use serde::Deserialize;
use serde_json::Value;

use super::call::Call;
use crate::{
    http::Fault,
    wire::{chat, typed},
};

const SETTLED: &str = "No question is pending. Send an empty `message` for the run's result, or `input` for a new run";

#[derive(Deserialize)]
struct Arguments {
    message: Option<String>,
    input: Option<Value>,
    thread_id: Option<String>,
    params: Option<Object>,
}

/// Begins a call of `agent`. `notes` are stored with the run that it starts or continues.
pub(super) async fn submit(
    engine: &Engine,
    mut caller: Caller,
    Agent { definition, .. }: &Agent,
    given: Object,
    notes: Object,
) -> Result<Call, Fault> {
    let route = &definition.route;
    refuse_unknown(&given, route)?;
    let Arguments { message, input: value, thread_id, params } = typed(given.into())?;
    // Models often fill in an optional argument with an empty string.
    let thread = thread_id.filter(|id| !id.is_empty()).map(ThreadId::from);
    let message = message.filter(|text| !text.trim().is_empty());

    let params = params.unwrap_or_default();
    if let Some(name) = params.keys().find(|name| !definition.params.contains(name)) {
        return Err(Fault::invalid(format!("`params.{name}` is not a parameter of this tool")));
    }
    let mut params = definition.read_params(&params.into(), "params").map_err(Fault::Invalid)?;
    if let Some(value) = &value {
        params.extend(definition.read_params(value, "input").map_err(Fault::Invalid)?);
    }
    caller.note_params(&params);

    let said = |text: String| vec![Arc::new(Message::from_text(Role::User, text))];
    let input = match (message, value, &thread) {
        (Some(_), Some(_), _) => return Err(Fault::invalid("Give either `message` or `input`, and not both")),
        (None, None, Some(thread)) => {
            let run = latest_run(engine, &caller, thread).await?;
            return Call::rejoin(engine, caller, &run).await?.of_route(route).map(Call::only_watching);
        }
        (None, value, _) if route.is_function() => {
            Input { value: value.or_else(|| Some(Object::new().into())), params, ..Input::default() }
        }
        (None, ..) => return Err(Fault::invalid("`message` must say something")),
        (Some(text), ..) if route.is_code() => match answer_in_words(engine, &caller, thread.as_ref(), &text).await? {
            Some(answer) => Input { answers: Some(vec![answer]), ..Input::default() },
            None if route.is_graph() => Input { messages: said(text), params, ..Input::default() },
            None => Input { value: Some(chat::workflow_input(&said(text))), params, ..Input::default() },
        },
        (Some(text), ..) => Input { messages: said(text), params, ..Input::default() },
    };
    let submission = Submission {
        route: Some(route.clone()),
        needs_params: true,
        input,
        options: RunOptions { notes, ..RunOptions::default() },
        supersedes: if route.is_function() { Supersedes::Nothing } else { Supersedes::OwnersInterrupts },
        follow: Follow::Everything,
        ..Submission::default()
    };
    let accepted = engine.submit(&caller, thread.as_ref(), submission).await?;
    Call::follow(engine, caller, accepted).await
}

/// A model writes the arguments, and a `threadId` that went unheard would silently begin a new conversation.
fn refuse_unknown(given: &Object, route: &RouteKey) -> Result<(), Fault> {
    let is_known =
        |key: &str| matches!(key, "message" | "thread_id" | "params") || (key == "input" && route.is_function());
    let hint = if route.is_function() { "; what the workflow is given goes in `input`" } else { "" };
    match given.keys().find(|key| !is_known(key)) {
        Some(key) => Err(Fault::invalid(format!("`{key}` is not an argument of this tool{hint}"))),
        None => Ok(()),
    }
}

async fn latest_run(engine: &Engine, caller: &Caller, thread: &ThreadId) -> Result<RunId, Error> {
    let thread = engine.thread_for_read(caller, thread).await?;
    thread.head().run.as_ref().map(|run| run.id.clone()).ok_or(Error::RunNotFound)
}

/// Takes a message as the answer to the first question that a workflow or a graph has for the caller, if it has one. After
/// a workflow's run that has waited, it may be an answer that comes too late, which must not start the workflow once more.
async fn answer_in_words(
    engine: &Engine,
    caller: &Caller,
    thread: Option<&ThreadId>,
    text: &str,
) -> Result<Option<Answer>, Error> {
    let Some(thread) = thread else { return Ok(None) };
    let pending = match engine.interrupts_of(caller, thread).await {
        // The thread is new, or has never run.
        Err(Error::ThreadNotFound | Error::RouteUnknown) => return Ok(None),
        pending => pending?,
    };
    if let Some(first) = pending.first() {
        return Ok(chat::answer_in_words(&first.thread, caller, text));
    }
    let thread = engine.thread_for_read(caller, thread).await?;
    match &thread.head().run {
        Some(run) if run.route.is_function() && run.later_segment.is_some() => Err(Error::BadArguments(SETTLED.into())),
        _ => Ok(None),
    }
}
