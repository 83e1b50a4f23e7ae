//! Shows a graph's replies to the thread's viewers as they are written.
//!
//! A conversation has one reply under way at a time. One that is written beside that comes whole, with the
//! state. One that the state never takes up is stored as a fragment, which ends it for viewers, and deleted
//! when the run completes.

use std::{collections::HashSet, sync::Arc};

use everthread_app::langchain;
use everthread_core::{
    message::{Channel, Lane, Message, Role, Writing},
    run::Outcome,
    thread::ThreadChange,
    time::Micros,
};
use serde_json::Value;

use super::models::ModelCalls;
use crate::{
    live::Unfinished,
    run::{Runner, ending::cut_short},
    thread::Halt,
};

pub(super) struct Replies<'a> {
    runner: &'a Runner,
    /// The ids of all that have begun.
    begun: HashSet<String>,
    /// The one that is shown, under the graph's id for it.
    shown: Option<(String, Arc<Writing>)>,
}

impl<'a> Replies<'a> {
    pub(super) fn new(runner: &'a Runner) -> Self {
        Self { runner, begun: HashSet::new(), shown: None }
    }

    pub(super) fn is_new(&self, id: &str) -> bool {
        !self.begun.contains(id)
    }

    pub(super) async fn begin(&mut self, id: &str, models: &ModelCalls<'_>) -> Result<(), Halt> {
        self.begun.insert(id.into());
        if self.unfinished().is_some_and(|open| models.are_parallel(&open.writing.id, &langchain::id(id))) {
            return Ok(());
        }
        if let Some(left) = self.streamed() {
            self.runner.say(&Lane::ROOT, left).await?;
        }
        let name = models.latest();
        let (provider, model) = (name.provider, name.model);
        let writing = Writing {
            id: langchain::id(id),
            role: Role::Assistant,
            lane: Lane::ROOT,
            started_at: Micros::now(),
            provider,
            model,
        };
        self.shown = Some((id.into(), Arc::new(writing)));
        Ok(())
    }

    pub(super) fn write(&self, id: &str, chunk: &Value) {
        if let Some((_, writing)) = self.shown.as_ref().filter(|(shown, _)| shown == id) {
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
