//! The rules of a provider's line: who may send when, and who gives up. They read no clock and never wait.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use crate::{Error, backoff};

/// Refusals come quickly, so a request that has had no answer for this long is taken as admitted.
const PRESUMED_ADMITTED: Duration = Duration::from_secs(1);

/// A call's rank in the order of arrival, which it keeps through all its attempts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(u64);

/// How long a call is prepared to wait.
#[derive(Clone, Debug)]
pub struct Terms {
    pub model: Arc<str>,
    /// How many refusals in a row make it give up.
    pub attempts: u32,
    /// Whether another model can take over. Progress for other calls is then no reason to go on waiting.
    pub has_fallback: bool,
    /// The longest that it waits while its model makes no progress.
    pub patience: Duration,
}

/// One model call, across its attempts.
#[derive(Debug)]
pub struct Call {
    pub ticket: Ticket,
    pub terms: Terms,
    /// The round in which its latest request was sent.
    round: u64,
    /// Whether that request got the head of a success.
    is_admitted: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Turn {
    Go,
    /// Ask again at this time, if there is one, or when [`Schedule::first`] or [`Schedule::hopeless`] names the call.
    Wait(Option<Instant>),
    /// With the latest refusal of the call's model.
    GiveUp(Error),
}

/// The calls to one provider that a rate limit holds up.
///
/// A refusal begins a round with a pause. After the pause one call is sent, and each that is not refused lets two more
/// follow, until the next refusal. The other requests that were under way by then belong to the round before, so a
/// burst of refusals counts as one.
#[derive(Debug, Default)]
pub struct Schedule {
    tickets: u64,
    round: u64,
    /// The models that have been refused, for as long as they have members.
    limits: HashMap<Arc<str>, Limit>,
    /// The calls to those models that have no output yet.
    members: BTreeMap<Ticket, Member>,
    waiting: BTreeSet<Ticket>,
    /// The members that were sent since the pause and have no answer yet, with when they were sent.
    unanswered: VecDeque<(Ticket, Instant)>,
    paused_until: Option<Instant>,
    /// How many more calls may be sent once the pause is over.
    openings: usize,
}

#[derive(Debug)]
struct Limit {
    refusal: Error,
    members: usize,
    /// How many rounds this model's refusals have begun.
    rounds: u32,
    progress: Moment,
    /// Whether a request that seemed admitted was refused after all. Only output then counts as progress.
    refuses_late: bool,
}

#[derive(Debug)]
struct Member {
    terms: Terms,
    joined: Moment,
    is_admitted: bool,
}

/// A point in a [`Limit`]'s life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    rounds: u32,
    at: Instant,
}

impl Schedule {
    pub fn arrive(&mut self, terms: Terms) -> Call {
        self.tickets += 1;
        Call { ticket: Ticket(self.tickets), terms, round: self.round, is_admitted: false }
    }

    /// Whether a call may send its request. One that may not is put in line.
    pub fn turn(&mut self, call: &mut Call, now: Instant) -> Turn {
        if let Some(limit) = self.limits.get(&call.terms.model) {
            self.join(call, Moment { rounds: limit.rounds, at: now });
            if let Some(refusal) = self.reason_to_give_up(call.ticket, now).cloned() {
                self.leave(call);
                return Turn::GiveUp(refusal);
            } else if self.first() != Some(call.ticket) {
                return Turn::Wait(None);
            } else if self.paused_until.is_some_and(|until| now < until) {
                return Turn::Wait(self.paused_until);
            }
            while let Some(&(ticket, sent)) = self.unanswered.front()
                && sent + PRESUMED_ADMITTED <= now
            {
                self.admit(ticket, now);
            }
            if self.openings == 0 {
                return Turn::Wait(self.unanswered.front().map(|&(_, sent)| sent + PRESUMED_ADMITTED));
            }
            self.openings -= 1;
            self.waiting.remove(&call.ticket);
            self.unanswered.push_back((call.ticket, now));
        }
        (call.round, call.is_admitted) = (self.round, false);
        Turn::Go
    }

    /// Notes that the call's response has begun as a success.
    pub fn admitted(&mut self, call: &mut Call, now: Instant) {
        call.is_admitted = true;
        if self.members.contains_key(&call.ticket) {
            self.admit(call.ticket, now);
        }
    }

    /// Notes that the call has output, which takes it out of the line.
    pub fn served(&mut self, call: &Call, now: Instant) {
        if let Some(limit) = self.limits.get_mut(&call.terms.model) {
            limit.note_progress(now);
        }
        self.leave(call);
    }

    /// Notes that the call was told to come back later, and puts it back in its place. False if it gives up instead.
    pub fn refused(&mut self, call: &Call, refusal: Error, retry_after: Option<Duration>, now: Instant) -> bool {
        let begins_round = call.round == self.round || !self.limits.contains_key(&call.terms.model);
        let was_admitted = self.members.get_mut(&call.ticket).is_some_and(|member| mem::take(&mut member.is_admitted));
        let limit = self.limits.entry(call.terms.model.clone()).or_insert_with(|| Limit::new(refusal.clone(), now));
        limit.refusal = refusal;
        limit.refuses_late |= call.is_admitted || was_admitted;
        limit.rounds += u32::from(begins_round);
        self.round += u64::from(begins_round);

        let joined = Moment { rounds: limit.rounds - 1, at: now };
        let own_pause = begins_round.then(|| backoff::wait(backoff::RATE_LIMIT, limit.rounds - limit.progress.rounds));
        if let Some(pause) = retry_after.or(own_pause) {
            self.paused_until = self.paused_until.max(Some(now + pause));
            self.unanswered.clear();
            self.openings = 1;
        }
        self.join(call, joined);
        let stays = self.refusals_of(call.ticket).max(1) < call.terms.attempts
            && self.reason_to_give_up(call.ticket, now).is_none();
        if !stays {
            self.leave(call);
        }
        stays
    }

    /// Takes a call out of the line. It keeps its rank, should it come back.
    pub fn leave(&mut self, call: &Call) {
        if self.members.remove(&call.ticket).is_none() {
            return;
        }
        self.waiting.remove(&call.ticket);
        self.note_answer(call.ticket);
        if let Some(limit) = self.limits.get_mut(&call.terms.model) {
            limit.members -= 1;
            if limit.members == 0 {
                self.limits.remove(&call.terms.model);
            }
        }
        if self.limits.is_empty() {
            self.paused_until = None;
        }
    }

    /// Rises whenever a refusal begins a round.
    pub fn round(&self) -> u64 {
        self.round
    }

    /// How long it is until the next call may be sent.
    pub fn pause_left(&self, now: Instant) -> Duration {
        self.paused_until.map_or(Duration::ZERO, |until| until.saturating_duration_since(now))
    }

    /// The call at the front of the line.
    pub fn first(&self) -> Option<Ticket> {
        self.waiting.first().copied()
    }

    /// The waiting calls that will give up when they next ask for their turn.
    pub fn hopeless(&self, now: Instant) -> impl Iterator<Item = Ticket> {
        self.waiting.iter().copied().filter(move |&ticket| self.reason_to_give_up(ticket, now).is_some())
    }

    /// How many refusals count against a call, whether they were its own or those of calls ahead of it.
    pub fn refusals_of(&self, ticket: Ticket) -> u32 {
        self.standing(ticket).map_or(0, |(_, limit, since)| limit.rounds - since.rounds)
    }

    /// A member, its model's limit, and since when it has waited in vain.
    fn standing(&self, ticket: Ticket) -> Option<(&Member, &Limit, Moment)> {
        let member = self.members.get(&ticket)?;
        let limit = self.limits.get(&member.terms.model)?;
        let since = if member.terms.has_fallback { member.joined } else { member.joined.max(limit.progress) };
        Some((member, limit, since))
    }

    fn reason_to_give_up(&self, ticket: Ticket, now: Instant) -> Option<&Error> {
        let (Member { terms, .. }, limit, since) = self.standing(ticket)?;
        // The provider may object only to the request in front. The others stay until the next one has been tried.
        let allowed = terms.attempts.saturating_add(u32::from(!terms.has_fallback));
        let is_too_long = |until| now < until && until - since.at > terms.patience;
        (limit.rounds - since.rounds >= allowed || self.paused_until.is_some_and(is_too_long)).then_some(&limit.refusal)
    }

    fn join(&mut self, call: &Call, joined: Moment) {
        let Some(limit) = self.limits.get_mut(&call.terms.model) else { return };
        self.members.entry(call.ticket).or_insert_with(|| {
            limit.members += 1;
            Member { terms: call.terms.clone(), joined, is_admitted: false }
        });
        self.waiting.insert(call.ticket);
    }

    fn admit(&mut self, ticket: Ticket, now: Instant) {
        self.note_answer(ticket);
        let Some(member) = self.members.get_mut(&ticket) else { return };
        member.is_admitted = true;
        if let Some(limit) = self.limits.get_mut(&member.terms.model).filter(|limit| !limit.refuses_late) {
            limit.note_progress(now);
        }
    }

    fn note_answer(&mut self, ticket: Ticket) {
        if let Some(position) = self.unanswered.iter().position(|&(sent, _)| sent == ticket) {
            self.unanswered.remove(position);
            self.openings = self.openings.saturating_add(2);
        }
    }
}

impl Limit {
    fn new(refusal: Error, now: Instant) -> Self {
        Self { refusal, members: 0, rounds: 0, progress: Moment { rounds: 0, at: now }, refuses_late: false }
    }

    fn note_progress(&mut self, now: Instant) {
        self.progress = Moment { rounds: self.rounds, at: now };
    }
}
