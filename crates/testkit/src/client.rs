//! An HTTP client, with short forms for the Agent Protocol.

pub use reqwest::Method;
use reqwest::{RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use crate::{PATIENCE, Sse, eventually, text_of};

#[derive(Clone)]
pub struct Client {
    pub url: String,
    http: reqwest::Client,
    pub(crate) headers: HeaderMap,
    route: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    /// Null unless the body is JSON.
    pub json: Value,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = response.bytes().await.unwrap().to_vec();
        Self { status, headers, json: serde_json::from_slice(&bytes).unwrap_or_default(), bytes }
    }

    /// The body of a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{} {}", self.status, self.json);
        self.json
    }

    /// A refusal's status and code, in either protocol's form. The code of a plain one is empty.
    pub fn code(&self) -> (u16, &str) {
        let error = &self.json["error"];
        (self.status, error["details"]["code"].as_str().or(error["code"].as_str()).unwrap_or_default())
    }

    /// The status of a refusal that has the Thread Client API's error body.
    #[track_caller]
    pub fn refusal(&self) -> u16 {
        let (error, body) = (&self.json["error"], String::from_utf8_lossy(&self.bytes));
        assert!(error["code"].is_string() && error["message"].is_string(), "{} {body}", self.status);
        self.status
    }

    #[track_caller]
    pub fn message(&self) -> &str {
        self.json["error"]["message"].as_str().unwrap_or_else(|| panic!("no error in {}", self.json))
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

/// The messages in a thread's values, as `Class: text` with the class short of its `Message`.
pub fn transcript(values: &Value) -> Vec<String> {
    let line = |message: &Value| {
        let class = message["id"][2].as_str().unwrap().trim_end_matches("Message");
        format!("{class}: {}", text_of(&message["kwargs"]["content"]))
    };
    values["messages"].as_array().unwrap_or_else(|| panic!("no messages in {values}")).iter().map(line).collect()
}

impl Client {
    pub fn new(url: &str) -> Self {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).read_timeout(PATIENCE).build().unwrap();
        Self { url: url.into(), http, headers: HeaderMap::new(), route: "/chat#agent".into() }
    }

    #[must_use]
    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(name, value.parse().unwrap());
        client
    }

    /// A client whose runs use another agent than `chat`.
    #[must_use]
    pub fn using(&self, agent: &str) -> Self {
        Self { route: format!("/{agent}#agent"), ..self.clone() }
    }

    /// A client whose runs use this workflow.
    #[must_use]
    pub fn using_workflow(&self, name: &str) -> Self {
        Self { route: format!("/{name}#workflow"), ..self.clone() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).headers(self.headers.clone())
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::PUT, path).json(&body)).await
    }

    pub async fn post_raw(&self, path: &str, body: impl Into<reqwest::Body>) -> Reply {
        Reply::to(self.request(Method::POST, path).body(body)).await
    }

    pub async fn metrics(&self) -> String {
        let reply = self.get("/metrics").await;
        assert_eq!((reply.status, reply.header("content-type")), (200, "text/plain; version=0.0.4; charset=utf-8"));
        String::from_utf8(reply.bytes).unwrap()
    }

    /// Waits for these lines, less their prefix, since a client may hear of a change just before it is counted.
    pub async fn until_metrics(&self, lines: &[&str]) {
        for wanted in lines {
            let shown =
                async || self.metrics().await.lines().any(|line| line.strip_prefix("everthread_") == Some(wanted));
            eventually(&format!("{wanted} is shown"), shown).await;
        }
    }

    pub fn run_body(&self, text: &str) -> Value {
        json!({ "route": self.route, "input": { "messages": [{ "role": "user", "content": text }] } })
    }

    pub async fn wait(&self, thread: &str, text: &str) -> Reply {
        self.post(&format!("/threads/{thread}/runs/wait"), self.run_body(text)).await
    }

    pub async fn stream(&self, thread: &str, text: &str) -> Sse {
        Sse::open(self.request(Method::POST, &format!("/threads/{thread}/runs/stream")).json(&self.run_body(text)))
            .await
    }

    pub async fn wait_with(&self, thread: &str, input: Value) -> Reply {
        self.post(&format!("/threads/{thread}/runs/wait"), json!({ "route": self.route, "input": input })).await
    }

    pub async fn stream_with(&self, thread: &str, input: Value) -> Sse {
        let body = json!({ "route": self.route, "input": input });
        Sse::open(self.request(Method::POST, &format!("/threads/{thread}/runs/stream")).json(&body)).await
    }

    pub async fn attach(&self, thread: &str) -> Sse {
        Sse::open(self.request(Method::GET, &format!("/threads/{thread}/runs/stream"))).await
    }

    /// Runs until the thread parks, and returns its interrupts.
    pub async fn park(&self, thread: &str, text: &str) -> Vec<Value> {
        let stream = self.stream(thread, text).await.finish().await;
        assert!(stream.names().ends_with(&["interrupt", "done"]), "{:?}", stream.frames);
        stream.all("interrupt")
    }

    pub fn resume_body(&self, interrupts: &[Value], choice: &str) -> Value {
        let entry = |interrupt: &Value| json!({ "interruptId": interrupt["interruptId"], "status": "resolved", "payload": choice });
        json!({ "route": self.route, "resume": interrupts.iter().map(entry).collect::<Vec<_>>() })
    }

    pub async fn resume(&self, thread: &str, interrupts: &[Value], choice: &str) -> Sse {
        Sse::open(
            self.request(Method::POST, &format!("/threads/{thread}/resume"))
                .json(&self.resume_body(interrupts, choice)),
        )
        .await
    }

    pub async fn pending(&self, thread: &str) -> Vec<Value> {
        self.get(&format!("/threads/{thread}/pending_interrupts")).await.ok()["interrupts"].as_array().unwrap().clone()
    }

    pub async fn turns(&self, thread: &str) -> Vec<Value> {
        self.get(&format!("/threads/{thread}/turns")).await.ok()["turns"]["turns"].as_array().unwrap().clone()
    }

    pub async fn cancel(&self, thread: &str) -> Reply {
        self.post_raw(&format!("/threads/{thread}/cancel"), "").await
    }

    pub async fn status(&self, thread: &str) -> String {
        self.get(&format!("/threads/{thread}")).await.ok()["status"].as_str().unwrap().into()
    }

    pub async fn state(&self, thread: &str) -> Value {
        self.get(&format!("/threads/{thread}/state")).await.ok()
    }

    pub async fn transcript(&self, thread: &str) -> Vec<String> {
        transcript(&self.state(thread).await["values"])
    }

    /// Waits until the thread has no run, and returns its transcript.
    pub async fn settled(&self, thread: &str) -> Vec<String> {
        eventually("the run has settled", async || self.status(thread).await != "busy").await;
        self.transcript(thread).await
    }
}
