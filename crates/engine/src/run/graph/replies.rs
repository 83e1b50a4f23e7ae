//! Shows a graph's replies to the thread's viewers as they are written.
//!
//! A conversation has one reply under way at a time. One that is written beside that comes whole, with the state. One that
//! the state has not taken up when the next begins is stored as it was shown, and deleted when the run completes if the
//! state still lacks it.

use std::{collections::HashSet, sync::Arc};

use everthread_app::langchain;
use everthread_core::{
    message::{Channel, Finish, Lane, Message, Role, Writing},
    run::Outcome,
    thread::ThreadChange,
};
use serde_json::Value;

use super::models::ModelCalls;
use crate::{
    graph::Held,
    live::Unfinished,
    run::{Runner, ending::cut_short},
};

pub(super) struct Replies<'a> {
    runner: &'a Runner,
    /// The ids of all that have begun.
    begun: HashSet<String>,
    /// The one that is shown, under the graph's id for it.
    shown: Option<(String, Arc<Writing>)>,
    /// Whether that has calls, which are not shown before the state has them.
    has_calls: bool,
    /// The one that was shown before it, for the next commit.
    pub(super) earlier: Option<Message>,
}

impl<'a> Replies<'a> {
    pub(super) fn new(runner: &'a Runner) -> Self {
        Self { runner, begun: HashSet::new(), shown: None, has_calls: false, earlier: None }
    }

    pub(super) fn is_new(&self, id: &str) -> bool {
        !self.begun.contains(id)
    }

    pub(super) fn begin(&mut self, id: &str, models: &ModelCalls<'_>, held: &[Held]) {
        self.begun.insert(id.into());
        // While the state ends in calls, a model is at work inside a tool.
        let is_in_tool = held.last().is_some_and(|last| !Held::open_calls(std::slice::from_ref(last)).is_empty());
        if is_in_tool || self.unfinished().is_some_and(|open| models.are_parallel(&open.writing.id, &langchain::id(id)))
        {
            return;
        }
        self.earlier = self.streamed();
        if !std::mem::take(&mut self.has_calls) {
            self.earlier
                .iter_mut()
                .flat_map(|earlier| &mut earlier.reply)
                .for_each(|reply| reply.finish = Finish::Complete);
        }
        let name = models.latest();
        let (provider, model) = (name.provider, name.model);
        let writing = Writing {
            id: langchain::id(id),
            role: Role::Assistant,
            lane: Lane::ROOT,
            started_at: self.runner.replica.now(),
            provider,
            model,
        };
        self.shown = Some((id.into(), Arc::new(writing)));
    }

    pub(super) fn write(&mut self, id: &str, chunk: &Value) {
        if let Some((_, writing)) = self.shown.as_ref().filter(|(shown, _)| shown == id) {
            self.has_calls |= chunk["tool_call_chunks"].as_array().is_some_and(|calls| !calls.is_empty());
            let mut live = self.runner.active.live.lock();
            langchain::deltas(chunk).for_each(|delta| live.stream(&self.runner.fence, writing, delta));
        }
    }

    /// Stores the state's new messages. The reply that viewers have seen must end before another of the assistant's begins.
    pub(super) fn store(&self, change: &mut ThreadChange, mut new: Vec<Message>) {
        let first_reply = new.iter().position(|message| message.role == Role::Assistant);
        if let Some((open, first_reply)) = self.unfinished().zip(first_reply) {
            match new.iter().position(|message| message.id == open.writing.id && goes_on_from(message, &open)) {
                Some(at) => {
                    new[at].reply.iter_mut().for_each(|reply| reply.started_at = open.writing.started_at);
                    new[first_reply.min(at)..=at].rotate_right(1);
                }
                None => new.insert(0, fragment(&open)),
            }
        }
        new.into_iter().for_each(|message| _ = change.say(&Lane::ROOT, message));
    }

    /// The reply that is shown and not stored, as a fragment.
    pub(super) fn streamed(&self) -> Option<Message> {
        self.unfinished().as_ref().map(fragment)
    }

    fn unfinished(&self) -> Option<Unfinished> {
        self.runner.active.live.lock().unfinished().first().cloned()
    }
}

fn fragment(reply: &Unfinished) -> Message {
    cut_short(reply, &Outcome::Completed)
}

/// A node may have changed the text that its model has streamed.
fn goes_on_from(message: &Message, streamed: &Unfinished) -> bool {
    streamed.parts.iter().all(|part| part.channel != Channel::Text || message.text().starts_with(&part.text))
}
