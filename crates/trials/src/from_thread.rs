//! Writes a case that does what a real thread did, with its replies as steps and its tools' results as mocks.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
    sync::Arc,
};

use everthread_app::{
    App, Builtin,
    cases::{self, CallPattern, Mock},
};
use everthread_core::{
    history::{Entry, Record},
    id::{CallId, RouteKey, Seq, ThreadId},
    interrupt::Decider,
    json::Object,
    message::{Call, CallStatus, Message, Role},
    text::head,
    thread::Thread,
};
use everthread_store::Store;
use everthread_views::role_name;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    Error, Result,
    recording::{file_name, to_yaml},
    secrets::{Secrets, change_texts},
    seen::{Asked, answer_of, value_of},
};

/// How much of a text is quoted to name a case, to choose a step, or to expect a reply.
const QUOTED_CHARS: usize = 60;
const PAGE_BYTES: usize = 1 << 20;

pub struct WrittenCase {
    /// Relative to the app's root.
    pub file: PathBuf,
    pub text: String,
    /// What the thread had that a case cannot say.
    pub left_out: Vec<&'static str>,
}

#[derive(Default)]
struct Draft {
    /// That of the root thread's latest run so far.
    route: Option<RouteKey>,
    turns: Vec<Turn>,
    mocks: Vec<Mock>,
    calls: HashMap<CallId, Call>,
    /// The latest user message of each conversation but the thread's own.
    heard: HashMap<(ThreadId, Option<CallId>), String>,
    left_out: BTreeSet<&'static str>,
}

#[derive(Default)]
struct Turn {
    route: Option<RouteKey>,
    input: Option<Value>,
    messages: Vec<Value>,
    /// Whether it takes no more messages.
    has_begun: bool,
    steps: Vec<Value>,
    answers: Vec<Value>,
    calls: Vec<String>,
    asks: Vec<String>,
    /// The expectation that its end gives.
    ending: Option<(&'static str, Value)>,
}

pub async fn case_from_thread(app: &App, store: &dyn Store, id: &ThreadId) -> Result<WrittenCase> {
    let root = store.threads().head(id).await?.filter(|thread| !thread.deleting).ok_or(Error::NoThread)?;
    let route = root.route.as_ref().ok_or(Error::EmptyThread)?;
    let mut draft = Draft::default();

    for (thread, entry) in entries_of_tree(store, &root).await? {
        draft.take(&thread, thread.id == root.id, &entry);
    }
    let opening = root.opening.as_ref().map(|opening| quoted(&opening.text));
    let name =
        root.title.clone().or(opening).filter(|name| !name.is_empty()).unwrap_or_else(|| route.agent_id().into());
    let left_out = draft.left_out.iter().copied().collect();
    let (mut case, secrets) = (draft.into_case(&name, route, &root)?, Secrets::of(app));
    change_texts(&mut case, &mut |text| secrets.hide(text));
    let file = [cases::FOLDER, &file_name(&format!("thread {}", id.as_str().replace('-', " ")))].iter().collect();
    Ok(WrittenCase { file, text: to_yaml(&[case])?, left_out })
}

/// Those of the thread and of all below it, in order of time.
async fn entries_of_tree(store: &dyn Store, root: &Thread) -> Result<Vec<(Arc<Thread>, Entry)>> {
    let (mut unread, mut entries) = (vec![root.clone()], Vec::new());
    while let Some(thread) = unread.pop().map(Arc::new) {
        unread.extend(store.threads().children(&thread.id).await?);
        let mut after = Seq::default();
        while let page = store.threads().page_of_entries(&thread, after, thread.last_seq, PAGE_BYTES).await?
            && let Some(last) = page.last()
        {
            after = last.seq;
            entries.extend(page.into_iter().map(|entry| (thread.clone(), entry)));
        }
    }
    entries.sort_by_key(|(_, entry)| entry.at);
    Ok(entries)
}

impl Draft {
    fn take(&mut self, thread: &Thread, is_root: bool, entry: &Entry) {
        if let Some(start) = entry.segment_start().filter(|_| is_root) {
            self.route = Some(start.route.clone());
        }
        let is_function = self.route.as_ref().is_some_and(RouteKey::is_function);
        match &entry.record {
            Record::SegmentStarted(start) if is_root && !start.resumes => {
                // Its messages follow as entries.
                let has_messages =
                    start.input.as_ref().is_some_and(|input| input.get("messages") == Some(&Value::Null));
                if is_function || has_messages || (start.route.is_graph() && start.input.is_some()) {
                    self.open_turn().input = Some(start.input.clone().unwrap_or_default());
                }
            }
            Record::Message(message) if message.is_fragment() => {}
            Record::Message(message) => {
                let is_own = is_root && entry.lane.is_root();
                let is_sent = message.reply.is_none()
                    && message.result.is_none()
                    && !message.from_code
                    && message.notice.is_none();
                if is_own && is_sent && !is_function && message.author.is_some() {
                    self.take_input(message);
                } else {
                    self.take_message(thread, is_own, entry, message);
                }
            }
            Record::InterruptRaised(interrupt) => {
                let tool = self.calls.get(&interrupt.call).map(|call| call.name.clone());
                let words = Some(quoted(&String::from(Asked::new(interrupt, None)))).filter(|words| !words.is_empty());
                self.turn().asks.extend(words.or(tool));
            }
            Record::Decided(decision) if matches!(decision.by, Decider::User(_)) => {
                self.left_out
                    .extend(decision.answer.args.as_ref().map(|_| "the arguments that an approver has edited"));
                self.turn().answers.push(answer_of(decision));
            }
            Record::Compacted(_) => _ = self.left_out.insert("the summaries of a long conversation"),
            Record::SegmentEnded(end) if is_root => {
                let output = end.output.clone().filter(|output| !output.is_null() && *output != json!({}));
                let ending = end
                    .outcome
                    .error()
                    .map(|error| ("error", quoted(&error).into()))
                    .or(output.map(|it| ("output", it)));
                let turn = self.turn();
                turn.ending = ending.or(turn.ending.take());
            }
            _ => {}
        }
    }

    fn take_input(&mut self, message: &Message) {
        if !message.attachments.is_empty() || message.media().next().is_some() {
            self.left_out.insert("the files that were attached");
        }
        self.open_turn().messages.push(json!({ "role": role_name(message.role), "content": message.text() }));
    }

    fn take_message(&mut self, thread: &Thread, is_own: bool, entry: &Entry, message: &Message) {
        let conversation = (thread.id.clone(), entry.lane.call().cloned());
        if message.role == Role::User && !is_own {
            self.heard.insert(conversation.clone(), quoted(&message.text()));
        }
        if message.reply.is_some() {
            let of_thread = if thread.parent.is_some() { &thread.route } else { &self.route };
            let route = entry.lane.task().map(|task| &*task.route_id).or(of_thread.as_ref().map(RouteKey::route_id));
            let calls = message.calls().map(|call| json!({ &call.name: call.args().unwrap_or_default() }));
            let step = filled([
                ("agent", json!(route.map(|route| route.trim_start_matches('/')))),
                ("when", json!(self.heard.get(&conversation))),
                ("say", message.text().into()),
                ("call", calls.collect()),
            ]);
            self.turn().steps.push(step);
        }
        if is_own
            && entry.visible_message().is_some()
            && message.role == Role::Assistant
            && !message.text().trim().is_empty()
        {
            let ending = message.output.as_deref().cloned().map(|output| ("output", output));
            self.turn().ending = ending.or(Some(("contains", quoted(&message.text()).into())));
        }
        for call in message.calls() {
            self.calls.insert(call.id.clone(), call.clone());
            self.turn().calls.extend((call.name != Call::ASK).then(|| call.name.clone()));
        }
        self.take_result(message);
    }

    fn take_result(&mut self, message: &Message) -> Option<()> {
        let (result, unmocked) = (message.result.as_ref()?, [Call::TASK, Call::ASK, Builtin::AskUser.name()]);
        let call = self.calls.get(&result.call).filter(|call| !unmocked.contains(&&*call.name))?;
        let outcome = match result.status {
            CallStatus::Completed => Ok(value_of(message)),
            CallStatus::Failed | CallStatus::Unknown => Err(message.cause().into()),
            // It has not run, and must not do so if another model calls it.
            CallStatus::Cancelled | CallStatus::Denied | CallStatus::Declined => {
                Err("It did not run in the thread".into())
            }
        };
        let call = CallPattern { tool: call.name.clone(), args: call.args().unwrap_or_default() };
        self.mocks.push(Mock { call, outcome });
        Some(())
    }

    /// The turn that takes the next input.
    fn open_turn(&mut self) -> &mut Turn {
        let at = self.turns.len() - usize::from(self.turns.last().is_some_and(|turn| !turn.has_begun));
        self.turns.resize_with(at + 1, Turn::default);
        self.turns[at].route = self.route.clone();
        &mut self.turns[at]
    }

    /// The turn in which something has happened.
    fn turn(&mut self) -> &mut Turn {
        let at = self.turns.len().saturating_sub(1);
        self.turns.resize_with(at + 1, Turn::default);
        self.turns[at].has_begun = true;
        &mut self.turns[at]
    }

    fn into_case(mut self, name: &str, route: &RouteKey, root: &Thread) -> Result<Value> {
        self.turns.retain(|turn| turn.input.is_some() || !turn.messages.is_empty());
        let first = self.turns.first().ok_or(Error::EmptyThread)?.route.as_ref().unwrap_or(route).clone();
        let mut latest = first.clone();
        for turn in &mut self.turns {
            let own = turn.route.take().unwrap_or_else(|| latest.clone());
            if turn.steps.iter().all(|step| step["agent"] == own.agent_id()) {
                turn.steps.iter_mut().filter_map(Value::as_object_mut).for_each(|step| _ = step.shift_remove("agent"));
            }
            turn.route = (own != latest).then(|| own.clone());
            latest = own;
        }
        Ok(filled([
            ("name", name.into()),
            subject(&first),
            ("user", json!(root.owner)),
            ("mocks", self.written_mocks()),
            ("turns", self.turns.into_iter().map(|turn| turn.written(&root.params)).collect()),
        ]))
    }

    /// A tool's arguments are named only where they tell its results apart.
    fn written_mocks(&self) -> Value {
        let mut needed = Vec::new();
        for (_, of_tool) in &self.mocks.iter().sorted_by_key(|mock| &mock.call.tool).chunk_by(|mock| &mock.call.tool) {
            let of_tool = Vec::from_iter(of_tool);
            match of_tool.iter().map(|mock| &mock.outcome).all_equal() {
                true => needed.push((of_tool[0], None)),
                false => needed.extend(of_tool.into_iter().map(|mock| (mock, Some(&mock.call.args)))),
            }
        }
        let short = |(mock, args): &(&Mock, Option<_>)| {
            Some((mock.call.tool.clone(), mock.outcome.clone().ok().filter(|_| args.is_none())?))
        };
        let long = |(mock, args): &(&Mock, Option<&Object>)| {
            let mut written = filled([("tool", json!(mock.call.tool)), ("args", json!(args))]);
            match &mock.outcome {
                Ok(result) => written["result"] = result.clone(),
                Err(error) => written["error"] = json!(error),
            }
            written
        };
        needed.iter().map(short).collect::<Option<_>>().unwrap_or_else(|| needed.iter().map(long).collect())
    }
}

impl Turn {
    fn written(self, params: &Object) -> Value {
        let mut input = self.input.unwrap_or_else(|| json!({}));
        if let Some(fields) = input.as_object_mut().filter(|_| !self.messages.is_empty()) {
            fields.extend(params.clone());
            fields.insert("messages".into(), self.messages.into());
        }
        let text = input["messages"][0]["content"].clone();
        let is_plain = text != "" && input == json!({ "messages": [{ "role": "user", "content": text }] });
        let said = if is_plain { ("say", text) } else { ("input", input) };
        let answers = match self.answers.iter().all_equal_value() {
            Ok(answer) if self.answers.len() >= self.asks.len() => ("answer", answer.clone()),
            _ => ("answers", self.answers.into()),
        };
        let mut expect = filled([("asks", self.asks.into())].into_iter().chain(self.ending));
        expect["calls"] = self.calls.into();
        let rest =
            [("model", self.steps.into()), answers, ("expect", expect)].into_iter().filter(|(_, it)| !is_empty(it));
        self.route.iter().map(subject).chain([said]).chain(rest).collect()
    }
}

fn subject(route: &RouteKey) -> (&'static str, Value) {
    if route.is_code() { ("route", json!(route)) } else { ("agent", route.agent_id().into()) }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || *value == "" || *value == json!([]) || *value == json!({})
}

/// An object of the fields that are not empty.
fn filled<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    fields.into_iter().filter(|(_, value)| !is_empty(value)).collect()
}

/// The beginning of the first line.
fn quoted(text: &str) -> String {
    head(text.trim_start().lines().next().unwrap_or_default(), QUOTED_CHARS).trim_end().into()
}
