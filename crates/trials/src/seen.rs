//! What has happened in one turn, as expectations, checks and reports see it.

use std::{collections::HashMap, sync::Arc};

use everthread_app::McpServer;
use everthread_core::{
    history::{Entry, Record},
    id::{CallId, ThreadId},
    interrupt::{Choice, Decider, Decision, Interrupt},
    json::Object,
    message::{Call, CallStatus, Message, Role},
};
use everthread_views::role_name;
use serde::Serialize;
use serde_json::Value;

use crate::outcome::Line;

/// A check gets this as its argument.
#[derive(Serialize)]
pub(crate) struct Seen {
    /// That of the thread's latest run, or `refused`.
    pub(crate) status: &'static str,
    pub(crate) error: Option<String>,
    /// The last reply. Where one cannot chat, it is the output as text.
    pub(crate) text: String,
    pub(crate) output: Value,
    pub(crate) calls: Vec<Called>,
    pub(crate) asks: Vec<Asked>,
    pub(crate) messages: Vec<Said>,
}

/// How a turn has ended.
pub(crate) struct Ending {
    pub(crate) status: &'static str,
    pub(crate) error: Option<String>,
    pub(crate) output: Value,
}

#[derive(Clone, Serialize)]
pub(crate) struct Called {
    pub(crate) name: String,
    pub(crate) args: Object,
    /// Both are `None` while the call has no result.
    status: Option<CallStatus>,
    result: Option<Value>,
}

#[derive(Clone, Serialize)]
#[serde(into = "String")]
pub(crate) struct Asked {
    call: Option<Called>,
    question: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Said {
    role: &'static str,
    text: String,
}

/// The entries of all of a trial's threads, in the order in which they were stored.
pub(crate) struct Log<'a> {
    pub(crate) entries: &'a [(ThreadId, Arc<Entry>)],
    /// Where the latest turn begins.
    pub(crate) turn_start: usize,
    pub(crate) root: &'a ThreadId,
}

impl Log<'_> {
    /// `graph_calls` take the place of the stored ones.
    pub(crate) fn seen(&self, ending: Ending, chats: bool, graph_calls: Option<Vec<Call>>) -> Seen {
        let (Ending { status, error, output }, calls) = (ending, self.calls());
        let own =
            self.of_turn().filter(|(thread, _)| thread == self.root).filter_map(|(_, entry)| entry.visible_message());
        let messages = own.map(|it| Said { role: role_name(it.role), text: it.text().into() });
        let messages = Vec::from_iter(messages.filter(|said| !said.text.is_empty()));
        let reply = messages.iter().rfind(|said| said.role == role_name(Role::Assistant)).map(|said| said.text.clone());
        let text = if chats || output.is_null() { reply.unwrap_or_default() } else { as_text(&output) };

        let called =
            |thread, call: &Call| Called::new(call, calls.get(&(thread, &call.id)).and_then(|(_, result)| *result));
        let (mut made, mut asks) = (Vec::<(&ThreadId, &Call)>::new(), Vec::new());
        let only_answers = !self.of_turn().any(|(thread, entry)| thread == self.root && entry.opens_turn());
        for (thread, entry) in self.of_turn() {
            let find = |id| calls.get(&(thread, id)).map(|(call, _)| *call);
            match &entry.record {
                Record::Message(message) => made.extend(message.calls().map(|call| (thread, call))),
                // It was made in an earlier turn, and has been approved in this one.
                Record::CallStarted(start)
                    if only_answers && made.iter().all(|(of, call)| (*of, &call.id) != (thread, &start.call)) =>
                {
                    made.extend(find(&start.call).map(|call| (thread, call)));
                }
                Record::InterruptRaised(interrupt) => {
                    asks.push(Asked::new(interrupt, find(&interrupt.call).map(|call| called(thread, call))));
                }
                _ => {}
            }
        }
        let calls = match &graph_calls {
            Some(calls) => calls.iter().map(|call| called(self.root, call)).collect(),
            None => made
                .iter()
                .filter(|(_, call)| call.name != Call::ASK)
                .map(|(thread, call)| called(thread, call))
                .collect(),
        };
        Seen { status, error, text, output, calls, asks, messages }
    }

    pub(crate) fn transcript_of_turn(&self) -> Vec<Line> {
        let (calls, mut lines) = (self.calls(), Vec::new());
        let started = self.entries.iter().filter_map(|(thread, entry)| Some((thread, &entry.segment_start()?.route)));
        let routes = HashMap::<_, _>::from_iter(started);
        for (thread, entry) in self.of_turn() {
            let child = routes.get(thread).filter(|_| thread != self.root).map(|route| route.agent_id());
            let within = entry.lane.task().map(|task| task.subagent.as_str()).or(child);
            let mut add = |kind, text| lines.push(Line { within: within.map(Into::into), kind, text });
            match &entry.record {
                Record::SegmentStarted(start) if start.route.is_code() => {
                    start.input.iter().for_each(|input| add("input", input.to_string()));
                }
                Record::Message(message) => describe(message, &mut add),
                Record::InterruptRaised(interrupt) => {
                    let call = calls.get(&(thread, &interrupt.call)).map(|(call, _)| Called::new(call, None));
                    add("asks", Asked::new(interrupt, call).into());
                }
                Record::Decided(decision) if matches!(decision.by, Decider::User(_)) => {
                    add("answer", as_text(&answer_of(decision)))
                }
                Record::SegmentEnded(end) => {
                    end.output.iter().for_each(|output| add("output", output.to_string()));
                    end.outcome.error().into_iter().for_each(|error| add("error", error));
                }
                _ => {}
            }
        }
        lines
    }

    fn of_turn(&self) -> impl Iterator<Item = &(ThreadId, Arc<Entry>)> {
        self.entries[self.turn_start..].iter()
    }

    /// Every call, with its result.
    fn calls(&self) -> HashMap<(&ThreadId, &CallId), (&Call, Option<&Message>)> {
        let mut calls = HashMap::new();
        for (thread, message) in self.entries.iter().filter_map(|(thread, entry)| Some((thread, entry.message()?))) {
            calls.extend(message.calls().map(|call| ((thread, &call.id), (call, None))));
            if let Some((_, result)) = message.result.as_ref().and_then(|result| calls.get_mut(&(thread, &result.call)))
            {
                *result = Some(&**message);
            }
        }
        calls
    }
}

fn describe(message: &Message, add: &mut impl FnMut(&'static str, String)) {
    match &message.result {
        Some(result) if result.tool == Call::ASK => {}
        Some(result) => add("result", format!("{} {}", result.tool, message.text())),
        None if message.is_fragment() || message.text().is_empty() => {}
        None => add(role_name(message.role), message.text().into()),
    }
    let inline = message.media().map(|file| file.name.as_ref().unwrap_or(&file.mime_type));
    message.attachments.iter().map(|file| &file.name).chain(inline).for_each(|name| add("file", name.clone()));
    for call in message.calls().filter(|call| call.name != Call::ASK) {
        add("call", format!("{} {}", call.name, call.arguments));
    }
}

impl Called {
    fn new(call: &Call, result: Option<&Message>) -> Self {
        let status = result.and_then(|message| Some(message.result.as_ref()?.status));
        Self { name: call.name.clone(), args: call.args().unwrap_or_default(), status, result: result.map(value_of) }
    }

    /// A call is known by its tool, by its subagent, and by its tool's MCP server.
    pub(crate) fn is_to(&self, name: &str) -> bool {
        let is_to_subagent = self.name == Call::TASK && self.args.get("subagent").is_some_and(|it| it == name);
        self.name == name || is_to_subagent || McpServer::split(&self.name).is_some_and(|(server, _)| server == name)
    }
}

impl Asked {
    pub(crate) fn new(interrupt: &Interrupt, call: Option<Called>) -> Self {
        let of_graph = interrupt.topic.graph_ask().map(|ask| as_text(&ask.value));
        Self { call, question: of_graph.or_else(|| Some(interrupt.topic.question()?.text.clone())) }
    }

    pub(crate) fn is_about(&self, words: &str) -> bool {
        self.call.as_ref().is_some_and(|call| call.is_to(words))
            || self.question.as_ref().is_some_and(|it| it.contains(words))
    }
}

/// The question, or else the tool that needs consent.
impl From<Asked> for String {
    fn from(Asked { call, question }: Asked) -> Self {
        question.or(call.map(|call| call.name)).unwrap_or_default()
    }
}

/// What a tool has returned.
pub(crate) fn value_of(result: &Message) -> Value {
    let is_json = result.result.as_ref().is_some_and(|result| result.notes.structured);
    is_json.then(|| serde_json::from_str(&result.text()).ok()).flatten().unwrap_or_else(|| result.text().into())
}

/// As a case writes it.
pub(crate) fn answer_of(decision: &Decision) -> Value {
    decision.answer.value.clone().unwrap_or_else(|| match decision.answer.choice {
        Choice::Once => "once".into(),
        Choice::Always => "always".into(),
        Choice::Deny => "deny".into(),
    })
}

pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
