//! Turns any stored history into one that a provider accepts.
//!
//! Providers refuse a call without its result, a result without its call and an empty message, and would go on
//! refusing for the life of the thread. The engine avoids storing those; this is the second check, on every request.

use std::{collections::HashMap, sync::Arc};

use crate::{CallStatus, History, Lane, Message, Part, Role, text};

const MISSING_RESULT: &str = "Error: this call has no result.";
/// Stands in for a run without input: some providers answer only to a user or a tool.
const NOTHING_SAID: &str = "(no message)";

impl History {
    /// One lane's messages as the model that speaks as `speaker` sees them: each call is followed by exactly one result, in call order, cut
    /// to `result_chars`.
    pub fn conversation(&self, lane: &Lane, speaker: Role, result_chars: usize) -> Vec<Arc<Message>> {
        let messages = self.messages(lane);
        let mut results: HashMap<_, _> =
            messages.clone().rev().filter_map(|message| Some((&message.result.as_ref()?.call, message))).collect();
        let mut conversation = Vec::new();
        let spoken = messages.filter(|message| message.role != Role::Tool).map(|message| as_heard(message, speaker));
        for message in spoken.filter(|message| says_something(message)) {
            conversation.push(message.clone());
            conversation.extend(message.calls().map(|call| match results.remove(&call.id) {
                Some(result) => as_shown(result, result_chars),
                None => Arc::new(Message::result_of(call, CallStatus::Failed, MISSING_RESULT)),
            }));
        }
        if conversation
            .iter()
            .rfind(|message| message.role != Role::System)
            .is_none_or(|last| last.role == Role::Assistant)
        {
            conversation.push(Arc::new(Message::from_text(Role::User, NOTHING_SAID)));
        }
        conversation
    }
}

/// A model is always the assistant, and hears only the words of the other side.
fn as_heard(message: &Arc<Message>, speaker: Role) -> Arc<Message> {
    let role = match message.role {
        Role::System if !message.untrusted => Role::System,
        role if role == speaker => Role::Assistant,
        _ => Role::User,
    };
    let is_heard = |part: &Part| role == Role::Assistant || matches!(part, Part::Text(_) | Part::Media(_));
    if role == message.role && message.parts.iter().all(is_heard) {
        return message.clone();
    }
    let parts = message.parts.iter().filter(|part| is_heard(part)).cloned().collect();
    Arc::new(Message { role, parts, ..Message::clone(message) })
}

fn says_something(message: &Message) -> bool {
    !message.attachments.is_empty()
        || message.parts.iter().any(|part| match part {
            Part::Text(text) => !text.trim().is_empty(),
            Part::Media(_) | Part::Call(_) => true,
            Part::Reasoning(_) | Part::Replay(_) => false,
        })
}

/// A result cut to size. If an approver changed the call, the model must not go on believing in its own arguments.
fn as_shown(result: &Arc<Message>, chars: usize) -> Arc<Message> {
    let whole = result.text();
    let kept = text::head(&whole, chars);
    let cut = (kept.len() < whole.len())
        .then(|| format!("\n[{} more characters were left out]", whole[kept.len()..].chars().count()));
    let edited = result.result.as_ref().and_then(|result| result.notes.decisions.first()?.answer.args.as_ref());
    let edited = edited.map(|args| format!("\n[An approver changed the arguments to {}]", serde_json::json!(args)));
    if cut.is_none() && edited.is_none() {
        return result.clone();
    }
    let text = Part::Text([kept.to_owned()].into_iter().chain(cut).chain(edited).collect());
    let parts = std::iter::once(text).chain(result.media().cloned().map(Part::Media)).collect();
    Arc::new(Message { parts, ..Message::clone(result) })
}
