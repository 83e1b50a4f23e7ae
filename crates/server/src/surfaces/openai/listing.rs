//! A thread's stored history as items, and the pages in which those are listed.

use std::collections::HashSet;

use everthread_core::{
    activity::{Activity, CallEnd, Ending, MessageSource, Projector, RunEnd},
    event::Event,
    history::History,
    id::{CallId, SegmentId},
    message::{Message, Role},
    thread::ClientSide,
};
use everthread_engine::Catalog;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    ApiError, Result,
    item::{Item, Source, Status, is_from_client, question_text},
};
use crate::{http::Query, wire::chat};

const DEFAULT_LIMIT: usize = 20;

pub(super) struct Listed {
    pub(super) item: Item,
    /// The segment that it was input to. `None` for output.
    pub(super) input_of: Option<SegmentId>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = OpenAiItems)]
pub(super) struct Page {
    object: &'static str,
    #[schema(value_type = Vec<Object>)]
    data: Vec<Item>,
    first_id: Option<String>,
    last_id: Option<String>,
    has_more: bool,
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

/// The items of the root's conversation, with the ids that they have in their responses.
pub(super) fn items(catalog: &Catalog, history: &History) -> Vec<Listed> {
    let (mut projector, mut listing, mut listed) = (Projector::default(), Listing::default(), Vec::new());
    let mut source = Source { run: "".into(), model: String::new(), agent: None };
    // What lies between two segments, such as a client's results, is input to the second.
    for stretch in history.entries().split_inclusive(|entry| entry.segment_end().is_some()) {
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
        source.awaited_calls(end).for_each(|call| self.add(call, false));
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

impl Page {
    /// The part of `items` that `order`, `after` and `limit` select. The newest come first by default.
    pub(super) fn of(items: impl Iterator<Item = Listed>, query: &Query) -> Result<Self> {
        let mut data = Vec::from_iter(items.map(|listed| listed.item));
        if query.choice("order", &[("asc", false), ("desc", true)])?.unwrap_or(true) {
            data.reverse();
        }
        if let Some(after) = query.get("after") {
            let seen = data.iter().position(|item| item.id == after);
            data.drain(..=seen.ok_or_else(|| ApiError::invalid("after", "must be the id of an item in this list"))?);
        }
        let limit = query.limit(DEFAULT_LIMIT)?;
        if limit == 0 {
            return Err(ApiError::invalid("limit", "must be 1 or more"));
        }
        let has_more = data.len() > limit;
        data.truncate(limit);
        let [first_id, last_id] = [data.first(), data.last()].map(|item| item.map(|item| item.id.clone()));
        Ok(Self { object: "list", data, first_id, last_id, has_more })
    }
}
