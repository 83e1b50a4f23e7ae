//! What the server and a shim say to each other.
//!
//! A frame is one line, `KIND ID JSON`. The kind and the id stand outside the JSON, so that a body that is too large
//! or cannot be read fails its own request and no other. Frames of different ids interleave freely.
//!
//! | From   | Kind         | Body                                                             |
//! |--------|--------------|------------------------------------------------------------------|
//! | server | `request`    | A [`Request`]                                                    |
//! | server | `cancel`     | `null`. The shim still answers, once the code has really stopped |
//! | shim   | `ready`      | `null`, with id 0, before it reads any request                   |
//! | shim   | `result`     | The answer                                                       |
//! | shim   | `threw`      | `{message, trace}`                                               |
//! | shim   | `unloadable` | A [`LoadError`]                                                  |

use std::path::Path;

use everthread_core::{CallId, Object, ThreadId, UserId, json, text};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{LoadError, error::Failure, lines::Line};

const MAX_FRAME_MIB: usize = 64;
pub(crate) const MAX_FRAME_BYTES: usize = MAX_FRAME_MIB << 20;
const MAX_MESSAGE_CHARS: usize = 2000;
const MAX_TRACE_CHARS: usize = 16_000;

/// What a tool says about itself.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ToolInfo {
    pub description: String,
    /// A JSON Schema of type `object`.
    pub parameters: Value,
    pub idempotent: bool,
    pub label: Option<String>,
    pub icon: Option<String>,
}

/// Whom a call is for. Users' code reads it from `ctx`.
#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    pub thread_id: ThreadId,
    pub agent_id: String,
    pub call_id: CallId,
    /// The thread's owner, as `{id, roles, admin}`.
    pub user: Value,
    pub approved_by: Option<UserId>,
    pub context: Object,
}

/// A file of users' code, and what it is loaded as.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Entry<'a> {
    Tool { file: &'a Path },
}

impl<'a> Entry<'a> {
    pub(crate) fn file(self) -> &'a Path {
        let Self::Tool { file } = self;
        file
    }
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub(crate) enum Request<'a> {
    Describe {
        entry: Entry<'a>,
    },
    /// Asks which line of the entry is being imported right now.
    Locate {
        entry: Entry<'a>,
    },
    Call {
        entry: Entry<'a>,
        input: &'a Object,
        identity: &'a Identity,
    },
}

impl Request<'_> {
    pub(crate) fn frame(&self, id: RequestId) -> Result<Vec<u8>, LoadError> {
        let mut frame = format!("request {} ", id.0).into_bytes();
        serde_json::to_writer(&mut frame, self)
            .map_err(|error| LoadError::new(error.to_string(), "rename the file or its folder"))?;
        frame.push(b'\n');
        Ok(frame)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RequestId(pub(crate) u64);

impl RequestId {
    pub(crate) fn cancel_frame(self) -> Vec<u8> {
        format!("cancel {} null\n", self.0).into_bytes()
    }
}

/// A frame from a shim.
pub(crate) enum Incoming {
    Ready,
    Answer(RequestId, Answer),
}

impl Incoming {
    /// Reads only the head. The body is left to the task that waits for it.
    pub(crate) fn parse(line: Line) -> Option<Self> {
        let mut fields = line.bytes.splitn(3, |&byte| byte == b' ');
        let (kind, id, body) = (fields.next()?, fields.next()?, fields.next()?);
        let id = RequestId(str::from_utf8(id).ok()?.parse().ok()?);
        let outcome = match kind {
            b"ready" => return Some(Self::Ready),
            b"result" => Outcome::Result,
            b"threw" => Outcome::Threw,
            b"unloadable" => Outcome::Unloadable,
            _ => return None,
        };
        let body_at = line.bytes.len() - body.len();
        Some(Self::Answer(id, Answer { outcome, line, body_at }))
    }
}

enum Outcome {
    Result,
    Threw,
    Unloadable,
}

pub(crate) struct Answer {
    outcome: Outcome,
    line: Line,
    body_at: usize,
}

#[derive(Deserialize)]
struct Thrown {
    message: String,
    trace: String,
}

impl Answer {
    pub(crate) fn read<T: DeserializeOwned>(&self, entry: Entry<'_>) -> Result<T, Failure> {
        match self.outcome {
            Outcome::Result => self.body(),
            Outcome::Unloadable => Err(Failure::Unloadable(self.body()?)),
            Outcome::Threw => {
                let Thrown { message, trace } = self.body()?;
                tracing::warn!(file = %entry.file().display(), "{}", text::excerpt(trace.trim_end(), MAX_TRACE_CHARS));
                Err(Failure::Threw(text::excerpt(&message, MAX_MESSAGE_CHARS).into_owned()))
            }
        }
    }

    fn body<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        if self.line.cut {
            return Err(Failure::Threw(format!("the result is larger than {MAX_FRAME_MIB} MiB")));
        }
        json::parse(&self.line.bytes[self.body_at..])
            .map_err(|error| Failure::Threw(format!("the result cannot be read: {error}")))
    }
}
