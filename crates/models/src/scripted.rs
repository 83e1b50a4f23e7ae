//! The `scripted` provider: answers from the app's fixture, so that agents can be tried offline.

use std::sync::Arc;

use async_trait::async_trait;
use everthread_app::{Script, ScriptStep};
use everthread_core::message::{Call, Channel, Delta, Finish, Message, Part, Role};
use serde_json::Value;

use crate::{
    Completion, Error, Model, Request, Sink,
    adapter::{Adapter, ModelInput},
    openai_chat::OpenAiChat,
};

pub(crate) struct Scripted {
    pub(crate) model: everthread_app::Model,
    pub(crate) script: Arc<Script>,
}

#[async_trait]
impl Model for Scripted {
    async fn generate(&self, request: &Request<'_>, sink: &mut dyn Sink) -> Result<Completion, Error> {
        // It has no wire format of its own, so an author is shown the commonest.
        let body = || OpenAiChat.body(&ModelInput::new(&self.model, request, &OpenAiChat)).unwrap_or_default();
        sink.sending(&|| String::from_utf8_lossy(&body()).into());
        let turn = Turn::latest(request.messages);
        let echo = ScriptStep { say: Some(turn.echo().into()), ..ScriptStep::default() };
        let parts = perform(turn.step(&self.script).unwrap_or(&echo), request, sink).await;
        let (provider, model) = (self.model.provider.name.clone(), self.model.name.clone());
        Ok(Completion { provider, model, parts, usage: None, finish: Finish::Complete })
    }
}

/// Streams the reply that `step` gives to `request`, and returns it.
pub async fn perform(step: &ScriptStep, request: &Request<'_>, sink: &mut dyn Sink) -> Vec<Part> {
    let (turn, mut parts) = (Turn::latest(request.messages), Vec::new());
    if let Some(thought) = step.think.clone().filter(|thought| !thought.is_empty()) {
        stream(&thought, Channel::Reasoning, sink).await;
        parts.push(Part::Reasoning(thought));
    }
    if let Some(text) = step.say.as_deref().map(|say| turn.fill(say)).filter(|text| !text.is_empty()) {
        stream(&text, Channel::Text, sink).await;
        parts.push(Part::Text(text));
    }
    for (name, args) in &step.calls {
        let arguments = Value::Object(args.clone()).to_string();
        let call = Call { id: sink.call_id(""), name: name.clone(), arguments };
        let channel = Channel::Arguments { call: call.id.clone(), tool: name.clone() };
        sink.delta(Delta { channel, text: call.arguments.clone() });
        parts.push(Part::Call(call));
    }
    if turn.results.is_none() && parts.iter().all(|part| matches!(part, Part::Reasoning(_))) {
        stream(NOTHING_TO_SAY, Channel::Text, sink).await;
        parts.push(Part::Text(NOTHING_TO_SAY.into()));
    }
    parts
}

/// Stands in for the echo of a message that is only an image, say: a user's message always gets an answer.
const NOTHING_TO_SAY: &str = "(no text)";

async fn stream(text: &str, channel: Channel, sink: &mut dyn Sink) {
    for word in text.split_inclusive(char::is_whitespace) {
        sink.delta(Delta { channel: channel.clone(), text: word.into() });
        // Echoing a huge message must leave room for viewers and for a cancel.
        tokio::task::coop::consume_budget().await;
    }
}

/// The latest user message, and what has happened since.
struct Turn {
    input: String,
    replies: usize,
    /// Of the latest calls, one a line.
    results: Option<String>,
}

impl Turn {
    fn latest(messages: &[Arc<Message>]) -> Self {
        let user = messages.iter().rposition(|message| message.role == Role::User);
        let since = &messages[user.map_or(0, |at| at + 1)..];
        let batch = since.rsplit(|message| message.role != Role::Tool).find(|batch| !batch.is_empty());
        Self {
            input: user.map(|at| messages[at].text().into_owned()).unwrap_or_default(),
            replies: since.iter().filter(|message| message.role == Role::Assistant).count(),
            results: batch.map(|batch| batch.iter().map(|result| result.text()).collect::<Vec<_>>().join("\n")),
        }
    }

    fn step<'a>(&self, script: &'a Script) -> Option<&'a ScriptStep> {
        let input = self.input.to_lowercase();
        let fits = |when: &String| input.contains(&when.to_lowercase());
        script.scenes.iter().find(|scene| scene.when.as_ref().is_none_or(fits))?.steps.get(self.replies)
    }

    fn echo(&self) -> &'static str {
        if self.results.is_some() { "{result}" } else { "{input}" }
    }

    /// Fills both placeholders in one pass, so that one inside the user's own text stays text.
    fn fill(&self, template: &str) -> String {
        let results = self.results.as_deref().unwrap_or_default();
        template.split("{input}").map(|piece| piece.replace("{result}", results)).collect::<Vec<_>>().join(&self.input)
    }
}
