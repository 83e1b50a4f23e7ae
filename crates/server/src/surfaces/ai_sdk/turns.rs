//! Where one assistant message ends and the next begins, and the id that each has.
//!
//! That id is `RUN:OPENING`: the run that answers, and what the user said last before it. It follows from what is
//! stored, so a stream, a resumed one and a reloaded page agree on it, on whichever protocol the turn began.

use everthread_core::{
    activity::{Activity, MessageRef, MessageSource},
    history::{History, Turn},
    id::{InterruptId, MessageId, RunId},
    message::Message,
    thread::Thread,
};
use serde_json::Value;

/// What a chat shows as a user's message.
#[derive(Clone, Copy)]
pub(super) enum Opening<'a> {
    Message(&'a Message),
    /// The owner's answer to a workflow's question, which is stored only as a decision.
    Answer(&'a InterruptId, &'a Value),
}

impl<'a> Opening<'a> {
    pub(super) fn of(activity: Activity<'a>) -> Option<Self> {
        match activity {
            Activity::MessageStarted(MessageRef { source: MessageSource::Stored(entry, message), .. }) => {
                entry.opens_turn().then_some(Self::Message(message))
            }
            Activity::InterruptAnswered { decision, .. } => {
                decision.topic.question().filter(|question| !question.takes_message && !decision.as_approver)?;
                Some(Self::Answer(&decision.answer.interrupt, decision.answer.value.as_ref()?))
            }
            _ => None,
        }
    }

    pub(super) fn id(self) -> &'a str {
        match self {
            Self::Message(message) => message.id.as_str(),
            Self::Answer(interrupt, _) => interrupt.as_str(),
        }
    }
}

/// `run` is `None` where only people have answered.
pub(super) fn answer_id(run: Option<&RunId>, opening: Option<&str>) -> String {
    format!("{}:{}", run.map_or("", RunId::as_str), opening.unwrap_or_default())
}

/// The run and the opening in the id of an assistant message. `None` for an id that the client made.
pub(super) fn split_answer_id(id: &str) -> Option<(RunId, MessageId)> {
    id.split_once(':').map(|(run, opening)| (run.into(), opening.into()))
}

/// The run that answered a turn of `history` last.
pub(super) fn run_of(turn: &Turn<'_>, history: &History, thread: &Thread) -> Option<RunId> {
    let mut starts = turn.entries.iter().rev().filter_map(|entry| entry.segment_start());
    let earlier = &history.entries()[..history.entries().len() - history.after(turn.entries[0].seq).len()];
    let start =
        starts.find(|start| start.same_turn).or_else(|| earlier.iter().rev().find_map(|entry| entry.segment_start()));
    // A long run may have begun before the part of the history that is at hand.
    start.map(|start| start.segment.run()).or_else(|| Some(thread.run.as_ref().filter(|_| turn.is_latest)?.id.clone()))
}

/// Whether the turn begins with the message that a client knows as `id`.
pub(super) fn opens_with(turn: &Turn<'_>, id: &MessageId) -> bool {
    turn.opening().is_some_and(|opening| opening.id.is_copy_of(id))
}
