//! Keeps a thread's messages in step with the `messages` in its graph's state.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use everthread_app::langchain;
use everthread_core::{
    graph::Log,
    history::{Entry, History},
    id::{CallId, MessageId, Seq},
    message::{Finish, Lane, Message, Part, Reply, Role},
    thread::ThreadChange,
    time::Micros,
};
use serde_json::Value;

/// One of a state's messages, under the id of the thread's copy.
pub(crate) struct Held {
    id: MessageId,
    message: Value,
}

/// A step from one list of messages to the next.
pub(crate) struct Reflection {
    before: Arc<[Held]>,
    after: Arc<[Held]>,
    /// A subgraph's only adds its replies and results. The root's state has the last word on them.
    is_root: bool,
}

/// A message with no id is known by its place and content.
pub(super) fn held_in(values: &Value, log: &Log) -> Vec<Held> {
    let listed = values["messages"].as_array().into_iter().flatten().filter(|it| langchain::role(it).is_some());
    let held = listed.enumerate().map(|(index, message)| {
        let id = message["id"].as_str().map_or_else(|| MessageId::derive(&format!("{index} {message}")), langchain::id);
        Held { id: log.copy_of(id), message: message.clone() }
    });
    held.collect()
}

/// A node may put its model's words into a message of its own. The thread's copy of that gets the id under which viewers
/// have seen them `streamed`, so that they come only once.
pub(super) fn claim(streamed: &Message, before: &[Held], after: &mut [Held], log: &mut Log) {
    let words = streamed.text();
    if words.is_empty() || after.iter().any(|held| held.id == streamed.id) {
        return;
    }
    let known = HashSet::<_>::from_iter(before.iter().map(|held| &held.id));
    let has_words =
        |held: &Held| held.read().is_some_and(|it| it.role == Role::Assistant && it.text().starts_with(&*words));
    if let Some(own) = after.iter_mut().find(|held| !known.contains(&held.id) && has_words(held)) {
        log.put_alias(std::mem::replace(&mut own.id, streamed.id.clone()), streamed.id.clone());
    }
}

impl Held {
    /// The calls among `held` that have no result there.
    pub(crate) fn open_calls(held: &[Self]) -> HashSet<CallId> {
        let mut open = HashSet::new();
        for Self { message, .. } in held {
            open.extend(
                message["tool_calls"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|call| Some(call["id"].as_str()?.into())),
            );
            message["tool_call_id"].as_str().into_iter().for_each(|call| _ = open.remove(call));
        }
        open
    }

    fn read(&self) -> Option<Message> {
        Some(Message { from_code: true, ..langchain::read(self.id.clone(), &self.message)? })
    }

    /// Whatever the assistant says counts as a reply, since a graph does not tell which of it a model wrote.
    fn as_said(&self, now: Micros) -> Option<Message> {
        let (mut message, about) = (self.read()?, &self.message["response_metadata"]);
        let text = |keys: [&str; 2]| keys.iter().find_map(|key| about[key].as_str()).unwrap_or_default();
        let finish = match text(["finish_reason", "stop_reason"]) {
            "length" | "max_tokens" => Finish::Length,
            "content_filter" | "refusal" => Finish::Filtered,
            _ => Finish::Complete,
        };
        if message.role == Role::Assistant {
            let (provider, model) = (text(["model_provider", "provider"]).into(), text(["model_name", "model"]).into());
            (message.reply, message.from_code) =
                (Some(Reply { provider, model, started_at: now, finish, usage: None }), false);
        }
        Some(message)
    }

    /// A history grows only at its end, so a message that is put before others, such as a summary, is kept out of sight.
    fn as_silent(&self) -> Option<Message> {
        let mut message = self.read()?;
        message.parts.retain(|part| !matches!(part, Part::Call(_)));
        // As a user's, it would open a turn.
        let is_users = message.role == Role::User;
        Some(Message {
            silent: true,
            untrusted: is_users,
            role: if is_users { Role::System } else { message.role },
            ..message
        })
    }
}

impl Reflection {
    pub(super) fn of_root(before: Arc<[Held]>, after: Arc<[Held]>) -> Self {
        Self { before, after, is_root: true }
    }

    pub(super) fn of_subgraph(after: Arc<[Held]>) -> Self {
        Self { before: Arc::default(), after, is_root: false }
    }

    /// Deletes and changes the thread's messages, and returns those that it lacks. `history` is the whole of it.
    pub(crate) fn apply(&self, change: &mut ThreadChange, history: &History) -> Vec<Message> {
        let before = HashMap::<_, _>::from_iter(self.before.iter().map(|held| (&held.id, &held.message)));
        let after = HashSet::<_>::from_iter(self.after.iter().map(|held| &held.id));
        let copies = history.in_lane(const { &Lane::ROOT }).filter_map(|entry| Some((&said(entry)?.id, entry)));
        let copies = HashMap::<_, _>::from_iter(copies);

        // A reply may have been stored ahead of the state, and so says nothing of what comes before it.
        let is_placed = |held: &Held| {
            copies
                .get(&held.id)
                .and_then(|copy| said(copy))
                .is_some_and(|it| it.reply.is_none() || before.contains_key(&it.id))
        };
        let known = self.after.iter().rposition(is_placed).map_or(0, |last| last + 1);
        let (mut new, mut seen) = (Vec::new(), HashSet::new());
        for (index, held) in self.after.iter().enumerate().filter(|(_, held)| seen.insert(&held.id)) {
            match copies.get(&held.id) {
                Some(copy)
                    if before.get(&held.id).map_or(self.is_root && index >= known, |was| **was != held.message) =>
                {
                    update(change, copy, held)
                }
                Some(_) => {}
                None if index >= known => new.extend(held.as_said(change.now())),
                None => new.extend(held.as_silent().filter(|_| self.is_root)),
            }
        }
        new.retain(|message| self.is_root || matches!(message.role, Role::Assistant | Role::Tool));

        // A run that was cut off has closed its calls, and a graph that goes on from there has their real results.
        let answered = HashSet::<_>::from_iter(new.iter().filter_map(|message| Some(&message.result.as_ref()?.call)));
        let is_outdated = |message: &Message| {
            let is_closing =
                !message.from_code && message.result.as_ref().is_some_and(|it| answered.contains(&it.call));
            match after.contains(&message.id) {
                true => message.is_fragment(),
                false => is_closing || before.contains_key(&message.id),
            }
        };
        change.drop_messages(|_, message| is_outdated(message), history);
        new
    }

    /// Deletes what models and subgraphs have said since `anchor` and the final state, which has `held`, has not taken up.
    pub(crate) fn drop_leftovers(held: &[Held], anchor: Seq, change: &mut ThreadChange, history: &History) {
        let kept = HashSet::<_>::from_iter(held.iter().map(|held| &held.id));
        let is_graphs = |message: &Message| message.reply.is_some() || (message.from_code && message.result.is_some());
        change.drop_messages(|entry, it| entry.seq > anchor && is_graphs(it) && !kept.contains(&it.id), history);
    }
}

fn said(entry: &Entry) -> Option<&Message> {
    entry.message().map(Arc::as_ref).filter(|message| !message.is_fragment())
}

fn update(change: &mut ThreadChange, copy: &Entry, held: &Held) {
    let new = if said(copy).is_some_and(|old| old.silent) { held.as_silent() } else { held.read() };
    if let Some((old, new)) = said(copy).zip(new).filter(|(old, new)| old.parts != new.parts) {
        change.update_message(copy, Message { parts: new.parts, ..old.clone() });
    }
}
