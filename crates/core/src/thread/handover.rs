//! Hands a thread over to people, and back to its agent.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Thread, change::ThreadChange};
use crate::{
    history::{Entry, History},
    message::{Lane, Message, Notice, Role},
    time::Micros,
    user::{User, key_within},
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handover {
    /// Those who have one of these, in the owner's tenant, may read the thread and answer on it.
    pub roles: Vec<String>,
    pub reason: String,
    pub since: Micros,
}

impl Handover {
    /// The rest of a longer reason is left out, since it is rewritten with the thread's head.
    pub const REASON_CHARS: usize = 2_000;
    const AUDIENCE: &str = "handover";

    /// The names under which the thread is listed. See [`User::handover_audiences`].
    pub(super) fn audiences(&self, owner: &User) -> impl Iterator<Item = String> {
        let administrators = [key_within(owner.tenant.as_ref(), Self::AUDIENCE), Self::AUDIENCE.into()];
        self.roles.iter().map(|role| owner.handover_audience(role)).chain(administrators)
    }
}

impl User {
    /// The names under which the threads that are handed over to this user are listed.
    pub fn handover_audiences(&self) -> Vec<String> {
        if self.admin {
            return vec![key_within(self.tenant.as_ref(), Handover::AUDIENCE)];
        }
        self.roles.iter().map(|role| self.handover_audience(role)).collect()
    }

    fn handover_audience(&self, role: &str) -> String {
        key_within(self.tenant.as_ref(), &format!("{}:{role}", Handover::AUDIENCE))
    }
}

impl Thread {
    pub fn is_handed_to(&self, user: &User) -> bool {
        self.handover.as_ref().is_some_and(|handover| user.may_meet(&self.owner) && user.has_any_role(&handover.roles))
    }
}

impl ThreadChange {
    /// False if the thread is already handed over on these terms.
    pub fn hand_over(&mut self, roles: Vec<String>, reason: &str) -> bool {
        let since = self.thread.handover.as_ref().map_or(self.now(), |earlier| earlier.since);
        let reason = crate::text::excerpt(reason, Handover::REASON_CHARS).into_owned();
        let handover = Some(Box::new(Handover { roles, reason, since }));
        let is_new = self.thread.handover != handover;
        if is_new {
            (self.thread.handover, self.thread.was_handed_over) = (handover, true);
            self.say(&Lane::ROOT, Message::from(Notice::HandedOver));
        }
        is_new
    }

    /// False if the thread is not handed over.
    pub fn hand_back(&mut self) -> bool {
        let was_handed_over = self.thread.handover.take().is_some();
        match self.thread.queue.queued {
            _ if !was_handed_over => {}
            0 => _ = self.say(&Lane::ROOT, Message::from(Notice::HandedBack)),
            // What staff have said meanwhile comes first.
            _ => _ = self.enqueue(Arc::new(Notice::HandedBack.into())),
        }
        was_handed_over
    }
}

/// For a thread that is handed over.
impl History {
    /// Whether the model may speak once more: its run has handed the thread over, and nobody has spoken or retried since.
    pub fn has_last_word(&self) -> bool {
        let speaks = |entry: &Arc<Entry>| {
            let is_retry = entry.segment_start().is_some_and(|start| start.retries);
            entry.opens_turn() || is_reply(entry) || is_retry || entry.message().is_some_and(|it| it.author.is_some())
        };
        self.handed_over_at().is_some_and(|at| !self.current_run()[at..].iter().any(speaks))
    }

    /// Whether its run has handed the thread over, and the user has seen no word from the reply that did so or since.
    pub fn handed_over_in_silence(&self) -> bool {
        let run = self.current_run();
        self.handed_over_at().is_some_and(|at| {
            let since = &run[run[..at].iter().rposition(is_reply).unwrap_or(at)..];
            let mut said = since.iter().filter_map(|entry| entry.visible_message());
            !said.any(|message| message.role == Role::Assistant && !message.text().trim().is_empty())
        })
    }

    fn handed_over_at(&self) -> Option<usize> {
        self.current_run().iter().position(|entry| entry.notice() == Some(&Notice::HandedOver))
    }
}

fn is_reply(entry: &Arc<Entry>) -> bool {
    entry.lane.is_root() && entry.message().is_some_and(|message| message.reply.is_some() && !message.is_fragment())
}
