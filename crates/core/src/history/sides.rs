//! Whose turn it is. A thread has two sides: A speaks as `assistant` and B as `user`, whatever backs them.

use std::{collections::VecDeque, sync::Arc};

use super::{
    History,
    entry::{Entry, Record},
};
use crate::{
    message::{Message, Notice, Role},
    run::Cause,
};

/// What speaks for a side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Player {
    Prompt,
    Handler,
    Human,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sides {
    pub a: Player,
    pub b: Player,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NextMove {
    /// The model that speaks in this role answers all that it has not yet answered.
    Prompt(Role),
    /// The other side's handler gets this one message.
    Handler(Arc<Entry>),
    /// Nobody but a person has anything to do.
    Rest,
}

impl Sides {
    pub const USUAL: Self = Self { a: Player::Prompt, b: Player::Human };

    /// Who hears a message in this role.
    pub fn hearer(self, role: Role) -> Option<Player> {
        match role {
            Role::User => Some(self.a),
            Role::Assistant => Some(self.b),
            Role::System | Role::Tool => None,
        }
    }

    /// Whether a message in this role calls for a run.
    pub fn are_woken_by(self, role: Role) -> bool {
        self.hearer(role).is_some_and(|player| player != Player::Human)
    }

    pub fn have_human(self) -> bool {
        [self.a, self.b].contains(&Player::Human)
    }
}

impl History {
    /// The message that a handler was given last.
    pub fn last_handled(&self) -> Option<&Arc<Message>> {
        let handled = |entry: &Arc<Entry>| if let Record::Handled(seq) = entry.record { Some(seq) } else { None };
        self.get(self.entries().iter().rev().find_map(handled)?)?.message()
    }

    /// The next turn, and how many the sides have taken since the input that opened the session.
    pub fn next_move(&self, sides: Sides) -> (NextMove, u32) {
        let (mut unheard, mut speaking, mut taken) = (VecDeque::<(&Arc<Entry>, Role)>::new(), None, 0_u32);
        let mut last_handled = None;
        for entry in self.current_run().iter().filter(|entry| entry.lane.is_root()) {
            match &entry.record {
                Record::Handled(seq) => {
                    last_handled =
                        unheard.iter().position(|(entry, _)| entry.seq == *seq).and_then(|at| unheard.remove(at));
                    taken += 1;
                }
                // Only a retry goes on from here, and it gives the handler that failed its message once more.
                Record::SegmentEnded(end) if end.outcome.failure().is_some_and(|it| it.cause == Cause::Handler) => {
                    last_handled.take().into_iter().for_each(|handled| unheard.push_front(handled));
                }
                Record::Message(_) if matches!(entry.notice(), Some(Notice::Correction(_))) => {
                    (speaking, taken) = (Some(Role::Assistant), taken.saturating_sub(1));
                }
                Record::Message(message) if !message.is_fragment() => {
                    if message.reply.is_some() {
                        unheard.retain(|(_, role)| *role == message.role);
                        speaking = message.calls().next().map(|_| message.role);
                        taken += u32::from(speaking.is_none());
                    }
                    unheard.extend(sides.are_woken_by(message.role).then_some((entry, message.role)));
                }
                _ => {}
            }
        }
        let turn = match (speaking, unheard.front()) {
            (Some(role), _) => NextMove::Prompt(role),
            (None, Some((entry, role))) if sides.hearer(*role) == Some(Player::Handler) => {
                NextMove::Handler(Arc::clone(entry))
            }
            (None, Some((_, role))) => NextMove::Prompt(role.opposite()),
            (None, None) => NextMove::Rest,
        };
        (turn, taken)
    }
}
