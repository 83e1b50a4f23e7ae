//! The bars of a handler's turns.

use super::{Bar, BarKind, BarStatus};
use crate::{
    history::{Entry, History, Record, Turn},
    time::Micros,
};

const NAME: &str = "handler";

/// One for each time that a handler got a message of `turn`. That may be after later messages have joined the history.
pub(super) fn bars_of<'a>(turn: &Turn<'a>, history: &'a History, is_present: bool) -> Vec<Bar<'a>> {
    let own = turn.entries[0].seq..=turn.entries[turn.entries.len() - 1].seq;
    let (mut bars, mut open) = (Vec::new(), None::<Bar<'_>>);
    for entry in history.after(*own.start()) {
        if let Some((at, status)) = end_in(entry)
            && let Some(mut bar) = open.take()
        {
            bar.close(at, status);
            bars.push(bar);
        }
        match &entry.record {
            Record::Handled(seq) if own.contains(seq) => {
                open = Some(Bar::new(BarKind::Step, Some(NAME.into()), &entry.lane, entry.at));
            }
            Record::SegmentEnded(_) if entry.seq >= *own.end() => break,
            _ => {}
        }
    }
    bars.extend(open.filter(|_| is_present));
    bars
}

/// When and how a handler's turn ended, if this entry shows that it has.
fn end_in(entry: &Entry) -> Option<(Micros, BarStatus)> {
    match &entry.record {
        Record::Handled(_) => Some((entry.at, BarStatus::Completed)),
        Record::HandlerFailed => Some((entry.at, BarStatus::Failed)),
        Record::SegmentEnded(end) => Some((entry.at, BarStatus::at_end(&end.outcome))),
        Record::Message(message) if entry.lane.is_root() => {
            Some((message.reply.as_ref()?.started_at, BarStatus::Completed))
        }
        _ => None,
    }
}
