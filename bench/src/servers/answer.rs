//! Reads a turn's stream, and checks it.

use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use reqwest::{RequestBuilder, Response};
use sse_stream::{Sse, SseStream};

use super::{Event, Product};
use crate::{
    Result,
    script::{ANSWER, Script},
};

/// A stream that has given its first token. Dropping it closes its connection.
pub(crate) struct Answer {
    product: &'static dyn Product,
    events: BoxStream<'static, std::result::Result<Sse, sse_stream::Error>>,
    heard: Heard,
}

impl Answer {
    pub(super) async fn begin(product: &'static dyn Product, script: Script, request: RequestBuilder) -> Result<Self> {
        let events = SseStream::from_bytes_stream(send(request).await?.bytes_stream()).boxed();
        let mut answer =
            Self { product, events, heard: Heard { is_shuffled: script == Script::Shuffled, ..Heard::default() } };
        while answer.heard.text.is_empty() {
            if !answer.read_event().await? {
                return Err("a stream ended with no text".into());
            }
        }
        Ok(answer)
    }

    /// Fails unless the stream carries exactly the model's text, and reports success.
    pub(crate) async fn finish(mut self) -> Result {
        while self.read_event().await? {}
        self.heard.check()
    }

    async fn read_event(&mut self) -> Result<bool> {
        let Some(event) = self.events.try_next().await? else { return Ok(false) };
        self.heard.note(&event, |event| self.product.understand(event))?;
        Ok(true)
    }
}

/// What a stream has said of its turn so far.
#[derive(Default)]
pub(super) struct Heard {
    text: String,
    is_shuffled: bool,
    pub(super) succeeded: bool,
}

impl Heard {
    pub(super) fn note(&mut self, event: &Sse, understand: impl FnOnce(&Sse) -> Result<Event>) -> Result {
        match understand(event).map_err(|error| format!("{error}: {event:?}"))? {
            Event::Text(text) => self.text += &text,
            Event::Success => self.succeeded = true,
            Event::Other => {}
        }
        Ok(())
    }

    /// Fails unless that is exactly the model's text, and a report of success.
    pub(super) fn check(&self) -> Result {
        let sorted = |text: &str| {
            let mut bytes = Vec::from(text);
            bytes.sort_unstable();
            bytes
        };
        if self.text != *ANSWER && !(self.is_shuffled && sorted(&self.text) == sorted(&ANSWER)) {
            return Err(format!("a stream had the wrong text: {:?}", self.text).into());
        }
        if !self.succeeded {
            return Err("a stream ended without reporting success".into());
        }
        Ok(())
    }
}

/// Makes a refusal an error that has its body.
pub(super) async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await?;
    if response.status().is_success() {
        return Ok(response);
    }
    let refusal = format!("{} got {}", response.url().path(), response.status());
    Err(format!("{refusal}: {}", response.text().await?).into())
}
