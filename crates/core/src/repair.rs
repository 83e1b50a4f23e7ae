//! Turns any stored history into one that a provider accepts.
//!
//! Providers refuse a call without its result, a result without its call and an empty message, and would go on
//! refusing for the life of the thread. The engine avoids storing those; this is the second check, on every request.

use std::{collections::HashMap, sync::Arc};

use crate::{CallStatus, History, Lane, Message, Part, Role, text};

const MISSING_RESULT: &str = "Error: this call has no result.";

impl History {
    /// One lane's messages as the model sees them: each call is followed by exactly one result, in call order, cut
    /// to `result_chars`.
    pub fn conversation(&self, lane: &Lane, result_chars: usize) -> Vec<Arc<Message>> {
        let messages = self.messages(lane);
        let mut results: HashMap<_, _> =
            messages.clone().rev().filter_map(|message| Some((&message.result.as_ref()?.call, message))).collect();
        let mut conversation = Vec::new();
        for message in messages.filter(|message| message.role != Role::Tool && says_something(message)) {
            conversation.push(message.clone());
            conversation.extend(message.calls().map(|call| match results.remove(&call.id) {
                Some(result) => shortened(result, result_chars),
                None => Arc::new(Message::result_of(call, CallStatus::Failed, MISSING_RESULT)),
            }));
        }
        conversation
    }
}

fn says_something(message: &Message) -> bool {
    message.parts.iter().any(|part| match part {
        Part::Text(text) => !text.trim().is_empty(),
        Part::Media(_) | Part::Call(_) => true,
        Part::Reasoning(_) | Part::Replay(_) => false,
    })
}

fn shortened(result: &Arc<Message>, chars: usize) -> Arc<Message> {
    let whole = result.text();
    let kept = text::head(&whole, chars);
    if kept.len() == whole.len() {
        return result.clone();
    }
    let left_out = whole[kept.len()..].chars().count();
    let text = Part::Text(format!("{kept}\n[{left_out} more characters were left out]"));
    let parts = std::iter::once(text).chain(result.media().cloned().map(Part::Media)).collect();
    Arc::new(Message { parts, ..Message::clone(result) })
}
