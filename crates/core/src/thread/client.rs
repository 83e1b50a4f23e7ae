//! What a client brings to a turn, and the calls that a turn leaves for it to carry out.

use std::{collections::HashSet, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use super::{change::ThreadChange, item::Item};
use crate::{
    history::{Entry, History, OpenCall, Record},
    id::{CallId, MessageId},
    json::Object,
    message::{Call, CallStatus, Finish, Lane, Message, Part, Role, ToolSpec},
    run::Outcome,
    time::Micros,
};

const NO_RESULT: &str = "The client did not return a result for this tool call.";

/// There is one, under the empty key. It counts while [`Thread::has_client`](super::Thread::has_client).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClientSide {
    /// Under the names that the model sees.
    pub tools: Vec<ToolSpec>,
    /// What the client's application knows, by description.
    pub context: Object,
    /// What the client's application asks of the model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instructions: Vec<String>,
    /// The key under which prompts and `ctx` find that context. Each protocol has its own.
    #[serde(default = "first_context_key")]
    pub context_key: String,
}

/// Format 1 stored no key, since it had only this one.
fn first_context_key() -> String {
    "ag_ui".into()
}

impl Item for ClientSide {
    const KIND: &'static str = "client";
}

/// The calls whose results a parked turn awaits from its client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientCalls {
    pub calls: Vec<CallId>,
    pub expires_at: Micros,
}

/// What a client says came of one of its calls.
#[derive(Clone, Debug)]
pub struct ClientResult {
    pub id: MessageId,
    pub call: CallId,
    pub parts: Vec<Part>,
    pub failed: bool,
}

/// What a client means by a message that it may have sent before.
pub enum Sent<'a> {
    /// It is to be stored, under this id.
    Anew(Arc<Message>),
    /// It is stored, and its turn broke off where it can be taken up.
    Unanswered,
    /// The conversation has gone on without an answer to it, or it has been rewound.
    Overtaken,
    /// It is stored, and these entries are its turn, up to the end of the run that completed it.
    Answered(&'a [Arc<Entry>]),
}

impl<'a> Sent<'a> {
    /// A message whose id is taken, because it was edited or must be asked once more, gets that id with a suffix.
    pub fn of(message: &Arc<Message>, history: &'a History) -> Self {
        let is_copy = |entry: &Arc<Entry>| entry.message().is_some_and(|stored| stored.id.is_copy_of(&message.id));
        let entries = history.entries();
        let Some(index) = entries.iter().rposition(is_copy) else {
            let was_rewound = history.rewound().any(|id| id.is_copy_of(&message.id));
            return if was_rewound { Self::Overtaken } else { Self::Anew(message.clone()) };
        };
        let (stored, rest) = (&entries[index], &entries[index + 1..]);
        if stored.message().is_some_and(|stored| stored.is_copy_of(message)) {
            let turn = rest.split(|entry| entry.opens_turn()).next().unwrap_or_default();
            let end =
                turn.iter().enumerate().rev().find_map(|(index, entry)| Some((index, &entry.segment_end()?.outcome)));
            let ends_with_words =
                history.messages(&Lane::ROOT).next_back().is_some_and(|last| last.role == Role::Assistant);
            let started_call = turn.iter().any(|entry| matches!(entry.record, Record::CallStarted(_)));
            match end {
                Some((end, Outcome::Completed | Outcome::HandlerIdle)) => return Self::Answered(&turn[..=end]),
                // The stop came as the answer was ending.
                Some((end, Outcome::Cancelled)) if ends_with_answer(&turn[..end]) => {
                    return Self::Answered(&turn[..=end]);
                }
                _ if turn.len() < rest.len() => return Self::Overtaken,
                // Asked once more, the model might make the same call once more.
                _ if started_call || !ends_with_words => return Self::Unanswered,
                _ => {}
            }
        }
        Self::Anew(Arc::new(Message { id: format!("{}~{}", message.id, stored.seq).into(), ..Message::clone(message) }))
    }
}

fn ends_with_answer(entries: &[Arc<Entry>]) -> bool {
    let last = entries.iter().rev().filter(|entry| entry.lane.is_root()).find_map(|entry| entry.message());
    let reply = last.filter(|last| last.calls().next().is_none()).and_then(|last| last.reply.as_ref());
    reply.is_some_and(|reply| !matches!(reply.finish, Finish::Cancelled | Finish::Failed))
}

impl History {
    /// Whether a client's message is here, as it was sent.
    pub fn holds(&self, message: &Message) -> bool {
        self.entries().iter().filter_map(|entry| entry.message()).any(|stored| stored.is_copy_of(message))
    }

    fn rewound(&self) -> impl Iterator<Item = &MessageId> {
        self.entries().iter().filter_map(|entry| entry.rewind()).flat_map(|rewind| &rewind.messages)
    }

    /// The ids of its messages, and of those that were rewound.
    pub fn taken_message_ids(&self) -> impl Iterator<Item = &MessageId> {
        self.entries().iter().filter_map(|entry| Some(&entry.message()?.id)).chain(self.rewound())
    }

    /// The end of a client's transcript that this history lacks. Some clients give replies ids of their own, so what is
    /// new begins with a user's message, unless all is new or the client has the latest reply under its real id.
    pub fn lacks<'a>(&self, transcript: &'a [Arc<Message>]) -> &'a [Arc<Message>] {
        let ids = self.taken_message_ids().map(MessageId::as_str);
        let known: HashSet<_> = ids.flat_map(|id| [id, id.rsplit_once('~').map_or(id, |(sent, _)| sent)]).collect();
        let is_users = |message: &Arc<Message>| message.role == Role::User;
        let reply = self.messages(&Lane::ROOT).next_back().filter(|last| last.role == Role::Assistant);
        let unknown = match transcript.iter().rposition(|message| known.contains(message.id.as_str())) {
            Some(last) if reply.is_some_and(|reply| reply.id == transcript[last].id) => &transcript[last + 1..],
            Some(last) => {
                let after = &transcript[last + 1..];
                &after[after.iter().position(is_users).unwrap_or(after.len())..]
            }
            None if known.is_empty() && !self.is_truncated() => transcript,
            // The two have nothing in common, so only what follows the last reply is sure to be new.
            None => transcript.rsplit(|message| !is_users(message)).next().unwrap_or_default(),
        };
        // A deleted message leaves no id behind, and an open page must not bring its turn back.
        if self.entries().iter().any(|entry| entry.lane.is_root() && entry.record == Record::Deleted(None)) {
            return unknown.rsplit(|message| message.role == Role::Assistant).next().unwrap_or_default();
        }
        unknown
    }
}

impl Message {
    /// Whether this is a client's message as [`Sent`] stored it.
    pub fn is_copy_of(&self, sent: &Self) -> bool {
        self.id.is_copy_of(&sent.id) && self.parts == sent.parts
    }
}

impl MessageId {
    /// Whether [`Sent`] stores a message with the id `original` under this one.
    pub fn is_copy_of(&self, original: &Self) -> bool {
        self.as_str().strip_prefix(original.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('~'))
    }
}

impl ClientResult {
    pub const MAX_BYTES: usize = 64 << 10;

    pub fn is_too_large(&self) -> bool {
        let size = |part: &Part| match part {
            Part::Text(text) | Part::Reasoning(text) => text.len(),
            Part::Media(media) => media.url().len(),
            Part::Call(_) | Part::Replay(_) => 0,
        };
        self.parts.iter().map(size).sum::<usize>() > Self::MAX_BYTES
    }
}

impl ClientSide {
    /// Keeps a client's tools from passing for the app's.
    pub const PREFIX: &str = "client_";

    pub fn offers(&self, call: &Call) -> bool {
        self.tools.iter().any(|tool| tool.name == call.name)
    }
}

impl ClientCalls {
    const PATIENCE: Duration = Duration::from_secs(600);

    /// Of the calls that are open at a park: those that neither an interrupt nor a subagent holds up.
    pub(crate) fn among(open: &[OpenCall], now: Micros) -> Option<Self> {
        let awaited =
            open.iter().filter(|open| open.lane.is_root() && open.started.is_none() && open.interrupt.is_none());
        let calls: Vec<_> = awaited.map(|open| open.call.id.clone()).collect();
        (!calls.is_empty()).then(|| Self { calls, expires_at: now + Self::PATIENCE })
    }
}

impl ThreadChange {
    pub fn set_client(&mut self, client: &ClientSide) {
        self.thread.has_client =
            !(client.tools.is_empty() && client.context.is_empty() && client.instructions.is_empty());
        if self.thread.has_client {
            self.put("", client);
        }
    }

    /// `results` are for calls that the thread has awaited from its client.
    pub fn take_client_results(&mut self, results: &[&ClientResult], history: &History) {
        for open in self.projected(history).open_calls() {
            let Some(given) = results.iter().rfind(|given| given.call == open.call.id) else { continue };
            let status = if given.failed { CallStatus::Failed } else { CallStatus::Completed };
            let result = Message::result_of(&open.call, status, "");
            self.say(&Lane::ROOT, Message { parts: given.parts.clone(), id: given.id.clone(), ..result });
            self.keep_client_calls(|call| *call != given.call);
        }
    }

    /// Stops waiting for the client. That ends a run which waits for nothing else.
    pub fn expire_client_calls(&mut self, history: &History) {
        self.give_up_on_client(history);
        self.record_run();
    }

    /// Closes the calls that the client has not answered.
    pub(super) fn give_up_on_client(&mut self, history: &History) {
        let Some(awaited) = self.thread.client_calls.take() else { return };
        for open in self.projected(history).open_calls().iter().filter(|open| awaited.calls.contains(&open.call.id)) {
            self.say(&Lane::ROOT, Message::result_of(&open.call, CallStatus::Failed, NO_RESULT));
        }
    }

    pub(crate) fn keep_client_calls(&mut self, keep: impl Fn(&CallId) -> bool) {
        self.thread.client_calls.take_if(|awaited| {
            awaited.calls.retain(keep);
            awaited.calls.is_empty()
        });
    }
}
