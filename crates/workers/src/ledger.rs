//! Keeps track of the requests that one worker holds, and so decides when that worker may end.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::{
    Options,
    error::Failure,
    probes::{Health, Probes, Verdict},
    protocol::{Answer, Question, RequestId},
    seats::Seat,
    target::Target,
};

pub(crate) type Reply = Result<Answer, Failure>;

/// What reaches the sender of a request: any number of asks and reports, then its end.
pub(crate) enum Heard {
    Ask(Question),
    /// A workflow had nothing ready to run.
    Idle {
        replies_seen: u64,
    },
    End(Reply),
}

/// Where a worker is in its life. It only moves forward.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// It takes requests.
    #[default]
    Serving,
    /// It takes no more, and ends once those that it holds are done.
    Retired,
    /// Its process has died or is being stopped.
    Ending,
    Ended,
}

#[derive(Default)]
pub(crate) struct Ledger {
    state: Mutex<State>,
    finished: CancellationToken,
}

#[derive(Default)]
struct State {
    /// A cancelled request stays here, with nobody listening, until it is answered or written off.
    open: HashMap<RequestId, Open>,
    /// These do not keep a retired worker alive.
    probes: Probes,
    phase: Phase,
    ready: bool,
    end: Option<Failure>,
}

struct Open {
    caller: mpsc::UnboundedSender<Heard>,
    /// Only a call has one.
    seat: Option<Seat>,
}

impl Open {
    fn end(self, reply: Reply) {
        // Freed first, so that the caller's next call finds the worker vacant.
        drop(self.seat);
        _ = self.caller.send(Heard::End(reply));
    }
}

impl Ledger {
    /// Returns `None` if the worker takes no more requests.
    pub(crate) fn open(&self, id: RequestId, seat: Option<Seat>) -> Option<mpsc::UnboundedReceiver<Heard>> {
        let mut state = self.state.lock();
        (state.phase == Phase::Serving).then(|| {
            let (caller, receiver) = mpsc::unbounded_channel();
            state.open.insert(id, Open { caller, seat: seat.map(Seat::begin) });
            receiver
        })
    }

    /// See [`Probes::join`].
    pub(crate) fn probe(&self, target: &Arc<Target>, send: impl FnOnce() -> Result<RequestId, Failure>) -> Verdict {
        let mut state = self.state.lock();
        match state.end.clone() {
            Some(failure) => Verdict::failed(failure),
            None => state.probes.join(target, send),
        }
    }

    pub(crate) fn tell(&self, id: RequestId, heard: Heard) {
        if let Some(open) = self.state.lock().open.get(&id) {
            _ = open.caller.send(heard);
        }
    }

    pub(crate) fn answer(&self, id: RequestId, answer: Answer) {
        self.change(|state| match state.open.remove(&id) {
            Some(open) => open.end(Ok(answer)),
            None => state.probes.answer(id, |target| answer.read(target.entry())),
        });
    }

    /// Stops waiting for `id`. A worker that still held it is retired. Returns whether that happened just now.
    pub(crate) fn write_off(&self, id: RequestId) -> bool {
        self.change(|state| {
            let retires = state.open.remove(&id).is_some() && state.phase == Phase::Serving;
            if retires {
                state.phase = Phase::Retired;
            }
            retires
        })
    }

    pub(crate) fn advance(&self, phase: Phase) {
        self.change(|state| state.phase = state.phase.max(phase));
    }

    pub(crate) fn fail_all(&self, failure: Failure) {
        self.change(|state| {
            state.phase = Phase::Ended;
            state.open.drain().for_each(|(_, open)| open.end(Err(failure.clone())));
            state.probes.fail_all(&failure);
            state.end = Some(failure);
        });
    }

    pub(crate) fn note_ready(&self) {
        self.state.lock().ready = true;
    }

    pub(crate) fn note_imported(&self, target: &Target) {
        self.state.lock().probes.note_imported(target);
    }

    pub(crate) fn phase(&self) -> Phase {
        self.state.lock().phase
    }

    /// Whether the shim has come up. Until then no users' code can have run.
    pub(crate) fn is_ready(&self) -> bool {
        self.state.lock().ready
    }

    pub(crate) fn has_imported(&self, target: &Target) -> bool {
        self.state.lock().probes.has_imported(target)
    }

    pub(crate) fn health(&self, options: &Options) -> Health {
        let state = self.state.lock();
        state.probes.health(!state.open.is_empty(), options)
    }

    /// One of the workflows or graphs that the worker holds, if it holds nothing else.
    pub(crate) fn only_workflows(&self) -> Option<Arc<Target>> {
        let state = self.state.lock();
        let mut workflows = state
            .open
            .values()
            .map(|open| open.seat.as_ref().map(|seat| &seat.target).filter(|target| target.entry().kind.can_move()));
        let first = workflows.next()??;
        workflows.all(|workflow| workflow.is_some()).then(|| Arc::clone(first))
    }

    /// Waits until the worker should be stopped.
    pub(crate) async fn finished(&self) {
        self.finished.cancelled().await;
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let outcome = change(&mut state);
        if state.phase >= Phase::Ending || (state.phase == Phase::Retired && state.open.is_empty()) {
            self.finished.cancel();
        }
        outcome
    }
}
