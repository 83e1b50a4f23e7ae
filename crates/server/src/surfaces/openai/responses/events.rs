//! A response as a stream of events.

use everthread_core::activity::{Activity, Marks};
use serde::Serialize;

use super::object::{Head, ResponseObject, Status};
use crate::{
    http::{
        Fault,
        sse::{Encoder, Frames},
    },
    surfaces::openai::{
        ApiError,
        item::{self, Body, Content, Item},
        output::{Change, Listener, Output, Placed},
    },
};

/// What an event's `sequence_number` is.
pub(super) enum Numbering {
    /// The next of 0, 1, 2 and so on, which the SDK of any language can hold.
    Count(u64),
    /// Its position, from which a client can resume on any replica.
    Positions,
}

pub(super) struct Events {
    pub(super) head: Head,
    pub(super) output: Output,
    pub(super) numbering: Numbering,
}

#[derive(Serialize)]
struct Event<'a> {
    #[serde(rename = "type")]
    name: &'a str,
    sequence_number: u64,
    #[serde(flatten)]
    data: Data<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Data<'a> {
    Response {
        response: &'a ResponseObject<'a>,
    },
    Item {
        output_index: usize,
        item: &'a Item,
    },
    Within(Within<'a>),
    /// The protocol has the fields at the top, but the Python SDK raises only for `error`.
    Error {
        code: &'a str,
        message: &'a str,
        param: (),
        error: &'a ApiError,
    },
}

/// Something inside an item. Each kind of event has a few of the optional fields.
#[derive(Clone, Copy, Default, Serialize)]
struct Within<'a> {
    item_id: &'a str,
    output_index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_index: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary_index: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    part: Option<&'a Content>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delta: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    logprobs: Option<[(); 0]>,
}

struct Writer<'a> {
    head: &'a mut Head,
    numbering: &'a mut Numbering,
    frames: &'a mut Frames,
}

impl Encoder for Events {
    fn encode(&mut self, activity: Activity<'_>, frames: &mut Frames) {
        self.output.push(activity, &mut Writer { head: &mut self.head, numbering: &mut self.numbering, frames });
    }
}

impl Listener for Writer<'_> {
    fn hear(&mut self, change: Change<'_>, marks: &mut Marks<'_>) {
        if let Change::Started(Some(start)) = change {
            self.head.begin(start);
        }
        let send = &mut |name: &str, data: Data<'_>| {
            if let Some(sequence_number) = self.numbering.next(marks) {
                self.frames.event(name, &Event { name, sequence_number, data });
            }
        };
        match change {
            Change::Started(_) => {
                let response = &self.head.with(&[], None);
                send("response.created", Data::Response { response });
                let name = if response.status == Status::Queued { "response.queued" } else { "response.in_progress" };
                send(name, Data::Response { response });
            }
            Change::Added(item) => added(item, send),
            Change::Written(item, text) => written(item, text, send),
            Change::Done(item) => done(item, send),
            Change::Ended(items, end) => {
                let response = &self.head.with(items, Some(end));
                let name = match response.status {
                    Status::Completed => "response.completed",
                    Status::Failed => "response.failed",
                    _ => "response.incomplete",
                };
                send(name, Data::Response { response });
            }
            Change::Detached(why) => {
                let error = &ApiError::from(Fault::from(why));
                send("error", Data::Error { code: error.code, message: &error.message, param: (), error });
            }
        }
    }
}

impl Numbering {
    /// `None` if the client has the event.
    fn next(&mut self, marks: &mut Marks<'_>) -> Option<u64> {
        match self {
            Self::Count(next) => Some(std::mem::replace(next, *next + 1)),
            Self::Positions => marks.take().map(|position| position.0),
        }
    }
}

impl<'a> Within<'a> {
    fn of((output_index, item): Placed<'a>) -> Self {
        let content_index = matches!(item.body, Body::Message { .. }).then_some(0);
        let summary_index = matches!(item.body, Body::Reasoning { .. }).then_some(0);
        Self { item_id: &item.id, output_index, content_index, summary_index, ..Self::default() }
    }
}

fn added(placed @ (output_index, item): Placed<'_>, send: &mut impl FnMut(&str, Data<'_>)) {
    let within = Within::of(placed);
    // A client adds the deltas of a call's arguments to those that its item began with.
    if let Body::FunctionCall { call_id, name, arguments } = &item.body {
        let body = Body::FunctionCall { call_id: call_id.clone(), name: name.clone(), arguments: String::new() };
        let item = &Item { id: item.id.clone(), body, status: item::Status::InProgress };
        send("response.output_item.added", Data::Item { output_index, item });
        return send(
            "response.function_call_arguments.delta",
            Data::Within(Within { delta: Some(arguments), ..within }),
        );
    }
    send("response.output_item.added", Data::Item { output_index, item });
    let (name, part) = match item.body {
        Body::Message { .. } => ("response.content_part.added", Some(Content::NO_TEXT)),
        Body::Reasoning { .. } => ("response.reasoning_summary_part.added", Some(Content::NO_SUMMARY)),
        Body::McpCall { .. } => ("response.mcp_call.in_progress", None),
        _ => return,
    };
    send(name, Data::Within(Within { part: part.as_ref(), ..within }));
}

fn written(placed @ (_, item): Placed<'_>, text: &str, send: &mut impl FnMut(&str, Data<'_>)) {
    let within = Within { delta: Some(text), ..Within::of(placed) };
    match item.body {
        Body::Message { .. } => {
            send("response.output_text.delta", Data::Within(Within { logprobs: Some([]), ..within }))
        }
        _ => send("response.reasoning_summary_text.delta", Data::Within(within)),
    }
}

fn done(placed @ (output_index, item): Placed<'_>, send: &mut impl FnMut(&str, Data<'_>)) {
    let (within, text) = (Within::of(placed), Some(item.text()));
    let mut tell = |name, within| send(name, Data::Within(within));
    match &item.body {
        Body::Message { content, .. } => {
            tell("response.output_text.done", Within { text, logprobs: Some([]), ..within });
            tell("response.content_part.done", Within { part: content.first(), ..within });
        }
        Body::Reasoning { summary } => {
            tell("response.reasoning_summary_text.done", Within { text, ..within });
            tell("response.reasoning_summary_part.done", Within { part: summary.first(), ..within });
        }
        Body::FunctionCall { name, arguments, .. } => {
            let within = Within { name: Some(name), arguments: Some(arguments), ..within };
            tell("response.function_call_arguments.done", within);
        }
        Body::McpCall { output: Some(_), .. } => tell("response.mcp_call.completed", within),
        Body::McpCall { error: Some(_), .. } => tell("response.mcp_call.failed", within),
        _ => {}
    }
    send("response.output_item.done", Data::Item { output_index, item });
}
