//! Replays a stored turn as one run, across the parks that it had.

use super::{Activity, Ending, projector::Projector};
use crate::{
    history::{History, Turn},
    run::Outcome,
    thread::{State, Thread},
    time::Micros,
};

impl Projector {
    /// Gives `out` each activity of the turn, with its time. A turn that is still running is left open.
    pub fn replay(turn: &Turn<'_>, thread: &Thread, mut out: impl FnMut(Micros, Activity<'_>)) {
        let mut projector = Self::default();
        projector.start_run(&mut |activity| out(turn.started_at(), activity));
        for entry in turn.entries.iter().filter(|entry| entry.segment_start().is_none()) {
            projector.entry(entry, &mut |activity| out(entry.at, activity));
        }
        if turn.is_latest && thread.segment().is_some() {
            return;
        }
        // The head knows best what is pending, since an interrupt can also go with its deleted message.
        projector.interrupts = if turn.is_latest { thread.interrupts.clone() } else { Vec::new() };
        let end = turn.end().map(|(end, _)| end);
        let outcome = match (&thread.state, end) {
            (State::Settled(parked), _) if !projector.interrupts.is_empty() => parked,
            (_, Some(end)) => &end.outcome,
            (_, None) => &Outcome::Completed,
        };
        let ending =
            Ending::Settled { outcome, output: end.and_then(|end| end.output.as_ref()), history: &History::default() };
        projector.end_run(ending, &mut |activity| out(turn.last_at(), activity));
    }
}
