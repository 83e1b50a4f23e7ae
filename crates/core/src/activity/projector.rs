//! Turns one viewer's events into activities.

use std::sync::Arc;

use super::{Activity, Ending, MessageRef, MessageSource, ModelUsage, RunEnd, calls::Calls, parts::Parts};
use crate::{
    event::{Detached, Event},
    history::{Entry, History, Record, SegmentEnd},
    id::Seq,
    interrupt::Interrupt,
    message::{CallResult, Lane, Message, ReplyDelta, Writing},
    run::Outcome,
};

/// Follows one thread, for a single run or from run to run.
#[derive(Default)]
pub struct Projector {
    is_in_run: bool,
    last: Seq,
    /// The replies that are being written.
    replies: Vec<(Arc<Writing>, Parts)>,
    calls: Calls,
    /// Those that the run has raised since it last started.
    pub(super) interrupts: Vec<Arc<Interrupt>>,
    usage: Vec<ModelUsage>,
    /// All of the thread's, up to the latest event. Only while it is asked to keep that.
    history: Option<History>,
}

impl Projector {
    /// A projector for the events that follow `before`, which need go no further back than its latest run.
    pub fn after(before: &History) -> Self {
        Self { calls: Calls::of(before), ..Self::default() }
    }

    /// Starts the run with the calls that it has open, unless it is started. A segment's first entry does this too.
    pub fn start_run(&mut self, out: &mut dyn FnMut(Activity<'_>)) {
        self.start(None, out);
    }

    pub fn is_in_run(&self) -> bool {
        self.is_in_run
    }

    /// Makes it give checkpoints, and all of the history at a run's end. `history` ends where the next event begins.
    /// With `None`, it stops doing so.
    pub fn keep_history(&mut self, history: Option<History>) {
        self.history = history;
    }

    pub fn keeps_history(&self) -> bool {
        self.history.is_some()
    }

    fn start(&mut self, entry: Option<&Entry>, out: &mut dyn FnMut(Activity<'_>)) {
        if !std::mem::replace(&mut self.is_in_run, true) {
            out(Activity::RunStarted(entry));
            self.calls.reopen(out);
        }
    }

    pub fn push(&mut self, event: &Event, out: &mut dyn FnMut(Activity<'_>)) {
        self.history.iter_mut().for_each(|history| event.apply_to(history));
        match event {
            Event::Delta(delta) => self.delta(delta, out),
            Event::Stored(entry) if entry.is_queued() => out(Activity::MessageQueued(entry)),
            Event::Stored(entry) => {
                self.entry(entry, out);
                let history = self.history.as_ref().filter(|_| entry.lane.is_root() && entry.message().is_some());
                history.into_iter().for_each(|history| out(Activity::Checkpoint(history)));
            }
            Event::Updated(entry) => out(Activity::MessageUpdated(entry)),
            Event::Deleted(messages) => messages.iter().for_each(|message| out(Activity::MessageDeleted(message))),
            Event::StateChanged(change) => out(Activity::StateChanged(change)),
            Event::Emitted(emitted) => out(Activity::Custom(emitted)),
            Event::Part(part) => out(Activity::GraphPart(part)),
            Event::Withdrawn(_) => {}
            Event::Status(status) => {
                // A reply that outlives a change of status was lost with its server, and is written anew.
                self.drop_replies(|_| true, out);
                out(Activity::StatusChanged(status));
            }
            Event::Settled(SegmentEnd { outcome, output, .. }, history) => {
                let history = &self.history.clone().unwrap_or_else(|| history.clone());
                self.end_run(Ending::Settled { outcome, output: output.as_ref(), history }, out);
            }
        }
    }

    /// Ends all that is open, for a viewer who will hear no more.
    pub fn detach(&mut self, why: Detached, out: &mut dyn FnMut(Activity<'_>)) {
        if self.is_in_run {
            self.end_run(Ending::Detached(why), out);
        }
        self.drop_replies(|_| true, out);
        self.calls.clear(out);
    }

    /// Ends the run with all that it has open. A segment's end does this too.
    pub fn end_run(&mut self, ending: Ending<'_>, out: &mut dyn FnMut(Activity<'_>)) {
        self.start_run(out);
        self.drop_replies(|_| true, out);
        let (raised, usage) = (std::mem::take(&mut self.interrupts), std::mem::take(&mut self.usage));
        let has_parked = matches!(ending, Ending::Settled { outcome: Outcome::Parked(_), .. });
        let interrupts = if has_parked { &raised[..] } else { &[] };
        self.calls.close(interrupts, out);
        self.is_in_run = false;
        out(Activity::RunEnded(RunEnd {
            ending,
            last: self.last,
            interrupts,
            unanswered: self.calls.unanswered(),
            usage: &usage,
        }));
    }

    fn delta(&mut self, ReplyDelta { writing, offset, delta }: &ReplyDelta, out: &mut dyn FnMut(Activity<'_>)) {
        let message = MessageRef::from(&**writing);
        let index = match self.replies.iter().position(|(open, _)| open.id == writing.id) {
            Some(index) => index,
            None if self.calls.show(&writing.lane) => {
                self.start_run(out);
                out(Activity::MessageStarted(message));
                self.replies.push((writing.clone(), Parts::default()));
                self.replies.len() - 1
            }
            None => return,
        };
        self.replies[index].1.write(message, &delta.channel, *offset, &delta.text, out);
    }

    pub(super) fn entry(&mut self, entry: &Entry, out: &mut dyn FnMut(Activity<'_>)) {
        self.last = entry.seq;
        self.count_usage(entry);
        match &entry.record {
            Record::SegmentStarted(start) => {
                if !start.resumes {
                    self.calls.clear(out);
                }
                self.interrupts.clear();
                self.start(Some(entry), out);
            }
            Record::Message(message) => match &message.result {
                Some(result) => self.result(entry, message, result, out),
                None if self.calls.show(&entry.lane) => self.message(entry, message, out),
                None => {}
            },
            Record::CallStarted(start) => self.calls.run(start, entry.at, out),
            Record::InterruptRaised(interrupt) => {
                self.interrupts.push(interrupt.clone());
                self.calls.reopen(out);
                out(Activity::InterruptRaised { interrupt, at: entry.at });
            }
            Record::Screened(screening) => self.calls.edit(&screening.call, screening.args.as_ref()),
            Record::Decided(decision) => {
                self.calls.edit(&decision.call, decision.answer.args.as_ref());
                out(Activity::InterruptAnswered { decision, at: entry.at });
            }
            // A segment's end comes once more as an event of its own, after all else of its commit.
            Record::SegmentEnded(_) => {}
            Record::Handled(_)
            | Record::HandlerFailed
            | Record::Journaled(_)
            | Record::Compacted(_)
            | Record::Spent(_)
            | Record::AttemptFailed(_)
            | Record::ChildEnded(_)
            | Record::Rewound(_)
            | Record::Graph(_)
            | Record::Deleted(_) => {}
        }
    }

    fn message(&mut self, entry: &Entry, stored: &Message, out: &mut dyn FnMut(Activity<'_>)) {
        if !entry.lane.is_root() {
            self.calls.reopen(out);
        }
        let message = MessageRef {
            id: &stored.id,
            role: stored.role,
            lane: &entry.lane,
            source: MessageSource::Stored(entry, stored),
        };
        let mut parts = match self.replies.iter().position(|(open, _)| open.id == stored.id) {
            Some(index) => self.replies.remove(index).1,
            None => {
                out(Activity::MessageStarted(message));
                Parts::default()
            }
        };
        parts.complete(message, stored, out);
        parts.close(message, out);
        out(Activity::MessageEnded(message));
        stored.calls().for_each(|call| self.calls.start(call, message, out));
    }

    fn result(&mut self, entry: &Entry, message: &Message, result: &CallResult, out: &mut dyn FnMut(Activity<'_>)) {
        if !self.replies.is_empty() {
            let ending = self.calls.below(&result.call);
            self.drop_replies(|lane| lane.task().is_some_and(|task| ending.contains(&task.call)), out);
        }
        self.calls.answer(entry, message, result, out);
    }

    /// Ends the unfinished replies in the lanes that `is_over` picks.
    fn drop_replies(&mut self, is_over: impl Fn(&Lane) -> bool, out: &mut dyn FnMut(Activity<'_>)) {
        for (writing, parts) in self.replies.extract_if(.., |(writing, _)| is_over(&writing.lane)) {
            let message = MessageRef::from(&*writing);
            parts.close(message, out);
            out(Activity::MessageEnded(message));
        }
    }

    fn count_usage(&mut self, entry: &Entry) {
        let Some(usage) = entry.usage() else { return };
        let model = entry.model();
        match self.usage.iter_mut().find(|sum| sum.model == model) {
            Some(sum) => sum.usage += usage,
            None => self.usage.push(ModelUsage { model, usage }),
        }
    }
}
