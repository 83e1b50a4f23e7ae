//! The line in which calls to one provider wait out its rate limit.
//!
//! [`Schedule`] holds the rules. This module does the waiting: only the call in front has a timer, and each change
//! wakes only the calls that it concerns.

mod schedule;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use everthread_app::Provider;
use parking_lot::Mutex;
use tokio::{sync::Notify, time::timeout_at};

pub use self::schedule::{Call, Schedule, Terms, Ticket, Turn};
use crate::Error;

/// Each provider's line, by its name and address.
#[derive(Default)]
pub(crate) struct Lines(Mutex<HashMap<(String, String), Arc<Line>>>);

#[derive(Default)]
pub(crate) struct Line(Mutex<State>);

#[derive(Default)]
struct State {
    schedule: Schedule,
    /// One for each call that has had to wait.
    bells: HashMap<Ticket, Arc<Notify>>,
}

/// A call's place in a line. Dropping it leaves the line.
pub(crate) struct Place<'a> {
    line: &'a Line,
    call: Call,
}

impl Lines {
    pub(crate) fn of(&self, provider: &Provider) -> Arc<Line> {
        self.0.lock().entry((provider.name.clone(), provider.base_url.clone())).or_default().clone()
    }
}

impl Line {
    pub(crate) fn arrive(&self, terms: Terms) -> Place<'_> {
        Place { line: self, call: self.0.lock().schedule.arrive(terms) }
    }
}

impl Place<'_> {
    /// Waits until the call may send a request, which is at once unless a limit is in force.
    pub(crate) async fn turn(&mut self) -> Result<(), Error> {
        loop {
            let (bell, until) = {
                let mut state = self.line.0.lock();
                let turn = state.schedule.turn(&mut self.call, Instant::now());
                if !matches!(turn, Turn::Wait(_)) {
                    state.ring_first();
                }
                match turn {
                    Turn::Go => return Ok(()),
                    Turn::GiveUp(refusal) => return Err(refusal),
                    Turn::Wait(until) => (state.bells.entry(self.call.ticket).or_default().clone(), until),
                }
            };
            match until {
                Some(until) => _ = timeout_at(until.into(), bell.notified()).await,
                None => bell.notified().await,
            }
        }
    }

    pub(crate) fn admitted(&mut self) {
        self.update(|schedule, call| schedule.admitted(call, Instant::now()));
    }

    pub(crate) fn served(&mut self) {
        self.update(|schedule, call| schedule.served(call, Instant::now()));
    }

    /// Returns whether the call is to wait for another turn.
    pub(crate) fn refused(&mut self, refusal: Error, retry_after: Option<Duration>) -> bool {
        self.update(|schedule, call| schedule.refused(call, refusal, retry_after, Instant::now()))
    }

    /// The least that a call in this line has to wait.
    pub(crate) fn pause_left(&self) -> Duration {
        self.line.0.lock().schedule.pause_left(Instant::now())
    }

    /// Leaves the line after a failure of another kind. Returns how many refusals counted against the call.
    pub(crate) fn step_out(&mut self) -> u32 {
        self.update(|schedule, call| {
            let refusals = schedule.refusals_of(call.ticket);
            schedule.leave(call);
            refusals
        })
    }

    /// Sets the attempts with which a call that has stepped out comes back.
    pub(crate) fn set_attempts(&mut self, attempts: u32) {
        self.call.terms.attempts = attempts;
    }

    fn update<T>(&mut self, change: impl FnOnce(&mut Schedule, &mut Call) -> T) -> T {
        let mut state = self.line.0.lock();
        let round = state.schedule.round();
        let result = change(&mut state.schedule, &mut self.call);
        if state.schedule.round() != round {
            state.schedule.hopeless(Instant::now()).for_each(|ticket| state.ring(ticket));
        }
        state.ring_first();
        result
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut state = self.line.0.lock();
        state.bells.remove(&self.call.ticket);
        state.schedule.leave(&self.call);
        state.ring_first();
    }
}

impl State {
    fn ring_first(&self) {
        if let Some(ticket) = self.schedule.first() {
            self.ring(ticket);
        }
    }

    /// A call that has no bell yet is about to ask for its turn anyway.
    fn ring(&self, ticket: Ticket) {
        if let Some(bell) = self.bells.get(&ticket) {
            bell.notify_one();
        }
    }
}
