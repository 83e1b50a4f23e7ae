//! A webhook's receiver on loopback.

use std::{convert::Infallible, sync::Arc};

use axum::{
    Router,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
    routing::{any, post},
};
use futures_util::stream;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::TcpListener;

use crate::{AppBuilder, eventually};

pub const WEBHOOK_SECRET: &str = "whsec_dGhlIHNlY3JldCBvZiB0aGUgdGVzdHMnIHdlYmhvb2tz";

#[derive(Clone)]
pub struct Receiver {
    pub url: String,
    seen: Arc<Mutex<(Manner, Vec<Attempt>)>>,
}

/// How a receiver answers.
#[derive(Clone, Copy)]
pub enum Manner {
    Accepts,
    Refuses,
    Hangs,
    /// To a page that answers 200.
    Redirects,
    /// With 200, and a body without end.
    Rambles,
}

#[derive(Clone)]
pub struct Attempt {
    pub headers: HeaderMap,
    pub body: String,
    pub event: Value,
}

impl Receiver {
    pub async fn start(manner: Manner) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook?token=hush", listener.local_addr().unwrap());
        let receiver = Self { url, seen: Arc::new(Mutex::new((manner, Vec::new()))) };
        let router = Router::new().route("/hook", post(receive)).route("/sign-in", any(async || "Sign in"));
        tokio::spawn(axum::serve(listener, router.with_state(receiver.clone())).into_future());
        receiver
    }

    pub fn from_now_on(&self, manner: Manner) {
        self.seen.lock().0 = manner;
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        self.seen.lock().1.clone()
    }

    /// Waits for at least this many attempts, and returns the events of all that there are.
    pub async fn events(&self, count: usize) -> Vec<Value> {
        eventually(&format!("{count} events have come"), async || self.attempts().len() >= count).await;
        self.attempts().into_iter().map(|attempt| attempt.event).collect()
    }
}

impl AppBuilder {
    /// Adds a `[[webhooks]]` entry with these further keys.
    #[must_use]
    pub fn webhook(self, receiver: &Receiver, keys: &str) -> Self {
        self.config(&format!("[[webhooks]]\nurl = '{}'\nsecret = '{WEBHOOK_SECRET}'\n{keys}", receiver.url))
    }
}

async fn receive(State(receiver): State<Receiver>, headers: HeaderMap, body: String) -> Response {
    let manner = {
        let mut seen = receiver.seen.lock();
        seen.1.push(Attempt { headers, event: body.parse().unwrap(), body });
        seen.0
    };
    match manner {
        Manner::Accepts => StatusCode::NO_CONTENT.into_response(),
        Manner::Refuses => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        Manner::Hangs => std::future::pending().await,
        Manner::Redirects => Redirect::to("/sign-in").into_response(),
        Manner::Rambles => Body::from_stream(stream::repeat(Ok::<_, Infallible>("and so on "))).into_response(),
    }
}
