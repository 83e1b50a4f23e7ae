//! What the scripted model can answer.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use serde_json::{Value, json};
use tokio::sync::Semaphore;

const DONE: &str = "data: [DONE]\n\n";

/// The answer to one model call.
#[derive(Clone)]
pub struct Step {
    pub(crate) status: u16,
    pub(crate) pieces: Vec<Piece>,
    /// Answers the next attempt at the same call.
    pub(crate) retry: Option<Box<Step>>,
}

#[derive(Clone)]
pub(crate) enum Piece {
    Bytes(String),
    /// Waits for [`Script::release`](crate::Script::release).
    Pause,
}

pub(crate) type Gate = Arc<Semaphore>;

/// Streams the text a word at a time. A `|` marks where to pause.
pub fn say(text: &str) -> Step {
    let words = |stretch: &str| stretch.split_inclusive(' ').map(|word| delta(json!({ "content": word }))).collect();
    let stretches: Vec<Vec<_>> = text.split('|').map(words).collect();
    streamed(stretches.join(&Piece::Pause), "stop")
}

pub fn call(tool: &str, args: Value) -> Step {
    calls([(tool, args)])
}

/// Calls several tools at once, under fresh ids.
pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Step {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let with_id = |(tool, args): (&'a str, Value)| {
        (format!("call-{}", NEXT.fetch_add(1, Ordering::Relaxed)), tool, args.to_string())
    };
    raw_calls(calls.into_iter().map(with_id))
}

/// Calls tools with exactly these ids and argument texts.
pub fn raw_calls<'a>(calls: impl IntoIterator<Item = (impl Into<String>, &'a str, impl Into<String>)>) -> Step {
    let pieces = calls.into_iter().enumerate().map(|(index, (id, name, arguments))| {
        let function = json!({ "name": name, "arguments": arguments.into() });
        delta(json!({ "tool_calls": [{ "index": index, "id": id.into(), "function": function }] }))
    });
    streamed(pieces.collect(), "tool_calls")
}

pub fn fail(status: u16, message: &str) -> Step {
    Step { status, pieces: vec![Piece::Bytes(json!({ "error": { "message": message } }).to_string())], retry: None }
}

impl Step {
    #[must_use]
    pub fn thinking(self, thought: &str) -> Self {
        self.after_delta(json!({ "reasoning_content": thought }))
    }

    /// Starts the stream with exactly this delta.
    #[must_use]
    pub fn after_delta(mut self, first: Value) -> Self {
        self.pieces.insert(0, delta(first));
        self
    }

    /// Ends the stream without its finish.
    #[must_use]
    pub fn broken_off(mut self) -> Self {
        self.pieces.pop();
        self
    }

    /// Ends the stream with this `finish_reason`.
    #[must_use]
    pub fn ending(self, reason: &str) -> Self {
        streamed(self.broken_off().pieces, reason)
    }

    /// Waits at its end, but before its finish, after which the server would read no more.
    #[must_use]
    pub fn pausing(mut self) -> Self {
        let finish = self.pieces.pop_if(|piece| matches!(piece, Piece::Bytes(bytes) if bytes.ends_with(DONE)));
        self.pieces.extend([Piece::Pause].into_iter().chain(finish));
        self
    }

    /// Gives the next attempt at the same call another answer.
    #[must_use]
    pub fn then(mut self, next: Self) -> Self {
        self.retry = Some(Box::new(match self.retry {
            Some(retry) => retry.then(next),
            None => next,
        }));
        self
    }
}

fn delta(delta: Value) -> Piece {
    Piece::Bytes(format!("data: {}\n\n", json!({ "choices": [{ "index": 0, "delta": delta }] })))
}

fn streamed(mut pieces: Vec<Piece>, finish: &str) -> Step {
    let usage = json!({ "prompt_tokens": 10, "completion_tokens": 5 });
    let last = json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": finish }], "usage": usage });
    pieces.push(Piece::Bytes(format!("data: {last}\n\n{DONE}")));
    Step { status: 200, pieces, retry: None }
}
