//! One thread on a server.

use std::{future::ready, path::Path};

use everthread_app::Env;
use everthread_core::id::{RouteKey, ThreadId};
use everthread_network::Network;
use futures_util::{StreamExt, stream::BoxStream};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use serde_json::Value;
use sse_stream::SseStream;

use crate::{Error, Result};

/// Event types with their data. The stream just ends if the connection breaks.
pub(super) type Frames = BoxStream<'static, (String, Value)>;

pub(super) struct Remote {
    pub(super) thread: ThreadId,
    http: Client,
    url: Url,
    token: Option<String>,
}

impl Remote {
    pub(super) fn new(url: Url, token: Option<String>, thread: ThreadId) -> Result<Self> {
        let http = Network::new(&Env::process(), Path::new("")).client(&url, |client| client);
        Ok(Self { thread, http: http.map_err(|error| Error::Refused(error.to_string()))?, url, token })
    }

    /// Null if it does not exist yet.
    pub(super) async fn thread(&self) -> Result<Value> {
        let response = self.send(self.request(Method::GET, ""), Some(StatusCode::NOT_FOUND)).await?;
        Ok(if response.status().is_success() { response.json().await.unwrap_or_default() } else { Value::Null })
    }

    /// That of the graph with this id, or else of the agent. What is wrong with it shows when it is used.
    pub(super) async fn route_of(&self, id: &str) -> RouteKey {
        let listing = async { self.request_to(Method::GET, ["api", "agents"]).send().await?.json().await };
        let listing: Value = listing.await.unwrap_or_default();
        let listed = listing["agents"].as_array().into_iter().flatten().find(|agent| agent["id"] == id);
        listed.and_then(|agent| agent["route"].as_str()).map_or_else(|| RouteKey::agent(id), Into::into)
    }

    pub(super) async fn start(&self, path: &str, body: &Value) -> Result<Frames> {
        self.send(self.request(Method::POST, path).json(body), None).await.map(frames)
    }

    pub(super) async fn attach(&self) -> Result<Frames> {
        self.send(self.request(Method::GET, "runs/stream"), None).await.map(frames)
    }

    /// It is no error if the run has just ended by itself.
    pub(super) async fn cancel(&self) -> Result<()> {
        self.send(self.request(Method::POST, "cancel"), Some(StatusCode::CONFLICT)).await.map(drop)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.request_to(method, ["threads", self.thread.as_str()].into_iter().chain(path.split_terminator('/')))
    }

    fn request_to<'a>(&self, method: Method, path: impl IntoIterator<Item = &'a str>) -> RequestBuilder {
        let mut url = self.url.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        self.token.iter().fold(self.http.request(method, url), RequestBuilder::bearer_auth)
    }

    async fn send(&self, request: RequestBuilder, tolerated: Option<StatusCode>) -> Result<Response> {
        let response = request.send().await.map_err(|_| Error::Unreachable(self.url.to_string()))?;
        let status = response.status();
        if status.is_success() || Some(status) == tolerated {
            return Ok(response);
        }
        let body: Value = response.json().await.unwrap_or_default();
        Err(Error::Refused(
            body["error"]["message"].as_str().map_or_else(|| format!("the server answered {status}"), Into::into),
        ))
    }
}

fn frames(response: Response) -> Frames {
    let events = SseStream::from_bytes_stream(response.bytes_stream()).take_while(|event| ready(event.is_ok()));
    let decode = |event: sse_stream::Sse| Some((event.event?, serde_json::from_str(&event.data?).ok()?));
    events.filter_map(move |event| ready(event.ok().and_then(decode))).boxed()
}
