//! Makes one assistant's message of a segment's items.

use everthread_core::{
    activity::Marks,
    id::ThreadId,
    message::{Finish, Usage},
};

use super::wire::{FinishReason, Function, Said, ToolCall};
use crate::{
    http::Fault,
    surfaces::openai::{
        ApiError, Result,
        item::{Body, Item},
        output::{Change, End, Listener},
    },
};

const BREAK: &str = "\n\n";

pub(super) enum Piece<'a> {
    Said(Said<'a>),
    Ended(Result<(FinishReason, Usage)>),
}

pub(super) struct Reply {
    thread: ThreadId,
    /// The client will parse the content, so words that are not the answer go into `refusal`.
    wants_json: bool,
    has_words: bool,
    has_reasoning: bool,
    calls: usize,
}

struct Telling<'a, F> {
    reply: &'a mut Reply,
    out: F,
}

impl Reply {
    pub(super) fn new(thread: ThreadId, wants_json: bool) -> Self {
        Self { thread, wants_json, has_words: false, has_reasoning: false, calls: 0 }
    }

    /// A listener that gives `out` the pieces of the message.
    pub(super) fn telling(&mut self, out: impl FnMut(Piece<'_>)) -> impl Listener {
        Telling { reply: self, out }
    }

    fn finish(&self, end: &End) -> Result<(FinishReason, Usage)> {
        ApiError::unless_answered(&end.outcome)?;
        let reason = match end.finish {
            _ if self.calls > 0 => FinishReason::ToolCalls,
            Finish::Length => FinishReason::Length,
            Finish::Filtered => FinishReason::ContentFilter,
            _ => FinishReason::Stop,
        };
        Ok((reason, end.usage))
    }
}

impl<F: FnMut(Piece<'_>)> Listener for Telling<'_, F> {
    fn hear(&mut self, change: Change<'_>, _: &mut Marks<'_>) {
        match change {
            Change::Started(_) => {
                self.say(Said { role: Some("assistant"), content: Some("".into()), ..Said::default() })
            }
            Change::Added((_, item)) => self.set_apart(item),
            Change::Written((_, item), text) => self.write(item, text),
            Change::Done((_, item)) => self.request(item),
            Change::Ended(_, end) => {
                if end.needs_decision {
                    self.aside(&format!("This is waiting for an answer on the thread {}.", self.reply.thread));
                }
                (self.out)(Piece::Ended(self.reply.finish(end)));
            }
            Change::Detached(why) => (self.out)(Piece::Ended(Err(ApiError::from(Fault::from(why)).after_start()))),
        }
    }
}

impl<F: FnMut(Piece<'_>)> Telling<'_, F> {
    /// Begins a paragraph for a text that is not the first of its kind.
    fn set_apart(&mut self, item: &Item) {
        let has_earlier = match item.body {
            Body::Message { .. } => &mut self.reply.has_words,
            Body::Reasoning { .. } => &mut self.reply.has_reasoning,
            _ => return,
        };
        if std::mem::replace(has_earlier, true) {
            self.write(item, BREAK);
        }
    }

    fn write(&mut self, item: &Item, text: &str) {
        match &item.body {
            Body::Message { phase, .. } => self.words(text, phase.is_some()),
            _ => self.say(Said { reasoning_content: Some(text.into()), ..Said::default() }),
        }
    }

    /// Tells what the item asks for. The agent's own calls are left out, since a client would try to run them.
    fn request(&mut self, item: &Item) {
        match &item.body {
            Body::McpApprovalRequest { description, .. } => self.aside(description),
            Body::FunctionCall { name, arguments, .. } => {
                let function = Function { name: name.clone(), arguments: arguments.clone() };
                let call = ToolCall { index: self.reply.calls, id: item.id.clone(), function };
                self.reply.calls += 1;
                self.say(Said { tool_calls: vec![call], ..Said::default() });
            }
            _ => {}
        }
    }

    /// A paragraph in the server's own words.
    fn aside(&mut self, text: &str) {
        let before = if std::mem::replace(&mut self.reply.has_words, true) { BREAK } else { "" };
        self.words(&format!("{before}{text}"), true);
    }

    fn words(&mut self, text: &str, is_aside: bool) {
        self.say(match is_aside && self.reply.wants_json {
            true => Said { refusal: Some(text.into()), ..Said::default() },
            false => Said { content: Some(text.into()), ..Said::default() },
        });
    }

    fn say(&mut self, said: Said<'_>) {
        (self.out)(Piece::Said(said));
    }
}
