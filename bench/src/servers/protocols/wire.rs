//! Requests to one agent, with a count of the bytes that come back.

use std::cell::Cell;

use futures_util::{Stream, TryStreamExt};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use sse_stream::{Sse, SseStream};

use crate::{
    Result,
    script::Script,
    servers::{
        Event, Server,
        answer::{Heard, send},
        everthread::User,
        name_and_data,
    },
};

pub(super) struct Wire<'a> {
    server: &'a Server,
    pub(super) script: Script,
    bytes_received: Cell<usize>,
}

impl<'a> Wire<'a> {
    pub(super) fn new(server: &'a Server, script: Script) -> Self {
        Self { server, script, bytes_received: Cell::new(0) }
    }

    pub(super) fn agent(&self) -> &'static str {
        self.script.name()
    }

    pub(super) fn bytes_received(&self) -> usize {
        self.bytes_received.get()
    }

    pub(super) fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        self.server.http.post(format!("{}{path}", self.server.url)).bearer_auth(User::Busy.token()).json(body)
    }

    /// Reads the request's stream to its end, and checks it.
    pub(super) async fn turn(&self, request: RequestBuilder, understand: fn(&Sse) -> Result<Event>) -> Result {
        let (mut events, mut heard) = (self.events(send(request).await?), Heard::default());
        while let Some(event) = events.try_next().await? {
            heard.note(&event, understand)?;
        }
        heard.check()
    }

    /// The response's events, without those that only keep it alive or give a cursor.
    pub(super) fn events(&self, response: Response) -> impl Stream<Item = Result<Sse>> + Unpin {
        let body = response.bytes_stream().inspect_ok(|bytes| self.count(bytes));
        let events = SseStream::from_bytes_stream(body).err_into();
        Box::pin(events.try_filter(|event| std::future::ready(!name_and_data(event).1.is_empty())))
    }

    pub(super) async fn json(&self, response: Response) -> Result<Value> {
        let body = response.bytes().await?;
        self.count(&body);
        Ok(serde_json::from_slice(&body)?)
    }

    fn count(&self, bytes: &[u8]) {
        self.bytes_received.update(|count| count + bytes.len());
    }
}

pub(super) fn json_of(event: &Sse) -> Result<Value> {
    Ok(serde_json::from_str(name_and_data(event).1)?)
}

/// Whether the event is the `[DONE]` that follows the JSON ones in some protocols. It comes after a failure too.
pub(super) fn is_done(event: &Sse) -> bool {
    name_and_data(event).1 == "[DONE]"
}

pub(super) fn text(value: &Value) -> Result<Event> {
    Ok(Event::Text(value.as_str().ok_or("a piece of the answer is not text")?.to_owned()))
}
