//! Watches what a workflow is doing, to find the moment at which it can only wait.

use std::{sync::Arc, time::Duration};

use everthread_core::{interrupt::Interrupt, time::Micros};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::failed;
use crate::{error::Result, run::lane::LaneEnd, thread::Halt};

/// How long code gets to make its next call, so that calls started side by side are raised in one park.
const LULL: Duration = Duration::from_millis(40);

pub(super) enum Wait {
    Interrupts(Vec<Arc<Interrupt>>),
    Timer(Micros),
    Drain,
}

#[derive(Default)]
pub(super) struct Progress {
    state: watch::Sender<State>,
    end: Mutex<Option<Result<LaneEnd, Halt>>>,
}

#[derive(Default)]
struct State {
    /// Calls that have no answer yet, those that wait included.
    moving: usize,
    /// Calls that wait, each with the step that it was made in.
    waiting: Vec<Arc<(String, Wait)>>,
    /// Steps whose function is running.
    steps: Vec<String>,
}

/// Undoes a note when dropped.
pub(super) struct Noted<'a>(&'a Progress, Option<Arc<(String, Wait)>>);

impl Progress {
    pub(super) fn moving(&self) -> Noted<'_> {
        self.state.send_modify(|state| state.moving += 1);
        Noted(self, None)
    }

    pub(super) fn waiting(&self, scope: &str, wait: Wait) -> Noted<'_> {
        let wait = Arc::new((scope.to_owned(), wait));
        self.state.send_modify(|state| state.waiting.push(wait.clone()));
        Noted(self, Some(wait))
    }

    pub(super) fn open_step(&self, step: &str) {
        self.state.send_modify(|state| state.steps.push(step.into()));
    }

    pub(super) fn close_step(&self, step: &str) {
        self.state.send_modify(|state| state.steps.retain(|open| open != step));
    }

    pub(super) fn end(&self, end: Result<LaneEnd, Halt>) {
        self.end.lock().get_or_insert(end);
        self.state.send_modify(|_| {});
    }

    /// Completes when the function must be cancelled: it only waits, or it has gone `limit` without any call.
    pub(super) async fn standstill(&self, limit: Duration) -> Result<LaneEnd, Halt> {
        let mut changes = self.state.subscribe();
        loop {
            if let Some(end) = self.end.lock().take() {
                return end;
            }
            let (moving, blocked) = {
                let state = changes.borrow_and_update();
                (state.moving > state.waiting.len(), state.is_blocked())
            };
            let quiet = tokio::time::timeout(if blocked { LULL } else { limit }, changes.changed()).await.is_err();
            match (quiet && !moving, blocked) {
                (true, true) => return self.state.borrow().pause(),
                (true, false) => {
                    return Ok(failed(format!("The workflow made no ctx call for {limit:?} (limits.tool_call)")));
                }
                (false, _) => {}
            }
        }
    }
}

impl State {
    fn is_blocked(&self) -> bool {
        let waits_in = |step: &String| self.waiting.iter().any(|wait| wait.0.starts_with(step));
        self.moving == self.waiting.len() && !self.waiting.is_empty() && self.steps.iter().all(waits_in)
    }

    fn pause(&self) -> Result<LaneEnd, Halt> {
        let (mut interrupts, mut wake) = (Vec::new(), None::<Micros>);
        for wait in &self.waiting {
            match &wait.1 {
                Wait::Drain => return Err(Halt::Draining),
                Wait::Interrupts(raised) => interrupts.extend(raised.iter().cloned()),
                Wait::Timer(until) => wake = wake.into_iter().chain([*until]).min(),
            }
        }
        Ok(wake.filter(|_| interrupts.is_empty()).map_or(LaneEnd::Parked(interrupts, wake), LaneEnd::Asleep))
    }
}

impl Drop for Noted<'_> {
    fn drop(&mut self) {
        self.0.state.send_modify(|state| match &self.1 {
            Some(wait) => state.waiting.retain(|other| !Arc::ptr_eq(other, wait)),
            None => state.moving -= 1,
        });
    }
}
