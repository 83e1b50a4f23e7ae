//! The mock model: OpenAI's Chat Completions, streamed, with every event encoded beforehand.

use std::{convert::Infallible, net::Ipv4Addr, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
    serve::ListenerExt,
};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{net::TcpSocket, sync::watch, time::Instant};

use crate::{
    Result,
    script::{Script, TOKEN_INTERVAL, TOKENS},
};

struct Model {
    answer: Bytes,
    /// Where each token's event ends in `answer`. The last one takes the closing events with it.
    token_ends: Vec<usize>,
    tool_call: Bytes,
    released: watch::Sender<bool>,
}

#[derive(Deserialize)]
struct Request {
    model: Script,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
}

pub(crate) async fn serve(port: u16) -> Result {
    let router = Router::new()
        .route("/ready", get(async || ()))
        .route("/hold", post(async |model: State<Arc<Model>>| _ = model.released.send_replace(false)))
        .route("/release", post(async |model: State<Arc<Model>>| _ = model.released.send_replace(true)))
        .route("/v1/chat/completions", post(complete))
        .with_state(Arc::new(Model::new()));
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
    let listener = socket.listen(4096)?.tap_io(|connection| _ = connection.set_nodelay(true));
    Ok(axum::serve(listener, router).await?)
}

async fn complete(State(model): State<Arc<Model>>, Json(request): Json<Request>) -> Response {
    let tool_result = request.messages.last().filter(|message| message.role == "tool");
    let body = match (request.model, tool_result) {
        (Script::Tool, None) => chunked(at_once(model.tool_call.clone())),
        (Script::Tool, Some(result)) if !result.content.to_string().contains("A17 has shipped") => {
            return (StatusCode::BAD_REQUEST, format!("the tool gave {}", result.content)).into_response();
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
        let mut answer = delta(json!({"role": "assistant", "content": ""}), None);
        let mut token_ends = Vec::new();
        for (index, token) in TOKENS.iter().enumerate() {
            answer += &delta(json!({"content": token}), None);
            if index + 1 == TOKENS.len() {
                answer += &closing("stop", TOKENS.len());
            }
            token_ends.push(answer.len());
        }
        let function = json!({"name": "lookup_order", "arguments": r#"{"order_id":"A17"}"#});
        let call = json!({"index": 0, "id": "call_Qm3xT7", "type": "function", "function": function});
        let tool_call = delta(json!({"role": "assistant", "tool_calls": [call]}), None) + &closing("tool_calls", 16);
        Self { answer: answer.into(), token_ends, tool_call: tool_call.into(), released: watch::Sender::new(false) }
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

fn delta(delta: Value, finish_reason: Option<&str>) -> String {
    event(json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]), None)
}

fn closing(finish_reason: &str, tokens: usize) -> String {
    let usage = json!({"prompt_tokens": 24, "completion_tokens": tokens, "total_tokens": 24 + tokens});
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
