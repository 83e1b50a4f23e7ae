//! A Chat Completions server that follows scripts and, like the real ones, refuses a broken history.

use std::{
    collections::{HashMap, HashSet},
    convert::Infallible,
    ops::Deref,
    sync::Arc,
};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    response::Response,
    routing::post,
};
use futures_util::{StreamExt, stream};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::Semaphore};

use crate::{
    Step, eventually, fail, say,
    steps::{Gate, Piece},
};

#[derive(Clone)]
pub struct Model {
    pub url: String,
    scripts: Scripts,
    window: Arc<Mutex<Window>>,
}

/// Which requests the model refuses, and what it has seen of them.
#[derive(Default)]
pub struct Window {
    /// A request of more tokens, at four bytes each, is refused.
    pub tokens: Option<usize>,
    pub refusals: usize,
    /// A request that holds this text is refused, as if for a damaged image.
    pub refuses: Option<&'static str>,
    /// Answers a request for a summary.
    pub summary: Option<Step>,
    /// Its first step answers each request for a title.
    pub titles: Option<Script>,
    /// The records that it was asked to sum up.
    pub records: Vec<String>,
}

type Scripts = Arc<Mutex<Vec<Script>>>;

/// Dereferences to the user text that selects it. Step n answers the nth model call after that text.
#[derive(Clone)]
pub struct Script {
    cue: String,
    steps: Arc<[Step]>,
    gate: Gate,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Default)]
struct Seen {
    requests: Vec<Value>,
    attempts: HashMap<usize, usize>,
    paused: usize,
}

impl Model {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let model = Self {
            url: format!("http://{}/v1", listener.local_addr().unwrap()),
            scripts: Scripts::default(),
            window: Arc::default(),
        };
        let router = Router::new()
            .route("/v1/chat/completions", post(answer))
            .route("/v1/embeddings", post(embed))
            .layer(DefaultBodyLimit::disable());
        tokio::spawn(axum::serve(listener, router.with_state(model.clone())).into_future());
        model
    }

    pub fn window(&self) -> MutexGuard<'_, Window> {
        self.window.lock()
    }

    pub fn script(&self, steps: impl IntoIterator<Item = Step>) -> Script {
        let mut scripts = self.scripts.lock();
        let cue = format!("<script {}>", scripts.len());
        let script =
            Script { cue, steps: steps.into_iter().collect(), gate: Arc::new(Semaphore::new(0)), seen: Arc::default() };
        scripts.push(script.clone());
        script
    }
}

impl Script {
    /// Lets one paused stream go on, now or when it gets there.
    pub fn release(&self) {
        self.gate.add_permits(1);
    }

    /// Waits until exactly `count` streams are paused. One that the server has hung up on no longer counts.
    pub async fn until_paused(&self, count: usize) {
        eventually(&format!("{count} model streams are paused"), async || self.seen.lock().paused == count).await;
    }

    pub fn requests(&self) -> Vec<Value> {
        self.seen.lock().requests.clone()
    }

    /// The latest request's messages, as `role: text`.
    pub fn history(&self) -> Vec<String> {
        let line = |message: &Value| format!("{}: {}", message["role"].as_str().unwrap(), text_of(&message["content"]));
        self.requests().last().expect("the model was not asked")["messages"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    /// The tool results in the latest request.
    pub fn results(&self) -> Vec<String> {
        self.history().iter().filter_map(|line| line.strip_prefix("tool: ")).map(Into::into).collect()
    }

    fn step_for(&self, request: &Value, replies: usize) -> Step {
        let mut seen = self.seen.lock();
        seen.requests.push(request.clone());
        let attempt = seen.attempts.entry(replies).and_modify(|attempt| *attempt += 1).or_default();
        let first = self.steps.get(replies).cloned().unwrap_or_else(|| say("ok"));
        (0..*attempt).fold(first, |step, _| step.retry.as_deref().cloned().unwrap_or(step))
    }

    async fn pause(self) {
        struct Counted(Arc<Mutex<Seen>>);
        impl Drop for Counted {
            fn drop(&mut self) {
                self.0.lock().paused -= 1;
            }
        }
        self.seen.lock().paused += 1;
        let _counted = Counted(self.seen.clone());
        self.gate.acquire().await.unwrap().forget();
    }
}

impl Window {
    fn step_for(&mut self, messages: &[Value]) -> Option<Step> {
        if self.tokens.is_some_and(|tokens| json!(messages).to_string().len() / 4 > tokens) {
            self.refusals += 1;
            return Some(fail(400, "This model's maximum context length was exceeded"));
        }
        if self.refuses.is_some_and(|text| json!(messages).to_string().contains(text)) {
            return Some(fail(400, "Could not process image"));
        }
        text_of(&messages[0]["content"]).starts_with("You keep notes").then(|| {
            self.records.push(text_of(&messages[1]["content"]));
            self.summary.clone().unwrap_or_else(|| say(&format!("Notes {}", self.records.len())))
        })
    }
}

impl Deref for Script {
    type Target = str;

    fn deref(&self) -> &str {
        &self.cue
    }
}

async fn answer(State(Model { scripts, window, .. }): State<Model>, Json(request): Json<Value>) -> Response {
    let messages = request["messages"].as_array().unwrap();
    let cued =
        messages.iter().enumerate().rev().filter(|(_, message)| message["role"] == "user").find_map(|(at, message)| {
            let text = text_of(&message["content"]);
            Some((at, scripts.lock().iter().rfind(|script| text.contains(&script.cue))?.clone()))
        });
    let titles = window.lock().titles.clone().filter(|_| text_of(&messages[0]["content"]).starts_with("You name"));
    let cued = titles.map(|script| (0, script)).or(cued);
    let forced = history_fault(messages).map(|fault| fail(400, fault)).or_else(|| window.lock().step_for(messages));
    let step = match (forced, &cued) {
        (Some(step), _) => step,
        (None, Some((at, script))) => {
            script.step_for(&request, messages[*at..].iter().filter(|message| message["role"] == "assistant").count())
        }
        (None, None) => say("ok"),
    };
    let pieces = stream::iter(step.pieces).filter_map(move |piece| {
        let script = cued.clone().map(|(_, script)| script);
        async move {
            match piece {
                Piece::Bytes(bytes) => return Some(Ok::<_, Infallible>(bytes)),
                Piece::Pause => script?.pause().await,
            }
            None
        }
    });
    let kind = if step.status == 200 { "text/event-stream" } else { "application/json" };
    let head = Response::builder().status(step.status).header("content-type", kind).header("retry-after", "0");
    head.body(Body::from_stream(pieces)).unwrap()
}

/// Embeds a text by which of two topics it touches: drinks and pets.
async fn embed(Json(request): Json<Value>) -> Json<Value> {
    let topics = [["oolong", "beverage"], ["terrier", "animal"]];
    let vector =
        |text: &Value| topics.map(|words| u8::from(words.iter().any(|word| text.as_str().unwrap().contains(word))));
    let entry = |(index, text)| json!({ "index": index, "embedding": [vector(text)[0], vector(text)[1], 0.01] });
    Json(json!({ "data": request["input"].as_array().unwrap().iter().enumerate().map(entry).collect::<Vec<_>>() }))
}

/// The text of a `content` that is a string or a list of parts.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

fn history_fault(messages: &[Value]) -> Option<&'static str> {
    let (mut open, mut used) = (HashSet::new(), HashSet::new());
    for message in messages {
        if message["role"] == "tool" {
            if !open.remove(message["tool_call_id"].as_str().unwrap_or_default()) {
                return Some("a result answers no call");
            }
            continue;
        }
        let calls = message["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
        if !open.is_empty() {
            break;
        } else if message["role"] == "assistant" && calls.is_empty() && text_of(&message["content"]).is_empty() {
            return Some("an assistant message is empty");
        }
        for call in calls {
            let id = call["id"].as_str().unwrap_or_default();
            if id.is_empty() || !used.insert(id) {
                return Some("a call id is blank or used twice");
            } else if serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap()).is_err() {
                return Some("arguments are not JSON");
            }
            open.insert(id);
        }
    }
    (!open.is_empty()).then_some("a call has no result")
}
