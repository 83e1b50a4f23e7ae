//! Reads a stream of server-sent events.

use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use crate::PATIENCE;

/// An open stream. A comment is the frame `:`, a retry hint the frame `retry`, `[DONE]` the frame `[DONE]`, and one
/// with neither a name nor a `type` the frame `data`.
pub struct Sse {
    pub response: Response,
    /// What has been read so far.
    pub frames: Vec<(String, Value)>,
    /// The latest `id` among them.
    pub last_id: Option<String>,
    buffer: Vec<u8>,
    /// How much of the buffer is known to hold no end of a frame.
    searched: usize,
    /// When the next frame that is not a comment must have come, since heartbeats would renew a time-out for ever.
    deadline: Option<Instant>,
}

impl Sse {
    pub async fn open(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 200, "{}", response.text().await.unwrap());
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self { response, frames: Vec::new(), last_id: None, buffer: Vec::new(), searched: 0, deadline: None }
    }

    /// Reads up to the next frame of this type, and returns its data.
    pub async fn until(&mut self, wanted: &str) -> Value {
        while let Some((name, data)) = self.next().await {
            if name == wanted {
                return data.clone();
            }
        }
        panic!("the stream ended without {wanted}: {:?}", self.names());
    }

    /// Reads until `holds` is true of the stream so far.
    pub async fn until_true(&mut self, holds: impl Fn(&Self) -> bool) {
        while !holds(self) {
            assert!(self.next().await.is_some(), "the stream ended first: {:?}", self.frames);
        }
    }

    /// Reads to the end.
    pub async fn finish(mut self) -> Self {
        while self.next().await.is_some() {}
        self
    }

    /// The frames' types in order, with each run of one type told once, and no comments.
    pub fn names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.frames.iter().map(|(name, _)| name.as_str()).filter(|name| *name != ":").collect();
        names.dedup();
        names
    }

    pub fn all(&self, wanted: &str) -> Vec<Value> {
        self.frames.iter().filter(|(name, _)| name == wanted).map(|(_, data)| data.clone()).collect()
    }

    /// The `chunk` frames, joined.
    pub fn text(&self) -> String {
        self.all("chunk").iter().map(|chunk| chunk.as_str().unwrap()).collect()
    }

    /// The output of the `done` frame that ended the stream.
    #[track_caller]
    pub fn output(&self) -> &Value {
        let (name, data) = self.frames.last().unwrap();
        assert_eq!(name, "done", "{data}");
        &data["output"]
    }

    async fn next(&mut self) -> Option<&(String, Value)> {
        let deadline = *self.deadline.get_or_insert_with(|| Instant::now() + PATIENCE);
        loop {
            if let Some(found) = self.buffer[self.searched..].windows(2).position(|pair| pair == b"\n\n") {
                let block: Vec<u8> = self.buffer.drain(..std::mem::take(&mut self.searched) + found + 2).collect();
                let text = str::from_utf8(&block).unwrap();
                self.frames.push(parse(text));
                self.last_id = field(text, "id").map(Into::into).or(self.last_id.take());
                self.deadline = block.starts_with(b":").then_some(deadline);
                return self.frames.last();
            }
            self.searched = self.buffer.len().saturating_sub(1);
            let chunk = timeout_at(deadline, self.response.chunk()).await;
            self.buffer.extend(chunk.unwrap_or_else(|_| panic!("no frame came after {:?}", self.names())).unwrap()?);
        }
    }
}

fn field<'a>(block: &'a str, name: &str) -> Option<&'a str> {
    block.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
}

fn parse(block: &str) -> (String, Value) {
    match (block.lines().find_map(|line| line.strip_prefix(':')), field(block, "data")) {
        (Some(comment), _) => (":".into(), comment.trim_start().into()),
        (None, None) => ("retry".into(), field(block, "retry").unwrap().parse().unwrap()),
        (None, Some(done @ "[DONE]")) => (done.into(), Value::Null),
        (None, Some(data)) => {
            let data: Value = data.parse().unwrap();
            (field(block, "event").or(data["type"].as_str()).unwrap_or("data").into(), data)
        }
    }
}
