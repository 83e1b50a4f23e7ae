//! Watches what a workflow is doing, to find the moment at which it can only wait.
//!
//! Only the worker can say that the code has nothing to run. The timers here put off acting on that, or find code that
//! is stuck or has changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use everthread_core::{interrupt::Interrupt, time::Micros};
use tokio::sync::watch;

use crate::run::lane::Wake;

/// How long idle code is left alone. A short sleep, or a read of a file outside a step, is over by then.
const GRACE: Duration = Duration::from_millis(40);
/// How long a replay waits for idle code to come to a recorded call, before it takes that call to be gone. The code
/// may be waiting for something that is not `ctx`.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) enum Wait {
    Interrupts(Vec<Arc<Interrupt>>),
    Timer(Micros),
    /// For the end of a run that it has started.
    Child,
    /// The run is about to halt, for a drain or a budget.
    Halt,
}

/// Why the function cannot go on as it is.
pub(super) enum Standstill {
    /// Until the interrupts are answered, or it wakes.
    Parks(Vec<Arc<Interrupt>>, Wake),
    Sleeps(Wake),
    Halts,
    /// Its calls are held up by a recorded one that it does not come to.
    MissesCall,
    /// It has made no call for as long as code may take.
    Silent,
}

#[derive(Default)]
pub(super) struct Progress(watch::Sender<State>);

#[derive(Default)]
struct State {
    /// The worker has said that the code has nothing to run, and no call has begun or ended since.
    is_idle: bool,
    /// Calls that have no answer yet, those that wait or are held up included.
    unanswered: usize,
    /// Calls whose turn has not come.
    held_up: usize,
    /// How many waits there have been.
    waits_so_far: u64,
    /// What calls wait for, by the number of the wait. Those for children may be many, and are only in `scopes`.
    waits: BTreeMap<u64, Wait>,
    /// Those numbers by the step in which each call was made, and by the end of each sleep.
    scopes: BTreeSet<(String, u64)>,
    timers: BTreeSet<(Micros, u64)>,
    /// Steps whose function is running.
    steps: BTreeSet<String>,
}

/// Undoes a note when dropped.
pub(super) struct Noted<'a>(&'a Progress, Note);

enum Note {
    Unanswered,
    HeldUp,
    Waiting((String, u64)),
}

impl Progress {
    pub(super) fn note_idle(&self) {
        self.0.send_if_modified(|state| !std::mem::replace(&mut state.is_idle, true));
    }

    /// A call that waits has been woken, and has yet to say so. Any standstill is therefore timed afresh.
    pub(super) fn note_news(&self) {
        self.0.send_modify(|_| {});
    }

    pub(super) fn unanswered(&self) -> Noted<'_> {
        self.0.send_modify(|state| (state.unanswered, state.is_idle) = (state.unanswered + 1, false));
        Noted(self, Note::Unanswered)
    }

    pub(super) fn held_up(&self) -> Noted<'_> {
        self.0.send_modify(|state| state.held_up += 1);
        Noted(self, Note::HeldUp)
    }

    pub(super) fn waiting(&self, scope: &str, wait: Wait) -> Noted<'_> {
        let number = self.0.borrow().waits_so_far;
        self.0.send_modify(|state| {
            if let Wait::Timer(until) = wait {
                state.timers.insert((until, number));
            }
            state.scopes.insert((scope.into(), number));
            if !matches!(wait, Wait::Child) {
                state.waits.insert(number, wait);
            }
            state.waits_so_far += 1;
        });
        Noted(self, Note::Waiting((scope.into(), number)))
    }

    pub(super) fn open_step(&self, step: &str) {
        self.0.send_modify(|state| _ = state.steps.insert(step.into()));
    }

    pub(super) fn close_step(&self, step: &str) {
        self.0.send_modify(|state| _ = state.steps.remove(step));
    }

    /// Completes once no call is being carried out.
    pub(super) async fn no_call_works(&self) {
        let _ = self.0.subscribe().wait_for(|state| state.working() == 0).await;
    }

    /// `limit` is how long the code may go without a call.
    pub(super) async fn standstill(&self, limit: Duration) -> Standstill {
        let mut changes = self.0.subscribe();
        loop {
            let patience = changes.borrow_and_update().patience(limit);
            match patience {
                Some(patience) => {
                    let is_over = tokio::time::timeout(patience, changes.changed()).await.is_err();
                    // A task that has used up its turn sees the time run out, and not the change.
                    if let (true, state) = (is_over, changes.borrow())
                        && !state.has_changed()
                    {
                        return state.standstill();
                    }
                }
                None => _ = changes.changed().await,
            }
        }
    }
}

impl State {
    fn working(&self) -> usize {
        self.unanswered - self.held_up - self.scopes.len()
    }

    /// How long things may stay as they are before that is a standstill. `None` while a call is carried out.
    fn patience(&self, limit: Duration) -> Option<Duration> {
        if self.misses_call() {
            return Some(PATIENCE);
        }
        (self.working() == 0).then(|| if self.is_idle && self.only_waits() { GRACE } else { limit })
    }

    /// Code that never reports itself idle, but has only waiting calls, pauses when it has had its time.
    fn standstill(&self) -> Standstill {
        match () {
            () if self.misses_call() => Standstill::MissesCall,
            () if self.only_waits() => self.pause(),
            () => Standstill::Silent,
        }
    }

    fn misses_call(&self) -> bool {
        self.is_idle && self.held_up > 0
    }

    fn only_waits(&self) -> bool {
        !self.scopes.is_empty() && self.steps.iter().all(|step| self.waits_in(step))
    }

    fn waits_in(&self, step: &str) -> bool {
        self.scopes.range((step.to_owned(), 0)..).next().is_some_and(|(scope, _)| scope.starts_with(step))
    }

    fn pause(&self) -> Standstill {
        let wake = Wake {
            at: self.timers.first().map(|(until, _)| *until),
            on_children: self.scopes.len() > self.waits.len(),
        };
        let mut interrupts = Vec::new();
        for wait in self.waits.values() {
            match wait {
                Wait::Halt => return Standstill::Halts,
                Wait::Interrupts(raised) => interrupts.extend(raised.iter().cloned()),
                Wait::Timer(_) | Wait::Child => {}
            }
        }
        if interrupts.is_empty() { Standstill::Sleeps(wake) } else { Standstill::Parks(interrupts, wake) }
    }
}

impl Drop for Noted<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|state| match &self.1 {
            Note::Unanswered => (state.unanswered, state.is_idle) = (state.unanswered - 1, false),
            Note::HeldUp => state.held_up -= 1,
            Note::Waiting(scope @ (_, number)) => {
                state.scopes.remove(scope);
                if let Some(Wait::Timer(until)) = state.waits.remove(number) {
                    state.timers.remove(&(until, *number));
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::poll;

    use super::{GRACE, Progress, Standstill, Wait};

    #[tokio::test]
    async fn news_that_comes_as_the_grace_runs_out_keeps_the_run_awake() {
        let progress = Progress::default();
        let _noted = (progress.unanswered(), progress.waiting("", Wait::Child));
        progress.note_idle();
        let mut standstill = pin!(progress.standstill(GRACE));
        assert!(poll!(&mut standstill).is_pending());
        tokio::time::sleep(GRACE * 2).await;
        progress.note_news();
        assert!(poll!(&mut standstill).is_pending());
        assert!(matches!(standstill.await, Standstill::Sleeps(_)));
    }
}
