//! What a user's message is to a workflow: the answer to its question, or the input of a new run.

use everthread_core::{
    interrupt::Answer,
    message::{Message, Role},
    thread::Thread,
    user::User,
};
use serde_json::Value;

use super::{Result, chunks::Data, conflict, transcript::UiMessage};
use crate::wire::chat;

const SETTLED: &str =
    "The question that this answers is no longer pending, and the message was not used. Reload the chat";

/// `None` if the message begins a run. It answers only a question that its page has shown, since that may have been
/// settled meanwhile, and the workflow may have asked another or ended.
pub(super) fn as_answer(
    message: &Message,
    transcript: &[UiMessage],
    thread: &Thread,
    caller: &User,
) -> Result<Option<Answer>> {
    let last_answer = transcript.iter().rfind(|said| said.role == Role::Assistant);
    let follows_question = || transcript.iter().rev().nth(1).is_some_and(|before| questions(before).next().is_some());
    match chat::answer_in_words(thread, caller, &message.text()) {
        Some(answer) if last_answer.is_none_or(|said| questions(said).any(|id| id == answer.interrupt.as_str())) => {
            Ok(Some(answer))
        }
        None if !follows_question() => Ok(None),
        _ => Err(conflict(SETTLED)),
    }
}

/// The ids of the questions that a message puts to its own reader.
fn questions(message: &UiMessage) -> impl Iterator<Item = &Value> {
    let is_question =
        |part: &&Value| Data::is_interrupt(part) && part["data"]["kind"] == "question" && part["data"]["by"].is_null();
    message.parts.iter().filter(is_question).map(|part| &part["id"])
}
