//! A thread's stored history as items.

use std::{collections::HashSet, sync::Arc};

use super::item::{Item, Source, Status, is_from_client, question_text};
use crate::wire::chat;
use everthread_core::{
    activity::{Activity, CallEnd, Ending, MessageSource, Projector, RunEnd},
    event::Event,
    history::{Entry, History},
    id::{CallId, SegmentId},
    message::{Message, Role},
    thread::ClientSide,
};
use everthread_engine::Catalog;

pub(super) struct Listed {
    pub(super) item: Item,
    /// The segment that it was input to. `None` for output.
    pub(super) input_of: Option<SegmentId>,
}

#[derive(Default)]
struct Listing {
    /// Each with whether it is input.
    items: Vec<(Item, bool)>,
    /// An interrupt or a call that is left open comes again with each park.
    ids: HashSet<String>,
    /// The calls of earlier turns that a client has sent as history.
    sent_calls: HashSet<CallId>,
}

/// Leaves out what belongs to a run that began before `entries`, whose items cannot be told without its start.
pub(super) fn whole_runs(entries: &[Arc<Entry>]) -> &[Arc<Entry>] {
    let mut after_last_end = None;
    for (at, entry) in entries.iter().enumerate() {
        let begins_run = entry.segment_start().is_some_and(|it| it.segment == it.segment.run().first_segment());
        match after_last_end {
            Some(start) if begins_run => return &entries[start..],
            _ if entry.segment_end().is_some() => after_last_end = Some(at + 1),
            _ => {}
        }
    }
    &[]
}

/// The items of the root's conversation, with the ids that they have in their responses.
pub(super) fn items(catalog: &Catalog, entries: &[Arc<Entry>]) -> Vec<Listed> {
    let (mut projector, mut listing, mut listed) = (Projector::default(), Listing::default(), Vec::new());
    let mut source = Source { run: "".into(), model: String::new(), agent: None };
    // What lies between two segments, such as a client's results, is input to the second.
    for stretch in entries.split_inclusive(|entry| entry.segment_end().is_some()) {
        let mut segment = None;
        for entry in stretch {
            if let Some(start) = entry.segment_start() {
                (source, segment) = (Source::new(catalog, start.segment.run(), &start.route), Some(&start.segment));
            }
            let end = entry.segment_end().map(|end| Event::Settled(end.clone(), History::default()));
            for event in [Event::Stored(entry.clone())].into_iter().chain(end) {
                projector.push(&event, &mut |activity| listing.take(activity, &source));
            }
        }
        let placed = |(item, is_input): (Item, bool)| Listed { item, input_of: segment.filter(|_| is_input).cloned() };
        listed.extend(listing.items.drain(..).map(placed));
    }
    listed
}

impl Listing {
    fn take(&mut self, activity: Activity<'_>, source: &Source) {
        match activity {
            Activity::MessageEnded(message) if message.lane.is_root() => {
                if let MessageSource::Stored(_, stored) = message.source {
                    self.take_message(stored, chat::is_answer(message));
                }
            }
            Activity::CallStarted(call) if self.sent_calls.contains(&call.call.id) => {
                let name = call.call.name.strip_prefix(ClientSide::PREFIX).unwrap_or(&call.call.name);
                self.add(source.function_call(call, name), true);
            }
            Activity::CallEnded { call, end: CallEnd::Answered { message, result, .. } } if call.lane.is_root() => {
                if let Some(name) = source.client_name(call) {
                    self.add(source.function_call(call, name), false);
                    self.add(Item::function_output(message, result), true);
                } else if self.sent_calls.contains(&call.call.id) {
                    self.add(Item::function_output(message, result), true);
                } else {
                    let mut item = source.own_call(call);
                    item.take_result(message, result);
                    self.add(item, false);
                }
            }
            Activity::InterruptAnswered { decision, .. } if decision.topic.subject().is_some() => {
                self.add(source.approval_response(decision), true);
            }
            Activity::RunEnded(end) => self.take_end(&end, source),
            _ => {}
        }
    }

    fn take_message(&mut self, message: &Message, is_answer: bool) {
        let is_input = is_from_client(message);
        if is_answer {
            self.say(Item::reasoning(&message.id), &message.reasoning(), Status::Completed, is_input);
            self.say(Item::answer(&message.id, None), &message.text(), Status::of(message), is_input);
        } else if !message.silent && matches!(message.role, Role::User | Role::System) {
            self.add(Item::input(message), is_input);
        }
        self.sent_calls.extend(message.calls().filter(|_| is_input).map(|call| call.id.clone()));
    }

    fn take_end(&mut self, end: &RunEnd<'_>, source: &Source) {
        if let Ending::Settled { output: Some(value), .. } = end.ending {
            self.say(Item::answer(&source.run, None), &chat::output_text(value), Status::Completed, false);
        }
        for (interrupt, call) in end.asks() {
            match question_text(interrupt, call) {
                Some(text) => self.say(Item::answer(&interrupt.id, None), &text, Status::Completed, false),
                None => self.add(source.approval_request(interrupt, call), false),
            }
        }
        source.awaited_calls(end).into_iter().for_each(|call| self.add(call, false));
    }

    fn say(&mut self, mut item: Item, text: &str, status: Status, is_input: bool) {
        if !text.is_empty() {
            item.write(text);
            self.add(Item { status, ..item }, is_input);
        }
    }

    fn add(&mut self, item: Item, is_input: bool) {
        if self.ids.insert(item.id.clone()) {
            self.items.push((item, is_input));
        }
    }
}
