//! Finds the turns of a case in the entries of a thread and its children.

use std::collections::HashMap;

use everthread_app::{
    App, Builtin,
    cases::{CallPattern, Mock},
};
use everthread_core::{
    history::{Entry, Record, SegmentEnd, SegmentStart},
    id::{CallId, RouteKey, ThreadId},
    interrupt::{Decider, RuleKey, Subject, Topic},
    json::Object,
    message::{Call, CallStatus, Message, Role},
    run::{Cause, Outcome},
    text::head,
    thread::Thread,
};
use everthread_engine::operator::Past;
use everthread_views::role_name;
use serde_json::{Value, json};

use super::{Draft, Step, Turn};
use crate::{
    secrets::Secrets,
    seen::{Asked, answer_of, value_of},
};

/// How much of a text is quoted to name a case, to choose a step, or to expect a reply.
const QUOTED_CHARS: usize = 60;
const NO_REPLY: &str = "(no reply)";

struct Reader<'a> {
    app: &'a App,
    secrets: &'a Secrets,
    root: &'a Thread,
    draft: Draft,
    /// That of the root's latest run so far.
    route: RouteKey,
    /// The value of each route parameter so far. One that no input has named has the thread's latest.
    params: Object,
    /// Whether nothing but input has come in the latest turn.
    takes_input: bool,
    /// A model's question has been answered, and no model has spoken since.
    has_just_answered: bool,
    /// Whether the latest run's client has given it a schema.
    has_schema: bool,
    calls: HashMap<&'a CallId, &'a Call>,
    /// The latest user message of each conversation but the root's own.
    heard: HashMap<(&'a ThreadId, Option<&'a CallId>), String>,
}

/// `None` if nothing has run on the thread.
pub(super) fn draft(app: &App, secrets: &Secrets, root: &Thread, past: &Past) -> Option<Draft> {
    let (draft, takes_input, has_just_answered, has_schema, calls, heard) = Default::default();
    let (route, params) = (root.route.clone()?, root.params.clone());
    let mut reader =
        Reader { app, secrets, root, draft, route, params, takes_input, has_just_answered, has_schema, calls, heard };
    past.entries.iter().for_each(|(thread, entry)| _ = reader.take(thread, entry));
    reader.leave_out(
        reader.may_rely_on_rules(past),
        "what its user has allowed with `always` on other threads: a turn with such a call needs `answer: once`",
    );
    Some(reader.draft).filter(|draft| !draft.turns.is_empty())
}

impl<'a> Reader<'a> {
    /// `None` for an entry that belongs to no turn.
    fn take(&mut self, thread: &'a Thread, entry: &'a Entry) -> Option<()> {
        let is_root = thread.id == self.root.id;
        match &entry.record {
            Record::SegmentStarted(start) if is_root && !start.resumes => self.take_start(start),
            Record::Message(message) if message.is_fragment() => {}
            Record::Message(message) if is_root && message.author.is_some() && !self.route.is_function() => {
                self.take_input(message)
            }
            Record::Message(message) => self.take_message(thread, entry, message)?,
            // A case has no memories to replace, so it is not asked about any.
            Record::InterruptRaised(interrupt) if is_about_memory(&interrupt.topic) => {
                self.leave_out(true, "the requests to replace or forget a memory");
            }
            Record::Decided(decision) if is_about_memory(&decision.topic) => {}
            Record::InterruptRaised(interrupt) => {
                let asked = self.quoted(&String::from(Asked::new(interrupt, self.calls.get(&interrupt.call).copied())));
                self.turn()?.asks.extend(Some(asked).filter(|asked| !asked.is_empty()));
            }
            Record::Decided(decision) if matches!(decision.by, Decider::User(_)) => {
                self.leave_out(decision.answer.args.is_some(), "the arguments that an approver has edited");
                self.has_just_answered = decision.topic.question().is_some_and(|question| question.takes_message);
                self.turn()?.answers.push(answer_of(decision));
            }
            Record::Compacted(_) => self.leave_out(true, "the summaries of a long conversation"),
            Record::SegmentEnded(end) if is_root => self.take_end(end)?,
            _ => {}
        }
        Some(())
    }

    fn take_start(&mut self, SegmentStart { route, input, output_schema, .. }: &SegmentStart) {
        (self.route, self.has_schema) = (route.clone(), output_schema.is_some());
        for (name, value) in &mut self.params {
            input.iter().filter_map(|input| input.get(name)).for_each(|given| value.clone_from(given));
        }
        self.leave_out(self.has_schema, "a run's `output_schema`");
        self.leave_out(
            route.is_code() && !route.is_workflow(),
            "the calls of models and tools that a graph or a chain keeps out of its messages: those tools will really run",
        );
        // An agent's input is told by the messages that follow, unless it has more than those.
        if route.is_function()
            || input.as_ref().is_some_and(|it| route.is_graph() || it.get("messages") == Some(&Value::Null))
        {
            self.turn_for_input().input = Some(input.clone().unwrap_or_default());
        }
    }

    fn take_input(&mut self, message: &Message) {
        self.leave_out(
            !message.attachments.is_empty() || message.media().next().is_some(),
            "the files that were attached",
        );
        // The message was that answer, and will be so again.
        if let Some(turn) = self.draft.turns.last_mut().filter(|_| std::mem::take(&mut self.has_just_answered)) {
            turn.answers.pop_if(|answer| *answer == *message.text());
        }
        let opening = self.quoted(&message.text());
        self.draft.opening.get_or_insert(opening);
        self.turn_for_input().messages.push(json!({ "role": role_name(message.role), "content": message.text() }));
    }

    fn take_message(&mut self, thread: &'a Thread, entry: &'a Entry, message: &'a Message) -> Option<()> {
        let (is_root, conversation) = (thread.id == self.root.id, (&thread.id, entry.lane.call()));
        if message.role == Role::User && !(is_root && entry.lane.is_root()) {
            self.heard.insert(conversation, self.quoted(&message.text()));
        }
        let route = if is_root { &self.route } else { thread.route.as_ref()? };
        let agent = entry.lane.task().map_or(route.agent_id(), |task| task.route_id.trim_start_matches('/')).to_owned();
        let (calls, unknown): (Vec<_>, Vec<_>) =
            message.calls().partition(|call| message.reply.is_none() || self.has_tool(&agent, &call.name));
        self.leave_out(!unknown.is_empty(), "the calls of tools that the app does not have");
        self.calls.extend(calls.iter().map(|call| (&call.id, *call)));
        self.turn()?.calls.extend(calls.iter().filter(|call| call.name != Call::ASK).map(|call| call.name.clone()));

        if message.reply.is_some() && (unknown.is_empty() || !calls.is_empty()) {
            self.has_just_answered = false;
            let calls = calls.iter().map(|call| json!({ &call.name: call.args().unwrap_or_default() })).collect();
            let step = Step { agent, when: self.heard.get(&conversation).cloned(), say: message.text().into(), calls };
            self.turn()?.steps.push(step);
        }
        if is_root && entry.visible_message().is_some() && message.role == Role::Assistant && unknown.is_empty() {
            self.take_reply(message)?;
        }
        self.take_result(message)
    }

    fn take_reply(&mut self, reply: &Message) -> Option<()> {
        let output = reply.output.as_deref().filter(|_| !self.has_schema).map(|output| ("output", output.clone()));
        // A step would fill these in.
        let text = ["{input}", "{result}"].iter().fold(self.quoted(&reply.text()), |text, it| text.replace(it, "\n"));
        let words = text.lines().find(|words| !words.trim().is_empty()).map(|words| ("contains", words.into()));
        let turn = self.turn()?;
        turn.ending = output.or(words).or(turn.ending.take());
        Some(())
    }

    fn take_result(&mut self, message: &Message) -> Option<()> {
        let (result, unmocked) = (message.result.as_ref()?, [Call::TASK, Call::ASK, Builtin::AskUser.name()]);
        let call = self.calls.get(&result.call).filter(|call| !unmocked.contains(&&*call.name))?;
        let outcome = match result.status {
            CallStatus::Completed => Ok(value_of(message)),
            CallStatus::Failed | CallStatus::Unknown => Err(message.cause().into()),
            // It must not run if another model calls it.
            CallStatus::Cancelled | CallStatus::Denied | CallStatus::Declined => {
                Err("It did not run in the thread".into())
            }
        };
        // A call that never started may have had arguments that its tool does not take.
        let args =
            call.args().ok().filter(|_| result.status != CallStatus::Failed || result.notes.started_at.is_some());
        self.draft.mocks.extend(args.map(|args| Mock { call: CallPattern { tool: call.name.clone(), args }, outcome }));
        Some(())
    }

    fn take_end(&mut self, SegmentEnd { outcome, output, .. }: &SegmentEnd) -> Option<()> {
        if *outcome == Outcome::Cancelled || outcome.failed_by(Cause::Model) {
            self.leave_out(true, "a cancel or a model's failure: the model says \"(no reply)\" in its place");
            let (agent, turn) = (self.route.agent_id().into(), self.turn()?);
            if turn.steps.last().is_none_or(|step| !step.calls.is_empty()) {
                turn.steps.push(Step { agent, when: None, say: NO_REPLY.into(), calls: Vec::new() });
                turn.ending = None;
            }
            return Some(());
        }
        let error = outcome.error().map(|error| ("error", self.quoted(&error).into()));
        let output = output.clone().filter(|output| !output.is_null() && *output != json!({}));
        let turn = self.turn()?;
        turn.ending = error.or(output.map(|output| ("output", output))).or(turn.ending.take());
        Some(())
    }

    /// A graph's tools are not known here, so it may have any.
    fn has_tool(&self, agent: &str, tool: &str) -> bool {
        let mut named = self.app.agents.iter().flat_map(|it| it.with_subagents()).filter(|it| it.id == agent);
        named.any(|it| it.runnable.is_some() || it.has_mcp_tool(tool) || it.callable_names().contains(&tool))
    }

    /// Whether a call may have run unasked by a rule that the case's own answers do not make.
    fn may_rely_on_rules(&self, past: &Past) -> bool {
        let offered = Vec::from_iter(past.entries.iter().filter_map(|(_, entry)| match &entry.record {
            Record::InterruptRaised(interrupt) => interrupt.rule.as_ref(),
            _ => None,
        }));
        let mut from_elsewhere = past.rules.iter().filter(|rule| !offered.contains(rule));
        from_elsewhere
            .any(|rule| self.calls.values().any(|call| rule.key != RuleKey::Tool || call.name == rule.pattern))
    }

    fn params_of_route(&self) -> Object {
        let names = self.app.agents.iter().filter(|agent| agent.route == self.route).flat_map(|agent| &agent.params);
        names.filter_map(|name| Some((name.clone(), self.params.get(name)?.clone()))).collect()
    }

    fn turn_for_input(&mut self) -> &mut Turn {
        if !std::mem::replace(&mut self.takes_input, true) {
            let (input, messages, steps, answers, calls, asks, ending) = Default::default();
            self.draft.turns.push(Turn {
                route: self.route.clone(),
                params: self.params_of_route(),
                input,
                messages,
                steps,
                answers,
                calls,
                asks,
                ending,
            });
        }
        let last = self.draft.turns.len() - 1;
        &mut self.draft.turns[last]
    }

    /// The turn in which something has happened.
    fn turn(&mut self) -> Option<&mut Turn> {
        self.takes_input = false;
        self.draft.turns.last_mut()
    }

    fn leave_out(&mut self, is_there: bool, what: &'static str) {
        self.draft.left_out.extend(is_there.then_some(what));
    }

    /// The beginning of the first line. Keys are hidden first, since half a key would no longer be found.
    fn quoted(&self, text: &str) -> String {
        head(self.secrets.hide(text).trim_start().lines().next().unwrap_or_default(), QUOTED_CHARS).trim_end().into()
    }
}

fn is_about_memory(topic: &Topic) -> bool {
    matches!(topic, Topic::Consent(Subject::Memory { .. }))
}
