//! Turns one segment's activities into a list of items, and tells of each change to that list.
//!
//! Streamed, blocking and retrieved answers are all made of it, so they cannot disagree.

use everthread_core::{
    activity::{Activity, CallEnd, Ending, Marks, MessageRef, MessageSource, Positions, ProjectedCall, RunEnd},
    event::Detached,
    history::Entry,
    interrupt::Question,
    message::{Channel, Finish, Message, Usage},
    run::Outcome,
    time::Micros,
};
use serde_json::Value;

use super::item::{Item, Phase, Source, Status, is_from_client, question_text};
use crate::wire::chat;

#[derive(Clone, Copy)]
pub(super) enum Change<'a> {
    /// It has no entry if the run is queued.
    Started(Option<&'a Entry>),
    Added(Placed<'a>),
    Written(Placed<'a>, &'a str),
    Done(Placed<'a>),
    Ended(&'a [Item], &'a End),
    Detached(Detached),
}

/// An item with its index in the list.
pub(super) type Placed<'a> = (usize, &'a Item);

/// Hears of each change, and takes the positions for its frames.
pub(super) trait Listener {
    fn hear(&mut self, change: Change<'_>, marks: &mut Marks<'_>);
}

/// How a segment has ended.
#[derive(Clone)]
pub(super) struct End {
    pub(super) outcome: Outcome,
    /// How its last reply did.
    pub(super) finish: Finish,
    pub(super) usage: Usage,
    /// `None` if its run never started.
    pub(super) at: Option<Micros>,
    /// Whether it waits for an answer that the next message cannot give, as it can to a model's question.
    pub(super) needs_decision: bool,
}

pub(super) struct Output {
    positions: Positions,
    list: List,
}

struct List {
    source: Source,
    /// Under a schema, a reply may be sent back for repair. Only the run's final value is then shown.
    has_schema: bool,
    items: Vec<Item>,
    /// The indexes of the items to which deltas go.
    reasoning: Option<usize>,
    answer: Option<usize>,
    finish: Finish,
}

impl Output {
    /// `has_schema` is whether the run was given one. The agent's own counts anyway.
    pub(super) fn new(source: Source, has_schema: bool, positions: Positions) -> Self {
        let has_schema = has_schema || source.agent.as_ref().is_some_and(|agent| agent.definition.output.is_some());
        let list =
            List { source, has_schema, items: Vec::new(), reasoning: None, answer: None, finish: Finish::Complete };
        Self { positions, list }
    }

    pub(super) fn items(&self) -> &[Item] {
        &self.list.items
    }

    pub(super) fn push(&mut self, activity: Activity<'_>, listener: &mut impl Listener) {
        self.positions.place(activity, &mut |activity, marks| {
            self.list.take(activity, &mut |change| listener.hear(change, marks));
        });
    }
}

impl List {
    fn take(&mut self, activity: Activity<'_>, out: &mut impl FnMut(Change<'_>)) {
        match activity {
            Activity::RunStarted(entry) => {
                self.has_schema |= entry.and_then(Entry::segment_start).is_some_and(|it| it.output_schema.is_some());
                out(Change::Started(entry));
            }
            Activity::PartStarted { message, channel, .. } if is_output(message) => {
                self.start_part(message, channel, out);
            }
            Activity::PartDelta { channel, text, .. } => {
                if let Some(index) = if *channel == Channel::Reasoning { self.reasoning } else { self.answer } {
                    self.write(index, text, out);
                }
            }
            // A reply that is not stored was cut off. Its item stays open, for a client that resumes the stream.
            Activity::MessageEnded(message @ MessageRef { source: MessageSource::Stored(_, stored), .. })
                if is_output(message) =>
            {
                self.end_message(stored, out);
            }
            Activity::CallRunning { call, .. } if self.is_own(call) => _ = self.show_call(call, out),
            Activity::CallEnded { call, end: CallEnd::Answered { message, result, .. } }
                if self.is_own(call) && !is_from_client(message) =>
            {
                let index = self.show_call(call, out);
                self.items[index].take_result(message, result);
                out(Change::Done((index, &self.items[index])));
            }
            Activity::RunEnded(end) => self.end(&end, out),
            _ => {}
        }
    }

    fn start_part(&mut self, message: MessageRef<'_>, channel: &Channel, out: &mut impl FnMut(Change<'_>)) {
        if *channel == Channel::Reasoning {
            self.reasoning = Some(self.add(Item::reasoning(message.id), out));
            return;
        }
        self.end_reasoning(out);
        if !self.has_schema {
            self.answer = Some(self.add(Item::answer(message.id, None), out));
        }
    }

    /// Reasoning is closed by what follows it, and not by the end of its part, which a detached stream reports too.
    fn end_reasoning(&mut self, out: &mut impl FnMut(Change<'_>)) {
        if let Some(index) = self.reasoning.take() {
            self.close(index, Status::Completed, out);
        }
    }

    fn end_message(&mut self, stored: &Message, out: &mut impl FnMut(Change<'_>)) {
        self.end_reasoning(out);
        self.finish = stored.reply.as_ref().map_or(Finish::Complete, |reply| reply.finish);
        if let Some(index) = self.answer.take() {
            self.close(index, Status::of(stored), out);
        }
    }

    fn is_own(&self, call: &ProjectedCall) -> bool {
        call.lane.is_root() && self.source.client_name(call).is_none()
    }

    /// The index of the call's item. A call is shown once it runs or has a result, and so not while it awaits consent.
    fn show_call(&mut self, call: &ProjectedCall, out: &mut impl FnMut(Change<'_>)) -> usize {
        let item = self.source.own_call(call);
        self.items.iter().rposition(|shown| shown.id == item.id).unwrap_or_else(|| self.add(item, out))
    }

    fn end(&mut self, end: &RunEnd<'_>, out: &mut impl FnMut(Change<'_>)) {
        let (outcome, returned, history) = match end.ending {
            Ending::Settled { outcome, output, history } => (outcome, output, history),
            Ending::Detached(why) => return out(Change::Detached(why)),
        };
        for index in 0..self.items.len() {
            if self.items[index].status == Status::InProgress {
                self.close(index, Status::Incomplete, out);
            }
        }
        if outcome.error().is_none() && *outcome != Outcome::Cancelled && end.unanswered.is_empty() {
            self.show_value(end, returned, out);
        }
        self.show_requests(end, out);

        let is_models = |question: &Question| question.takes_message;
        let needs_decision = end.interrupts.iter().any(|it| !it.topic.question().is_some_and(is_models));
        let (outcome, at) = (outcome.clone(), history.entries().last().map(|last| last.at));
        let end = End { outcome, finish: self.finish, usage: chat::usage(end), at, needs_decision };
        out(Change::Ended(&self.items, &end));
    }

    /// Shows what a workflow has returned, or the answer that was held back under a schema.
    fn show_value(&mut self, end: &RunEnd<'_>, returned: Option<&Value>, out: &mut impl FnMut(Change<'_>)) {
        if let Some(value) = returned {
            let text = if self.has_schema { value.to_string().into() } else { chat::output_text(value) };
            self.say(Item::answer(&self.source.run, None), &text, out);
        } else if let Some(answer) = chat::last_answer(end).filter(|it| self.has_schema && !is_from_client(it)) {
            // A model may have wrapped its value, and its last word before a hand-over is not checked at all.
            match &answer.output {
                Some(value) => self.say(Item::answer(&answer.id, None), &value.to_string(), out),
                None => self.say(Item::answer(&answer.id, Some(Phase::Commentary)), &answer.text(), out),
            }
        }
    }

    /// Shows what the run now waits for.
    fn show_requests(&mut self, end: &RunEnd<'_>, out: &mut impl FnMut(Change<'_>)) {
        for (interrupt, call) in end.asks() {
            match question_text(interrupt, call) {
                Some(text) => {
                    self.say(Item::answer(&interrupt.id, self.has_schema.then_some(Phase::Commentary)), &text, out)
                }
                None => self.show(self.source.approval_request(interrupt, call), out),
            }
        }
        for call in self.source.awaited_calls(end) {
            self.show(call, out);
        }
    }

    fn say(&mut self, item: Item, text: &str, out: &mut impl FnMut(Change<'_>)) {
        if !text.is_empty() {
            let index = self.add(item, out);
            self.write(index, text, out);
            self.close(index, Status::Completed, out);
        }
    }

    fn show(&mut self, item: Item, out: &mut impl FnMut(Change<'_>)) {
        let index = self.add(item, out);
        self.close(index, Status::Completed, out);
    }

    fn add(&mut self, item: Item, out: &mut impl FnMut(Change<'_>)) -> usize {
        let index = self.items.len();
        out(Change::Added((index, &item)));
        self.items.push(item);
        index
    }

    fn write(&mut self, index: usize, text: &str, out: &mut impl FnMut(Change<'_>)) {
        self.items[index].write(text);
        out(Change::Written((index, &self.items[index]), text));
    }

    fn close(&mut self, index: usize, status: Status, out: &mut impl FnMut(Change<'_>)) {
        self.items[index].status = status;
        out(Change::Done((index, &self.items[index])));
    }
}

/// A playback also holds the request's own messages, among which are the assistant's of earlier turns.
fn is_output(message: MessageRef<'_>) -> bool {
    chat::is_answer(message) && !matches!(message.source, MessageSource::Stored(_, stored) if is_from_client(stored))
}
