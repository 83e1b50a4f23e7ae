//! The bars of a graph's nodes.

use super::{Bar, BarKind, BarStatus};
use crate::{
    graph::Superstep,
    history::{Record, Turn},
    message::Lane,
    time::Micros,
};

/// When a segment began, and when and how it ended.
type Stretch = (Micros, Option<(Micros, BarStatus)>);

/// A superstep that a park or a failure has cut gets a bar in each segment, so the wait between is none of its time.
pub(super) fn bars_of<'a>(turn: &Turn<'_>, supersteps: &'a [Superstep], is_present: bool) -> Vec<Bar<'a>> {
    let (stretches, mut bars) = (stretches(turn), Vec::new());
    let is_in_turn =
        |step: &&Superstep| step.started_at >= turn.started_at() && (is_present || step.started_at <= turn.last_at());
    for step in supersteps.iter().filter(is_in_turn) {
        for (began, ended) in &stretches {
            let finished = step.ended_at.map(|at| (at, BarStatus::Completed));
            let end = finished.into_iter().chain(*ended).min_by_key(|(at, _)| *at);
            let start = step.started_at.max(*began);
            let mut bar = Bar::new(BarKind::Step, Some(step.nodes.join(", ").into()), const { &Lane::ROOT }, start);
            match end {
                Some((at, _)) if at < start => continue,
                Some((at, status)) => _ = bar.close(at, status),
                None => {}
            }
            bars.push(bar);
        }
    }
    bars
}

fn stretches(turn: &Turn<'_>) -> Vec<Stretch> {
    // A turn that opens with a message has its segment's start before it.
    let mut stretches = vec![(turn.started_at(), None)];
    for entry in turn.own_entries() {
        match (&entry.record, stretches.last_mut()) {
            (Record::SegmentStarted(_), Some((began, None))) => *began = entry.at,
            (Record::SegmentStarted(_), _) => stretches.push((entry.at, None)),
            (Record::SegmentEnded(end), Some((_, ended))) => *ended = Some((entry.at, BarStatus::at_end(&end.outcome))),
            _ => {}
        }
    }
    stretches
}
