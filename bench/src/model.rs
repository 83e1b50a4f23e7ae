//! The mock model: OpenAI's Chat Completions, streamed, with every event encoded beforehand.

use std::{
    convert::Infallible,
    net::Ipv4Addr,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    body::Body,
    extract::{Path, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
    serve::ListenerExt,
};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use tokio::{net::TcpSocket, sync::watch, time::Instant};

use crate::{
    Result,
    script::{Script, THREAD_BYTES, TOKEN_INTERVAL, TOKENS, TOOL_ROUNDS},
};

struct Model {
    answer: Bytes,
    /// Where each token's event ends in `answer`. The last one takes the closing events with it.
    token_ends: Vec<usize>,
    long_threads_answer: Bytes,
    tool_call: Bytes,
    plan_call: Bytes,
    released: watch::Sender<bool>,
    /// The latest request of each round of the agentic script.
    rounds: Mutex<[Bytes; TOOL_ROUNDS + 1]>,
}

#[derive(Deserialize)]
struct Request<'a> {
    model: Script,
    #[serde(borrow)]
    messages: Vec<Message<'a>>,
}

#[derive(Deserialize)]
struct Message<'a> {
    role: &'a str,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

/// The tokens that the model says it has read. A server warns if that is far fewer than it has sent.
const SHORT_PROMPT: usize = 24;
const LONG_PROMPT: usize = THREAD_BYTES / 4;
const STEP: &str = "Look the order up";

pub(crate) async fn serve(port: u16) -> Result {
    let router = Router::new()
        .route("/ready", get(async || ()))
        .route("/hold", post(async |model: State<Arc<Model>>| _ = model.released.send_replace(false)))
        .route("/release", post(async |model: State<Arc<Model>>| _ = model.released.send_replace(true)))
        .route("/rounds/{round}", get(round))
        .route("/v1/chat/completions", post(complete))
        .with_state(Arc::new(Model::new()));
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    let listener = socket.listen(4096)?.tap_io(|connection| _ = connection.set_nodelay(true));
    Ok(axum::serve(listener, router).await?)
}

async fn round(State(model): State<Arc<Model>>, Path(round): Path<usize>) -> Response {
    model.rounds.lock().ok().and_then(|rounds| rounds.get(round).cloned()).ok_or(StatusCode::NOT_FOUND).into_response()
}

async fn complete(State(model): State<Arc<Model>>, sent: Bytes) -> Response {
    let refuse = |why: String| (StatusCode::BAD_REQUEST, why).into_response();
    let request: Request = match serde_json::from_slice(&sent) {
        Ok(request) => request,
        Err(error) => return refuse(error.to_string()),
    };
    let turn = request.messages.iter().rev().take_while(|message| message.role != "user");
    let results = Vec::from_iter(turn.filter(|it| it.role == "tool").map(|it| it.content.map_or("", RawValue::get)));
    let body = match (request.model, results.first()) {
        (Script::Tool, None) => chunked(at_once(model.tool_call.clone())),
        (Script::Tool, Some(result)) if !result.contains("A17 has shipped") => {
            return refuse(format!("the tool gave {result}"));
        }
        (Script::Agentic, Some(result)) if !result.contains(STEP) => return refuse(format!("the tool gave {result}")),
        (Script::Agentic, _) if sent.len() < THREAD_BYTES => return refuse("the thread is not whole".into()),
        (Script::Agentic, _) => {
            if let Ok(mut rounds) = model.rounds.lock() {
                rounds[results.len().min(TOOL_ROUNDS)] = sent.clone();
            }
            chunked(at_once(
                if results.len() < TOOL_ROUNDS { &model.plan_call } else { &model.long_threads_answer }.clone(),
            ))
        }
        (Script::Tool | Script::Burst | Script::Code, _) => chunked(at_once(model.answer.clone())),
        (Script::Shuffled, _) => chunked(at_once(model.shuffled())),
        (Script::Paced, _) => chunked(model.paced_from(0)),
        (Script::Held, _) => chunked(model.held()),
    };
    ([(header::CONTENT_TYPE, "text/event-stream")], body).into_response()
}

fn at_once(events: Bytes) -> impl Stream<Item = Bytes> {
    stream::iter([events])
}

fn chunked(writes: impl Stream<Item = Bytes> + Send + 'static) -> Body {
    Body::from_stream(writes.map(Ok::<_, Infallible>))
}

impl Model {
    fn new() -> Self {
        let (short_answer, token_ends) = answer(SHORT_PROMPT);
        Self {
            answer: short_answer,
            token_ends,
            long_threads_answer: answer(LONG_PROMPT).0,
            tool_call: call("lookup_order", &json!({"order_id": "A17"}), SHORT_PROMPT),
            plan_call: call("writeTodos", &json!({"todos": [{"content": STEP, "status": "in_progress"}]}), LONG_PROMPT),
            released: watch::Sender::new(false),
            rounds: Mutex::default(),
        }
    }

    fn tokens(&self, from: usize, to: usize) -> Bytes {
        let start = from.checked_sub(1).map_or(0, |previous| self.token_ends[previous]);
        self.answer.slice(start..self.token_ends[to - 1])
    }

    /// The first and the last token stay, since they open and close the answer.
    fn shuffled(&self) -> Bytes {
        let mut tokens = Vec::from_iter((0..TOKENS.len()).map(|index| self.tokens(index, index + 1)));
        fastrand::shuffle(&mut tokens[1..TOKENS.len() - 1]);
        tokens.concat().into()
    }

    /// A real model does not slow down for a busy machine, so a late write carries every token that is due.
    fn paced_from(self: Arc<Self>, first: usize) -> impl Stream<Item = Bytes> {
        stream::unfold((self, first, Instant::now()), |(model, sent, mut due)| async move {
            if sent == TOKENS.len() {
                return None;
            }
            tokio::time::sleep_until(due).await;
            let (now, mut upto) = (Instant::now(), sent);
            while upto < TOKENS.len() && due <= now {
                (upto, due) = (upto + 1, due + TOKEN_INTERVAL);
            }
            Some((model.tokens(sent, upto), (model, upto, due)))
        })
    }

    fn held(self: Arc<Self>) -> impl Stream<Item = Bytes> {
        let first = at_once(self.tokens(0, 1));
        let rest = async move {
            _ = self.released.subscribe().wait_for(|released| *released).await;
            self.paced_from(1)
        };
        first.chain(stream::once(rest).flatten())
    }
}

/// With where each token's event ends.
fn answer(read: usize) -> (Bytes, Vec<usize>) {
    let mut answer = delta(json!({"role": "assistant", "content": ""}), None);
    let mut token_ends = Vec::new();
    for (index, token) in TOKENS.iter().enumerate() {
        answer += &delta(json!({"content": token}), None);
        if index + 1 == TOKENS.len() {
            answer += &closing("stop", read, TOKENS.len());
        }
        token_ends.push(answer.len());
    }
    (answer.into(), token_ends)
}

fn call(tool: &str, arguments: &Value, read: usize) -> Bytes {
    let function = json!({"name": tool, "arguments": arguments.to_string()});
    let call = json!({"index": 0, "id": "call_Qm3xT7", "type": "function", "function": function});
    (delta(json!({"role": "assistant", "tool_calls": [call]}), None) + &closing("tool_calls", read, 16)).into()
}

fn delta(delta: Value, finish_reason: Option<&str>) -> String {
    event(json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]), None)
}

fn closing(finish_reason: &str, read: usize, tokens: usize) -> String {
    let usage = json!({"prompt_tokens": read, "completion_tokens": tokens, "total_tokens": read + tokens});
    delta(json!({}), Some(finish_reason)) + &event(json!([]), Some(usage)) + "data: [DONE]\n\n"
}

fn event(choices: Value, usage: Option<Value>) -> String {
    let mut chunk = json!({
        "id": "chatcmpl-8fK2mQ7vXr4TnB9sLw3ZcY6hJd1Ae",
        "object": "chat.completion.chunk",
        "created": 1_790_000_000,
        "model": "mock",
        "choices": choices,
    });
    if let Some(usage) = usage {
        chunk["usage"] = usage;
    }
    format!("data: {chunk}\n\n")
}
