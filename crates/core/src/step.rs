//! What a run does next, given only what is stored.
//!
//! Starting a run and continuing one after a crash ask the same question here, so recovery has no path of its own.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use crate::{Call, Entry, History, Lane, Message, MessageId, Micros, Record, Role, RunId};

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Ask the model, which has answered `taken` times in this turn.
    Model { taken: u32 },
    /// Get results for these calls, which are in the model's order.
    Tools(Vec<OpenCall>),
    /// This reply ended the turn.
    Done(Arc<Message>),
}

/// A call with no result.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenCall {
    pub lane: Lane,
    /// The reply that made the call.
    pub message: MessageId,
    pub call: Call,
    /// When its start was stored. From then on it may have had its effect.
    pub started: Option<Micros>,
}

impl History {
    pub fn next_step(&self, lane: &Lane) -> Step {
        let turn = self.current_turn().iter().filter(|entry| entry.lane.call() == lane.call());
        let open = open_calls(turn.clone());
        if !open.is_empty() {
            return Step::Tools(open);
        }
        let (mut taken, mut answer) = (0, None);
        for message in turn.filter_map(|entry| entry.message()).filter(|message| !message.is_fragment()) {
            match (&message.reply, message.role) {
                (Some(_), _) if message.calls().next().is_none() => (taken, answer) = (0, Some(message)),
                (Some(_), _) => (taken, answer) = (taken + 1, None),
                (None, Role::User) => answer = None,
                (None, _) => {}
            }
        }
        answer.map_or(Step::Model { taken }, |answer| Step::Done(answer.clone()))
    }

    /// The open calls of every lane, innermost first.
    pub fn open_calls(&self) -> Vec<OpenCall> {
        let mut open = open_calls(self.current_turn().iter());
        open.sort_by_key(|open| std::cmp::Reverse(open.lane.depth()));
        open
    }

    /// The id of a lane's next reply. A reply that is lost half-way is written again under the same id.
    pub fn next_reply_id(&self, run: &RunId, lane: &Lane) -> MessageId {
        let latest = self.in_lane(lane).rfind(|entry| entry.message().is_some_and(|message| message.reply.is_some()));
        let lane = lane.call().map_or("", |call| call.as_str());
        MessageId::derive(&format!("{run} {lane} {}", latest.map(|entry| entry.seq).unwrap_or_default()))
    }

    /// What followed the latest input. Calls from before it are never run, whatever became of their results.
    fn current_turn(&self) -> &[Arc<Entry>] {
        let start = self.entries().iter().rposition(|entry| matches!(entry.record, Record::RunStarted(_)));
        &self.entries()[start.unwrap_or(0)..]
    }
}

fn open_calls<'a>(entries: impl Iterator<Item = &'a Arc<Entry>>) -> Vec<OpenCall> {
    let (mut made, mut started, mut answered) = (Vec::new(), HashMap::new(), HashSet::new());
    for entry in entries {
        match &entry.record {
            Record::CallStarted(start) => _ = started.insert(&start.call, entry.at),
            Record::Message(message) => {
                made.extend(message.calls().map(|call| (entry, message, call)));
                answered.extend(message.result.as_ref().map(|result| &result.call));
            }
            _ => {}
        }
    }
    made.into_iter()
        .filter(|(_, _, call)| !answered.contains(&call.id))
        .map(|(entry, message, call)| OpenCall {
            lane: entry.lane.clone(),
            message: message.id.clone(),
            call: call.clone(),
            started: started.get(&call.id).copied(),
        })
        .collect()
}
