//! All that happens in a trial, and how one turn is read from that.

use std::sync::Arc;

use everthread_app::Builtin;
use everthread_core::{
    history::{Entry, Record},
    id::{CallId, ThreadId},
    interrupt::Decider,
    json::Object,
    message::{Call, CallStatus, Message, Role},
};
use everthread_views::role_name;
use serde_json::json;

use crate::{
    outcome::Line,
    seen::{Asked, Called, Ending, Said, Seen, answer_of, as_text, value_of},
};

pub(crate) enum Happening {
    Stored(ThreadId, Arc<Entry>),
    /// A model has made a call. A graph stores only some of these.
    Called(Call),
    /// A tool or its mock has got these arguments. An effect or a graph's node gets there with no call.
    Ran(String, Object),
}

/// Reads the end of a log, from where a turn begins.
pub(crate) struct TurnReader<'a> {
    log: &'a [Happening],
    root: &'a ThreadId,
    /// If not, the turn goes on with the run before.
    has_input: bool,
    calls: Vec<Tracked<'a>>,
    asks: Vec<Asked>,
    messages: Vec<Said>,
    pub(crate) transcript: Vec<Line>,
}

struct Tracked<'a> {
    id: Option<&'a CallId>,
    /// `None` until it is stored.
    thread: Option<&'a ThreadId>,
    called: Called,
}

impl<'a> TurnReader<'a> {
    pub(crate) fn read(log: &'a [Happening], turn_start: usize, root: &'a ThreadId, has_input: bool) -> Self {
        let (calls, asks, messages, transcript) = Default::default();
        let mut reader = Self { log, root, has_input, calls, asks, messages, transcript };
        for happening in &log[turn_start..] {
            match happening {
                Happening::Stored(thread, entry) => reader.take_entry(thread, entry),
                Happening::Called(call) => reader.track(None, call),
                Happening::Ran(tool, args) => reader.take_run(tool, args),
            }
        }
        reader
    }

    pub(crate) fn into_seen(self, ending: Ending, chats: bool) -> Seen {
        let Self { calls, asks, messages, .. } = self;
        let reply = messages.iter().rfind(|said| said.role == role_name(Role::Assistant)).map(|said| said.text.clone());
        let text = if chats || ending.output.is_null() { reply.unwrap_or_default() } else { as_text(&ending.output) };
        let calls = calls.into_iter().map(|tracked| tracked.called).filter(|called| called.name != Call::ASK);
        Seen { ending, text, calls: calls.collect(), asks, messages }
    }

    fn take_entry(&mut self, thread: &'a ThreadId, entry: &'a Entry) {
        let mut lines = Vec::new();
        match &entry.record {
            Record::SegmentStarted(start) if start.route.is_code() => {
                lines.extend(start.input.iter().map(|input| ("input", input.to_string())));
            }
            Record::Message(message) => {
                self.take_message(thread, entry, message);
                lines = lines_of(message);
            }
            // It was made in an earlier turn, and has been approved in this one.
            Record::CallStarted(start) if !self.has_input && self.tracked(Some(thread), &start.call).is_none() => {
                self.stored_call(thread, &start.call).into_iter().for_each(|call| self.track(Some(thread), call));
            }
            Record::InterruptRaised(interrupt) => {
                let asked = Asked::new(interrupt, self.stored_call(thread, &interrupt.call));
                lines.push(("asks", asked.clone().into()));
                self.asks.push(asked);
            }
            Record::Decided(decision) if matches!(decision.by, Decider::User(_)) => {
                lines.push(("answer", as_text(&answer_of(decision))));
            }
            Record::SegmentEnded(end) => {
                lines.extend(end.output.iter().map(|output| ("output", output.to_string())));
                lines.extend(end.outcome.error().map(|error| ("error", error)));
            }
            _ => {}
        }
        let child = || self.entries_of(thread).find_map(Entry::segment_start).map(|start| start.route.agent_id());
        let within =
            entry.lane.task().map(|task| task.subagent.as_str()).or_else(|| (thread != self.root).then(child)?);
        self.transcript.extend(lines.into_iter().map(|(kind, text)| Line {
            within: within.map(Into::into),
            kind,
            text,
        }));
    }

    fn take_message(&mut self, thread: &'a ThreadId, entry: &Entry, message: &'a Message) {
        if thread == self.root && entry.visible_message().is_some() && !message.text().is_empty() {
            self.messages.push(Said { role: role_name(message.role), text: message.text().into() });
        }
        for call in message.calls() {
            match self.tracked(None, &call.id) {
                Some(tracked) => tracked.thread = Some(thread),
                None => self.track(Some(thread), call),
            }
        }
        if let Some(result) = &message.result
            && let Some(Tracked { called, .. }) = self.tracked(Some(thread), &result.call)
        {
            (called.status, called.result) = (Some(result.status), Some(value_of(message)));
        }
    }

    fn take_run(&mut self, tool: &str, args: &Object) {
        let may_be_it =
            |it: &&mut Called| it.name == tool && it.ran_with.is_none() && it.status.is_none_or(CallStatus::is_success);
        let calls = self.calls.iter_mut().map(|tracked| &mut tracked.called);
        let is_news = match calls.filter(may_be_it).min_by_key(|called| called.args != *args) {
            Some(called) => *called.ran_with.insert(args.clone()) != called.args,
            // It has only passed on the answer to an earlier turn's question.
            None if [Call::ASK, Builtin::AskUser.name()].contains(&tool) => false,
            None => {
                let called = Called { ran_with: Some(args.clone()), ..Called::new(tool, args.clone()) };
                self.calls.push(Tracked { id: None, thread: None, called });
                true
            }
        };
        self.transcript.extend(is_news.then(|| Line {
            within: None,
            kind: "runs",
            text: format!("{tool} {}", json!(args)),
        }));
    }

    fn track(&mut self, thread: Option<&'a ThreadId>, call: &'a Call) {
        self.calls.push(Tracked { id: Some(&call.id), thread, called: Called::of(call) });
    }

    fn tracked(&mut self, thread: Option<&ThreadId>, id: &CallId) -> Option<&mut Tracked<'a>> {
        self.calls.iter_mut().rfind(|tracked| tracked.id == Some(id) && tracked.thread == thread)
    }

    fn stored_call(&self, thread: &'a ThreadId, id: &CallId) -> Option<&'a Call> {
        self.entries_of(thread).filter_map(Entry::message).flat_map(|it| it.calls()).find(|call| call.id == *id)
    }

    fn entries_of(&self, thread: &'a ThreadId) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.log.iter().filter_map(move |happening| match happening {
            Happening::Stored(on, entry) if on == thread => Some(&**entry),
            _ => None,
        })
    }
}

/// A workflow's question is a call too, and is shown by its interrupt alone.
fn lines_of(message: &Message) -> Vec<(&'static str, String)> {
    let said = match &message.result {
        Some(result) if result.tool == Call::ASK => None,
        Some(result) => Some(("result", format!("{} {}", result.tool, message.text()))),
        None if message.is_fragment() || message.text().is_empty() => None,
        None => Some((role_name(message.role), message.text().into())),
    };
    let inline = message.media().map(|file| file.name.as_ref().unwrap_or(&file.mime_type));
    let files = message.attachments.iter().map(|file| &file.name).chain(inline).map(|name| ("file", name.clone()));
    let calls = message.calls().filter(|call| call.name != Call::ASK);
    said.into_iter()
        .chain(files)
        .chain(calls.map(|call| ("call", format!("{} {}", call.name, call.arguments))))
        .collect()
}
