//! What a graph is given, judged only by what is stored. So a start, a resume and a recovery are the same code.

use std::{collections::HashSet, sync::Arc};

use everthread_app::langchain;
use everthread_core::{
    graph::{GivenOptions, GraphOptions},
    history::{Entry, History},
    id::{CallId, SegmentId},
    message::{Lane, Message, Part, Role},
};
use serde_json::{Value, json};

use super::questions::Questions;
use crate::{
    graph::{Action, Held, Recorder, RunAction},
    run::Runner,
};

pub(super) struct Plan {
    pub(super) action: Action,
    pub(super) options: GraphOptions,
    /// LangGraph ignores an input that comes under the id of its latest checkpoint's run.
    pub(super) run: SegmentId,
}

impl Runner {
    pub(super) async fn plan(
        &self,
        history: &History,
        given: GivenOptions,
        recorder: &mut Recorder,
        questions: &Questions,
    ) -> Plan {
        let (anchor, log) = (self.thread.run_anchor, &recorder.log);
        let GivenOptions { mut options, at } = given.of_run(anchor);
        let has_stepped = log.stepped_at > at;
        if let Some(run) = self.thread.run.as_ref().filter(|run| !run.metadata.is_empty()) {
            options.add_metadata(&run.metadata);
        }
        if log.checkpointed_at > at {
            options.checkpoint.clear();
        }
        let mut command = if has_stepped { Default::default() } else { std::mem::take(&mut options.command) };
        command.extend(questions.resume().map(|resume| ("resume".into(), resume)));

        let start = history.current_run().first().and_then(|entry| entry.segment_start());
        let open = Held::open_calls(recorder.messages());
        // A run with no input may have come between a call's closing result and the next input.
        let closes =
            |entry: &Entry| entry.message().and_then(|it| it.result.as_ref()).is_some_and(|it| open.contains(&it.call));
        let unheard =
            history.entries().iter().filter(|entry| is_said(entry) && (entry.seq > log.heard || closes(entry)));
        let unheard = Vec::from_iter(unheard);
        // Messages that have joined the run begin a turn of their own once the graph has come to its end.
        let joined = unheard.iter().rfind(|entry| entry.opens_turn() && log.checkpointed_at > anchor);
        let (mut input, run) = match joined {
            Some(joined) => (json!({}), self.segment.id.run().segment_at(joined.seq)),
            None if log.checkpointed_at > anchor => (Value::Null, self.segment.id.clone()),
            None => (start.and_then(|start| start.input.clone()).unwrap_or_default(), self.segment.id.clone()),
        };
        let is_new = !input.is_null() || unheard.iter().any(|entry| entry.seq > anchor && entry.opens_turn());
        if is_new && self.segment.route.is_graph() && command.is_empty() && !questions.has_answers() {
            let said = Vec::from_iter(unheard.iter().filter_map(|entry| entry.message().cloned()));
            let mut said = self.with_files(&said, &Default::default()).await;
            said.iter_mut().filter(|message| message.media().next().is_some()).for_each(inline_text_files);
            add_messages(&mut input, &said, open);
            recorder.awaits_checkpoint = true;
        }

        let action = RunAction {
            recovers: has_stepped && input.is_null() && !questions.has_answers(),
            input,
            command: Some(command).filter(|command| !command.is_empty()),
            interrupt_before: options.interrupt_before.take(),
            interrupt_after: options.interrupt_after.take(),
            modes: options.modes.clone(),
            subgraphs: options.subgraphs,
            asks_for_models: !self.catalog.config().budgets.is_empty(),
            rehearses: self.replica.trial.is_some(),
        };
        Plan { action: Action::Run(action.into()), options, run }
    }
}

fn is_said(entry: &Entry) -> bool {
    entry.lane == Lane::ROOT && entry.message().is_some_and(|message| !message.is_fragment())
}

fn inline_text_files(message: &mut Arc<Message>) {
    for part in &mut Arc::make_mut(message).parts {
        if let Part::Media(media) = part
            && let Some(text) = everthread_models::as_text(media)
        {
            *part = Part::Text(format!("\n{text}"));
        }
    }
}

/// Puts the thread's messages that the graph has not heard before those of its input. Among them are the results with
/// which an earlier run was closed, since a model refuses a conversation that has a call without one.
fn add_messages(input: &mut Value, unheard: &[Arc<Message>], mut open: HashSet<CallId>) {
    let given = match input.get("messages") {
        Some(Value::Array(given)) => given.clone(),
        Some(Value::Null) | None => Vec::new(),
        Some(single) => vec![single.clone()],
    };
    let ids = HashSet::<_>::from_iter(given.iter().filter_map(|message| message["id"].as_str().map(langchain::id)));

    given.iter().filter_map(|message| message["tool_call_id"].as_str()).for_each(|call| _ = open.remove(call));

    let mut lacking = Vec::new();
    for message in unheard.iter().filter(|message| !ids.contains(&message.id)) {
        // A reply that a cancel has cut short must not come between calls and their results.
        if message.role == Role::Assistant && message.reply.is_some() && !open.is_empty() {
            continue;
        }
        open.extend(message.calls().map(|call| call.id.clone()));
        if message.result.as_ref().is_none_or(|result| open.remove(&result.call)) {
            lacking.push(message);
        }
    }
    // An input that says nothing, such as the next job of a graph that is no chat, is left as it is.
    let speaks = !given.is_empty() || lacking.iter().any(|message| message.role == Role::User);
    if speaks && !lacking.is_empty() && (input.is_object() || input.is_null()) {
        input["messages"] = lacking.into_iter().map(|message| langchain::write(message)).chain(given).collect();
    }
}
