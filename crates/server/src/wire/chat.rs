//! What the protocols share that show a thread as one conversation, with no place for subagents or a workflow's steps.

use std::{borrow::Cow, sync::Arc};

use everthread_core::{
    activity::{Ending, MessageRef, MessageSource, RunEnd},
    id::{MessageId, ThreadId},
    interrupt::{Answer, Interrupt, Subject, Topic},
    json::Object,
    message::{Message, Role, Usage},
    thread::Thread,
    user::User,
};
use everthread_engine::Agent;
use serde_json::{Value, json};

use crate::http::Fault;

/// The client's id for its message, if that can serve as one in a path. Otherwise a fresh one.
pub(crate) fn message_id(given: Option<&str>) -> MessageId {
    given.filter(|given| ThreadId::from(*given).is_acceptable()).map_or_else(MessageId::generate, Into::into)
}

/// Takes the turns that have been answered out of a transcript, unless they go to a model as its history. Code would
/// act on them once more. True if there were any to take out.
pub(crate) fn drop_history_for_code(transcript: &mut Vec<Arc<Message>>, Agent { definition, .. }: &Agent) -> bool {
    let last_answer = transcript.iter().rposition(|said| matches!(said.role, Role::Assistant | Role::Tool));
    last_answer
        .filter(|_| definition.has_handler() || definition.route.is_function())
        .map(|at| transcript.drain(..=at))
        .is_some()
}

/// Its input has no place for them.
pub(crate) fn refuse_files_for_workflow(said: &[Arc<Message>]) -> Result<(), Fault> {
    match said.iter().any(|message| message.media().next().is_some()) {
        true => Err(Fault::invalid("A workflow takes text, but no files")),
        false => Ok(()),
    }
}

/// What a workflow is given for a user's messages.
pub(crate) fn workflow_input(said: &[Arc<Message>]) -> Value {
    let as_input = |message: &Arc<Message>| json!({ "role": "user", "content": message.text() });
    json!({ "messages": Vec::from_iter(said.iter().map(as_input)) })
}

/// Whether the assistant says this to the user, be it a model, a handler or a person.
pub(crate) fn is_answer(message: MessageRef<'_>) -> bool {
    let is_silent = matches!(message.source, MessageSource::Stored(_, stored) if stored.silent && !message.is_reply());
    message.lane.is_root() && message.role == Role::Assistant && !is_silent
}

/// What a workflow has returned, as the text of an answer.
pub(crate) fn output_text(output: &Value) -> Cow<'_, str> {
    output.as_str().map_or_else(|| output.to_string().into(), Cow::from)
}

/// The run's last answer in the segment that has ended, if its history is at hand. Its `reply` says how the model
/// finished, and its `output` is the value that was checked against a schema.
pub(crate) fn last_answer<'a>(end: &RunEnd<'a>) -> Option<&'a Arc<Message>> {
    let Ending::Settled { history, .. } = end.ending else { return None };
    let segment = history.entries().iter().rev().take_while(|entry| entry.segment_start().is_none());
    segment.filter_map(|entry| entry.visible_message()).find(|message| message.role == Role::Assistant)
}

/// Of all the model calls that the stream has covered.
pub(crate) fn usage(end: &RunEnd<'_>) -> Usage {
    let mut sum = Usage::default();
    end.usage.iter().for_each(|of_model| sum += of_model.usage);
    sum
}

/// What an interrupt asks, in words for a person. It holds all that would be approved; `args` are its call's.
pub(crate) fn ask_in_words(interrupt: &Interrupt, args: &Object) -> String {
    let args = || Value::from(args.clone());
    let asked = match &interrupt.topic {
        Topic::Question(question) => question.text.clone(),
        Topic::Consent(Subject::Tool { name, .. }) => format!("Allow the tool {name} with the arguments {}?", args()),
        Topic::Consent(Subject::Command { command }) => format!("Allow runBash to run this command?\n{command}"),
        Topic::Consent(Subject::Path { operation, path }) => {
            format!("Allow {} on {path}, which is outside the workspace?", operation.rule_key().name())
        }
        Topic::Consent(Subject::Subagent { name, .. }) => format!("Allow the subagent {name} to work on {}?", args()),
        Topic::Consent(Subject::Memory { old_content, new_content, .. }) => {
            format!("Allow remember to replace the memory {old_content:?} with {new_content:?}?")
        }
    };
    let note = interrupt.note.iter().map(|note| format!("{note}\n"));
    let approvers = (!interrupt.by.is_empty()).then(|| format!("\nThis needs the role {}.", interrupt.by.join(" or ")));
    note.chain([asked]).chain(approvers).collect()
}

/// `text` as the answer to the first question that the app's code has for `caller`, if it has one. A model's question
/// needs none of this, since the engine takes a user's message for its answer.
pub(crate) fn answer_in_words(thread: &Thread, caller: &User, text: &str) -> Option<Answer> {
    thread.interrupts.iter().filter(|it| it.may_be_answered_by(caller, &thread.owner)).find_map(|interrupt| {
        let question = interrupt.topic.question().filter(|question| !question.takes_message)?;
        Some(Answer::with_value(interrupt.id.clone(), answer_value(question.schema.as_ref(), text)))
    })
}

/// The answer to a question, from a client that can only send text. Under a schema, the text is read as JSON unless
/// the schema asks for a string.
pub(crate) fn answer_value(schema: Option<&Value>, text: &str) -> Value {
    let wants_json = schema.is_some_and(|schema| schema["type"] != "string");
    wants_json.then(|| serde_json::from_str(text).ok()).flatten().unwrap_or_else(|| text.into())
}
