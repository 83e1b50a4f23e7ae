//! Small constructors, so that a test reads as its scenario.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use everthread_app::{Api, Model, Profile, Provider, Sampling, Schema, Timeouts};
use everthread_core::{
    id::CallId,
    message::{Call, CallStatus, Channel, Delta, Finish, Media, Message, Part, Reply, Role, Source, ToolSpec},
    time::Micros,
};
use everthread_models::{Client, Completion, Decoder, Error, ErrorKind, Request, Sink};
use serde_json::{Value, json};

use crate::server::{Answer, Server};

pub(crate) const DONE: &str = "data: [DONE]\n\n";

pub(crate) type Outcome = Result<Completion, Error>;

/// A sink that mints `minted-N` for a blank or repeated id.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Recorder {
    pub(crate) deltas: Vec<Delta>,
    pub(crate) ids: Vec<CallId>,
    pub(crate) retries: Vec<(String, Duration)>,
}

impl Sink for Recorder {
    fn delta(&mut self, delta: Delta) {
        assert_ne!(delta.text, "");
        self.deltas.push(delta);
    }

    fn call_id(&mut self, proposed: &str) -> CallId {
        let usable = !proposed.is_empty() && !self.ids.contains(&proposed.into());
        let id = CallId::from(if usable { proposed.into() } else { format!("minted-{}", self.ids.len()) });
        self.ids.push(id.clone());
        id
    }

    fn retrying(&mut self, error: &Error, wait: Duration) {
        self.retries.push((error.to_string(), wait));
    }
}

impl Recorder {
    pub(crate) fn texts(&self) -> Vec<&str> {
        self.deltas.iter().map(|delta| delta.text.as_str()).collect()
    }

    fn streamed(&self, channel: &Channel) -> String {
        self.deltas.iter().filter(|delta| delta.channel == *channel).map(|delta| delta.text.as_str()).collect()
    }
}

/// A call to the model `p/m`, with one attempt, that a test changes as it needs.
#[derive(Clone)]
pub(crate) struct Ask {
    pub(crate) provider: Provider,
    pub(crate) profile: Profile,
    pub(crate) system: String,
    pub(crate) messages: Vec<Arc<Message>>,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) sampling: Sampling,
    pub(crate) output: Option<Schema>,
}

pub(crate) fn ask() -> Ask {
    ask_after([user("hi")])
}

pub(crate) fn ask_after(messages: impl IntoIterator<Item = Message>) -> Ask {
    let provider = Provider {
        name: "p".into(),
        api: Api::OpenAiChat,
        base_url: String::new(),
        api_key: None,
        api_key_command: Vec::new(),
        cloud: None,
        headers: BTreeMap::new(),
        timeouts: Timeouts::default(),
        attempts: 1,
    };
    let (profile, sampling) = (Profile::default(), Sampling::default());
    let messages = messages.into_iter().map(Arc::new).collect();
    Ask { provider, profile, system: String::new(), messages, tools: Vec::new(), sampling, output: None }
}

impl Ask {
    pub(crate) fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub(crate) fn attempts(self, attempts: u32) -> Self {
        self.with(|ask| ask.provider.attempts = attempts)
    }

    pub(crate) fn model(&self, url: &str) -> Model {
        let provider = Arc::new(Provider { base_url: url.into(), ..self.provider.clone() });
        Model { provider, name: "m".into(), profile: self.profile.clone() }
    }

    pub(crate) fn request(&self) -> Request<'_> {
        let Self { system, messages, tools, sampling, output, .. } = self;
        Request { system, messages, tools, sampling: *sampling, output: output.as_ref() }
    }

    pub(crate) async fn of(&self, models: &[Model]) -> (Outcome, Recorder) {
        let mut sink = Recorder::default();
        (Client::default().model(models).generate(&self.request(), &mut sink).await, sink)
    }

    pub(crate) async fn at(&self, url: &str) -> (Outcome, Recorder) {
        self.of(&[self.model(url)]).await
    }

    /// The outcome, and the bodies of the requests that it took.
    pub(crate) async fn answered(&self, answers: impl IntoIterator<Item = Answer>) -> (Outcome, Vec<Value>) {
        let server = Server::start(answers).await;
        (self.at(&server.url).await.0, server.bodies())
    }

    pub(crate) async fn body(&self) -> Value {
        let (outcome, mut bodies) = self.answered([says("ok")]).await;
        assert_eq!((outcome, bodies.len()), (said("ok"), 1));
        bodies.remove(0)
    }

    /// Reads `body` over HTTP. Checks that it reads the same when split at any byte and at every byte, and that the
    /// deltas add up to the completion.
    pub(crate) async fn read(&self, body: impl AsRef<[u8]>) -> (Outcome, Recorder) {
        let (body, model) = (body.as_ref(), self.model(""));
        let whole = self.at(&Server::start([Answer::ok(body)]).await.url).await;
        let in_two = (1..body.len()).map(|at| vec![&body[..at], &body[at..]]);
        for pieces in in_two.chain([body.chunks(1).collect()]) {
            let (cut, mut sink) = (pieces.first().map(|piece| piece.len()), Recorder::default());
            let decoder = match model.provider.api {
                Api::Anthropic => Decoder::anthropic,
                Api::OpenAiResponses => Decoder::openai_responses,
                Api::Gemini => Decoder::gemini,
                _ => Decoder::openai_chat,
            };
            let outcome = decoder(&model, &self.request()).replay(pieces, &mut sink);
            assert_eq!((&outcome, &sink), (&whole.0, &whole.1), "first cut at {cut:?}");
        }
        for part in whole.0.iter().flat_map(|completion| &completion.parts) {
            let (channel, text) = match part {
                Part::Text(text) => (Channel::Text, text),
                Part::Reasoning(text) => (Channel::Reasoning, text),
                Part::Call(it) => (Channel::Arguments { call: it.id.clone(), tool: it.name.clone() }, &it.arguments),
                Part::Media(_) | Part::Replay(_) => continue,
            };
            assert_eq!(whole.1.streamed(&channel), *text);
        }
        whole
    }
}

pub(crate) async fn read(body: impl AsRef<[u8]>) -> Outcome {
    ask().read(body).await.0
}

pub(crate) fn event(data: impl ToString) -> String {
    format!("data: {}\n\n", data.to_string())
}

/// Takes JSON text too, for what a `Value` cannot hold.
pub(crate) fn delta(delta: impl ToString) -> String {
    event(format!(r#"{{"choices":[{{"index":0,"delta":{}}}]}}"#, delta.to_string()))
}

pub(crate) fn word(text: &str) -> String {
    delta(json!({ "content": text }))
}

pub(crate) fn finish(reason: &str) -> String {
    event(json!({ "choices": [{ "delta": {}, "finish_reason": reason }] }))
}

pub(crate) fn stream(deltas: impl IntoIterator<Item = impl ToString>, reason: &str) -> String {
    deltas.into_iter().map(delta).collect::<String>() + &finish(reason) + DONE
}

pub(crate) fn says(text: &str) -> Answer {
    Answer::ok(word(text) + &finish("stop") + DONE)
}

pub(crate) fn completion(parts: impl Into<Vec<Part>>) -> Completion {
    Completion { provider: "p".into(), model: "m".into(), parts: parts.into(), usage: None, finish: Finish::Complete }
}

pub(crate) fn said(words: &str) -> Outcome {
    Ok(completion([text(words)]))
}

pub(crate) fn failed(kind: ErrorKind, message: &str) -> Outcome {
    Err(Error { kind, provider: "p".into(), model: "m".into(), message: message.into() })
}

pub(crate) fn text(text: &str) -> Part {
    Part::Text(text.into())
}

pub(crate) fn thought(text: &str) -> Part {
    Part::Reasoning(text.into())
}

pub(crate) fn call(id: &str, name: &str, arguments: &str) -> Part {
    Part::Call(Call { id: id.into(), name: name.into(), arguments: arguments.into() })
}

pub(crate) fn file(name: &str, mime_type: &str, base64: &str) -> Part {
    Part::Media(Media { mime_type: mime_type.into(), name: Some(name.into()), source: Source::Base64(base64.into()) })
}

pub(crate) fn tool(name: &str) -> ToolSpec {
    ToolSpec { name: name.into(), description: String::new(), parameters: json!({ "type": "object" }) }
}

pub(crate) fn user(text: &str) -> Message {
    Message::from_text(Role::User, text)
}

pub(crate) fn reply_by(provider: &str, parts: impl Into<Vec<Part>>) -> Message {
    let (provider, model) = (provider.into(), "m".into());
    let reply = Reply { provider, model, started_at: Micros(0), finish: Finish::Complete, usage: None };
    Message { reply: Some(reply), ..Message::new(Role::Assistant, parts.into()) }
}

/// A user's "hi", a reply of `parts`, and the result "done" for each of its calls.
pub(crate) fn round(provider: &str, parts: impl Into<Vec<Part>>) -> Vec<Message> {
    let reply = reply_by(provider, parts);
    let results: Vec<_> = reply.calls().map(|call| Message::result_of(call, CallStatus::Completed, "done")).collect();
    [user("hi"), reply].into_iter().chain(results).collect()
}

pub(crate) fn wire_call(id: &str, name: &str, arguments: &str) -> Value {
    json!({ "type": "function", "id": id, "function": { "name": name, "arguments": arguments } })
}
