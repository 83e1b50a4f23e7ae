//! What the server and a shim say to each other.
//!
//! A frame is one line, `KIND ID JSON`. The kind and the id stand outside the JSON, so that a body that is too large
//! or cannot be read fails its own request and no other. Frames of different ids interleave freely.
//!
//! | From   | Kind         | Body                                                             |
//! |--------|--------------|------------------------------------------------------------------|
//! | server | `request`    | A [`Request`]                                                    |
//! | server | `cancel`     | `null`. The shim still answers, once the code has really stopped |
//! | server | `reply`      | `{n, value}` or `{n, error}`, for the ask numbered `n`           |
//! | shim   | `ready`      | `null`, with id 0, before it reads any request                   |
//! | shim   | `ask`        | A number that counts the asks of this request, then an [`Ask`]   |
//! | shim   | `idle`       | How many replies a workflow had seen when it had nothing to run  |
//! | shim   | `result`     | The answer                                                       |
//! | shim   | `attached`   | A [`ToolResult`], in place of `result`, if that holds files      |
//! | shim   | `threw`      | `{message, trace}`                                               |
//! | shim   | `unloadable` | A [`LoadError`]                                                  |
//!
//! A graph's or a chain's ask with the number 0 gets no reply.

use std::{collections::BTreeMap, path::Path};

use everthread_core::{
    hook::Hook,
    id::{CallId, ThreadId, UserId},
    json::{self, Object},
    text,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Ask, LoadError, error::Failure, lines::Line};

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
    /// How many more times it is tried after it has thrown.
    #[serde(default)]
    pub retry_on_error: u32,
    pub label: Option<String>,
    pub icon: Option<String>,
    /// It refuses wrong arguments itself, and may take some that `parameters` would not.
    #[serde(default)]
    pub checks_arguments: bool,
    /// What else its file defines that could have been meant as one of these settings.
    #[serde(default)]
    pub strays: Vec<Stray>,
}

/// A name in a tool's file, with the settings that it leaves unset and that take a value like its own.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Stray {
    pub name: String,
    pub fits: Vec<String>,
}

/// What a tool returns.
#[derive(Debug, Deserialize)]
pub struct ToolResult {
    pub value: Value,
    /// By the string that stands for each in `value`.
    pub files: BTreeMap<String, ReturnedFile>,
}

#[derive(Debug, Deserialize)]
pub struct ReturnedFile {
    pub name: String,
    /// Blank if only the name tells.
    pub mime_type: String,
    /// Base64.
    pub data: String,
}

/// Whom a call is for. Users' code reads it from `ctx`.
#[derive(Clone, Debug, Serialize)]
pub struct Identity {
    pub thread_id: ThreadId,
    pub agent_id: String,
    /// Only a tool and the hooks around it have one.
    pub call_id: Option<CallId>,
    /// The thread's owner, as `{id, roles, admin}`.
    pub user: Value,
    pub approved_by: Option<UserId>,
    pub context: Object,
}

/// Users' code that has a `ctx` and is not a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Handler,
    Workflow,
    Endpoint,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EntryKind {
    Tool,
    Handler,
    Workflow,
    Endpoint,
    Policy,
    Hooks,
    Check,
    Graph,
    ListedGraph,
    Chain,
}

impl EntryKind {
    /// Whether a call that loses its worker goes on in another.
    pub(crate) fn can_move(self) -> bool {
        matches!(self, Self::Workflow | Self::Graph | Self::ListedGraph | Self::Chain)
    }
}

impl From<Kind> for EntryKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Handler => Self::Handler,
            Kind::Workflow => Self::Workflow,
            Kind::Endpoint => Self::Endpoint,
        }
    }
}

/// A file of users' code, and what it is loaded as.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Entry<'a> {
    pub(crate) kind: EntryKind,
    pub(crate) file: &'a Path,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub(crate) enum Request<'a> {
    Describe {
        entry: Entry<'a>,
        /// The name of a graph, a chain or a check.
        #[serde(skip_serializing_if = "Option::is_none")]
        export: Option<&'a str>,
    },
    /// Asks which line of the entry is being imported right now.
    Locate {
        entry: Entry<'a>,
    },
    /// Imports the entry if need be, and is answered with null from where its function would run.
    Probe {
        entry: Entry<'a>,
    },
    Call {
        entry: Entry<'a>,
        input: &'a Value,
        identity: &'a Identity,
    },
    /// Runs one function of a policy, or a check.
    Hook {
        entry: Entry<'a>,
        name: &'a str,
        input: &'a Value,
    },
    /// Runs one function of a hooks file, with `args` and then a `ctx`.
    CallHook {
        entry: Entry<'a>,
        name: Hook,
        args: &'a [Value],
        identity: &'a Identity,
    },
}

impl Request<'_> {
    pub(crate) fn entry(&self) -> Entry<'_> {
        let (Self::Describe { entry, .. }
        | Self::Locate { entry }
        | Self::Probe { entry }
        | Self::Call { entry, .. }
        | Self::Hook { entry, .. }
        | Self::CallHook { entry, .. }) = self;
        *entry
    }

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

    pub(crate) fn reply_frame(self, number: u64, outcome: Result<impl Serialize, String>) -> Vec<u8> {
        let written = outcome.and_then(|value| serde_json::to_string(&value).map_err(|error| error.to_string()));
        let (key, value) =
            written.map_or_else(|error| ("error", Value::from(error).to_string()), |value| ("value", value));
        format!("reply {} {{\"n\":{number},\"{key}\":{value}}}\n", self.0).into_bytes()
    }
}

/// A frame from a shim.
pub(crate) enum Incoming {
    Ready,
    Ask(RequestId, Question),
    Idle { id: RequestId, replies_seen: u64 },
    Answer(RequestId, Answer),
}

impl Incoming {
    /// Reads only the head. The body is left to the task that waits for it.
    pub(crate) fn parse(line: Line) -> Option<Self> {
        let (kind, rest) = word(&line.bytes)?;
        let (id, rest) = number(rest)?;
        let id = RequestId(id);
        let outcome = match kind {
            b"ready" => return Some(Self::Ready),
            b"ask" => {
                let (number, rest) = number(rest)?;
                let start = line.bytes.len() - rest.len();
                return Some(Self::Ask(id, Question { number, body: Body { line, start } }));
            }
            b"idle" => return Some(Self::Idle { id, replies_seen: str::from_utf8(rest).ok()?.parse().ok()? }),
            b"result" => Outcome::Result,
            b"attached" => Outcome::Attached,
            b"threw" => Outcome::Threw,
            b"unloadable" => Outcome::Unloadable,
            _ => return None,
        };
        let start = line.bytes.len() - rest.len();
        Some(Self::Answer(id, Answer { outcome, body: Body { line, start } }))
    }
}

/// Splits at the first space.
fn word(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let space = bytes.iter().position(|&byte| byte == b' ')?;
    Some((&bytes[..space], &bytes[space + 1..]))
}

fn number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = word(bytes)?;
    Some((str::from_utf8(digits).ok()?.parse().ok()?, rest))
}

/// The JSON of a frame, not yet read.
struct Body {
    line: Line,
    start: usize,
}

impl Body {
    fn read<T: DeserializeOwned>(&self, what: &str) -> Result<T, String> {
        if self.line.cut {
            return Err(format!("{what} is larger than {MAX_FRAME_MIB} MiB"));
        }
        json::parse(&self.line.bytes[self.start..]).map_err(|error| format!("{what} cannot be read: {error}"))
    }
}

/// An [`Ask`], not yet read.
pub(crate) struct Question {
    pub(crate) number: u64,
    body: Body,
}

impl Question {
    /// An error calls it `what`.
    pub(crate) fn read(self, what: &str) -> Result<Ask, String> {
        self.body.read(what)
    }
}

enum Outcome {
    Result,
    Attached,
    Threw,
    Unloadable,
}

pub(crate) struct Answer {
    outcome: Outcome,
    body: Body,
}

#[derive(Deserialize)]
struct Thrown {
    message: String,
    trace: String,
}

impl Answer {
    pub(crate) fn read<T: DeserializeOwned>(&self, entry: Entry<'_>) -> Result<T, Failure> {
        match self.outcome {
            Outcome::Result | Outcome::Attached => self.body(),
            Outcome::Unloadable => Err(Failure::Unloadable(self.body()?)),
            Outcome::Threw => {
                let Thrown { message, trace } = self.body()?;
                tracing::warn!(file = %entry.file.display(), "{}", text::excerpt(trace.trim_end(), MAX_TRACE_CHARS));
                Err(Failure::Threw(text::excerpt(&message, MAX_MESSAGE_CHARS).into_owned()))
            }
        }
    }

    pub(crate) fn read_tool_result(&self, entry: Entry<'_>) -> Result<ToolResult, Failure> {
        match self.outcome {
            Outcome::Attached => self.body(),
            _ => Ok(ToolResult { value: self.read(entry)?, files: BTreeMap::new() }),
        }
    }

    fn body<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        self.body.read("the result").map_err(Failure::Threw)
    }
}
