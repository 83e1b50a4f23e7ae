//! One model call: what goes in, what streams out, and what is left at the end.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use everthread_app::{Sampling, Schema};
use everthread_core::{
    id::CallId,
    message::{Delta, Finish, Message, Part, Role, ToolSpec, Usage},
};

use crate::Error;

/// Something that writes the next message of a conversation.
#[async_trait]
pub trait Model: Send + Sync {
    /// Streams one reply into `sink`, and returns it whole. Dropping the future closes the connection.
    async fn generate(&self, request: &Request<'_>, sink: &mut dyn Sink) -> Result<Completion, Error>;
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub system: &'a str,
    /// Already repaired: each call has its result right after it, in call order.
    pub messages: &'a [Arc<Message>],
    pub tools: &'a [ToolSpec],
    pub sampling: Sampling,
    /// The schema of the final answer. The model is only asked for it: [`crate::read_output`] checks the reply.
    pub output: Option<&'a Schema>,
}

impl Request<'_> {
    /// The system prompt, what was said, and the arguments of calls.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        let said = self.messages.iter().flat_map(|message| &message.parts).filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Call(call) => Some(call.arguments.as_str()),
            Part::Reasoning(_) | Part::Media(_) | Part::Replay(_) => None,
        });
        std::iter::once(self.system).chain(said)
    }

    /// The position of the latest user message, where the current turn begins.
    pub(crate) fn turn_start(&self) -> usize {
        self.messages.iter().rposition(|message| message.role == Role::User).unwrap_or(0)
    }
}

/// Takes a reply while it is being written. Nothing is given to it twice.
pub trait Sink: Send {
    /// The text is never empty.
    fn delta(&mut self, delta: Delta);

    /// The id under which a new call is known: the model's, unless that is blank or already used in the thread.
    /// Asked once per call, before its first delta.
    fn call_id(&mut self, proposed: &str) -> CallId;

    /// An attempt has failed after its provider had counted these tokens. Another attempt may follow.
    fn wasted(&mut self, _model: &everthread_app::Model, _usage: Usage) {}

    /// The call has failed and is about to be tried again, on this model or the next, after at least `wait`. It would
    /// otherwise have ended with `error`, so that may be shown to a client.
    fn retrying(&mut self, _error: &Error, _wait: Duration) {}

    /// An attempt is being made. `body` gives its request as JSON, without the provider's secrets.
    fn sending(&mut self, _body: &dyn Fn() -> String) {}
}

/// Takes a reply that is for no viewer.
pub struct Unwatched;

impl Sink for Unwatched {
    fn delta(&mut self, _: Delta) {}

    fn call_id(&mut self, _: &str) -> CallId {
        CallId::generate()
    }
}

/// Notes whether anything has reached a sink. From then on a call is never repeated: viewers would see words twice.
pub(crate) struct Watched<'a> {
    sink: &'a mut dyn Sink,
    pub(crate) touched: bool,
}

impl<'a> Watched<'a> {
    pub(crate) fn new(sink: &'a mut dyn Sink) -> Self {
        Self { sink, touched: false }
    }
}

impl Sink for Watched<'_> {
    fn delta(&mut self, delta: Delta) {
        self.touched = true;
        self.sink.delta(delta);
    }

    fn call_id(&mut self, proposed: &str) -> CallId {
        self.touched = true;
        self.sink.call_id(proposed)
    }

    fn wasted(&mut self, model: &everthread_app::Model, usage: Usage) {
        self.sink.wasted(model, usage);
    }

    fn retrying(&mut self, error: &Error, wait: Duration) {
        self.sink.retrying(error, wait);
    }

    fn sending(&mut self, body: &dyn Fn() -> String) {
        self.sink.sending(body);
    }
}

/// A whole reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    pub provider: String,
    pub model: String,
    /// Without text or calls only when the model has nothing to add to its tools' results.
    pub parts: Vec<Part>,
    pub usage: Option<Usage>,
    /// [`Finish::Complete`], [`Finish::Length`] or [`Finish::Filtered`].
    pub finish: Finish,
}
