//! Identifiers, each a type of its own so that one cannot stand in for another.

use std::{borrow::Borrow, fmt, sync::Arc};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

macro_rules! text_id {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

macro_rules! generated {
    ($($name:ident = $prefix:literal),* $(,)?) => {$(
        impl $name {
            /// A fresh id, unique across processes and sorted by time.
            pub fn generate() -> Self {
                format!(concat!($prefix, "{}"), Uuid::now_v7()).into()
            }
        }
    )*};
}

text_id! {
    /// Names a thread. Clients may choose it.
    ThreadId,
    /// Names a message within its thread.
    MessageId,
    /// Names a run. Its first segment has the same id.
    RunId,
    /// Names one stretch of a run, from its start or a resume to a park or its end. It survives a crash.
    SegmentId,
    /// Names a tool call. Unique within its thread.
    CallId,
    /// Names an interrupt.
    InterruptId,
    /// Names a job.
    JobId,
    /// Names a remembered fact.
    MemoryId,
    /// Names a caller within their tenant.
    UserId,
    /// Names one of the organisations whose users an app keeps apart.
    TenantId,
    /// Names an event that the app's webhooks and hooks are told of.
    EventId,
    /// Names one life of one server process.
    ReplicaId,
    /// Proves that a writer still holds a run. Every claim mints a new one.
    Fence,
    /// Names one state of a thread. Every write mints a new one, so none comes back even if the thread is deleted
    /// and made again.
    Revision,
    /// What clients run, as `<route id>#<kind>`: `/support#agent`.
    RouteKey,
}

generated!(
    ThreadId = "t-",
    MessageId = "",
    RunId = "",
    SegmentId = "",
    InterruptId = "perm-",
    JobId = "job_",
    EventId = "evt_",
    MemoryId = "memory_",
    ReplicaId = "",
    Fence = "",
    Revision = ""
);

impl ThreadId {
    /// The longest id that a client may choose, in characters.
    pub const MAX_CHARS: usize = 256;

    /// Whether a client may give a new thread this id.
    pub fn is_acceptable(&self) -> bool {
        !self.0.trim().is_empty() && self.0.chars().count() <= Self::MAX_CHARS && !self.0.contains(char::is_control)
    }
}

impl TenantId {
    /// Completes "a tenant must be".
    pub const FORM: &str = "one line of 1 to 256 characters";

    /// `None` unless the name has [that form](Self::FORM).
    pub fn parse(name: &str) -> Option<Self> {
        let fits = !name.trim().is_empty() && name.chars().count() <= 256 && !name.contains(char::is_control);
        fits.then(|| name.into())
    }

    /// Like [`Self::parse`], for a claim or what users' code returns. That may also be a whole number.
    pub fn from_json(name: &serde_json::Value) -> Option<Self> {
        match name {
            serde_json::Value::String(name) => Self::parse(name),
            serde_json::Value::Number(number) if !number.is_f64() => Some(number.to_string().into()),
            _ => None,
        }
    }
}

impl MessageId {
    /// An id that is the same whenever it is made from the same `seed`.
    pub fn derive(seed: &str) -> Self {
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&Sha256::digest(seed)[..16]);
        uuid::Builder::from_custom_bytes(bytes).into_uuid().to_string().into()
    }
}

impl JobId {
    /// A fresh id for a job that people know by another name, sorted by time among those with its prefix.
    pub fn generate_with(prefix: &str) -> Self {
        format!("{prefix}{}", Uuid::now_v7()).into()
    }
}

impl InterruptId {
    const OF_QUESTION: &str = "ask-";

    pub fn generate_for_question() -> Self {
        format!("{}{}", Self::OF_QUESTION, Uuid::now_v7()).into()
    }

    /// Whether the text could be an interrupt's id.
    pub fn has_form(text: &str) -> bool {
        text.split_once('-').is_some_and(|(_, uuid)| Uuid::try_parse(uuid).is_ok())
    }

    /// Known from the id alone, so that an answer can be read before its thread is.
    pub fn is_question(&self) -> bool {
        self.0.starts_with(Self::OF_QUESTION)
    }
}

impl RunId {
    pub fn first_segment(&self) -> SegmentId {
        SegmentId(self.0.clone())
    }

    /// The id of the later segment whose first entry is at `start`.
    pub fn segment_at(&self, start: Seq) -> SegmentId {
        format!("{self}.{start}").into()
    }
}

impl SegmentId {
    /// The run that it is part of. For a later segment that was stored in format 1, there is no such run.
    pub fn run(&self) -> RunId {
        self.0.split_once('.').map_or(&*self.0, |(run, _)| run).into()
    }
}

impl CallId {
    /// A fresh id, short enough for every provider's limit.
    pub fn generate() -> Self {
        format!("call_{}", Uuid::now_v7().simple()).into()
    }
}

impl RouteKey {
    /// The key of the agent in the folder `agents/<agent_id>`.
    pub fn agent(agent_id: &str) -> Self {
        format!("/{agent_id}#agent").into()
    }

    /// The key of the workflow in that folder.
    pub fn workflow(agent_id: &str) -> Self {
        format!("/{agent_id}#workflow").into()
    }

    /// The key of the LangGraph graph with that id.
    pub fn graph(agent_id: &str) -> Self {
        format!("/{agent_id}#graph").into()
    }

    /// The key of the LangChain chain in that folder.
    pub fn chain(agent_id: &str) -> Self {
        format!("/{agent_id}#chain").into()
    }

    /// Whether it has both a route id and a kind.
    pub fn is_well_formed(&self) -> bool {
        self.0.starts_with('/') && self.0.contains('#')
    }

    pub fn is_workflow(&self) -> bool {
        self.0.ends_with("#workflow")
    }

    pub fn is_graph(&self) -> bool {
        self.0.ends_with("#graph")
    }

    /// Whether it takes a value and returns one, and holds no conversation. Those are workflows and chains.
    pub fn is_function(&self) -> bool {
        self.is_workflow() || self.0.ends_with("#chain")
    }

    /// Whether the app's code runs it, and no prompt. That is all but an agent.
    pub fn is_code(&self) -> bool {
        self.is_function() || self.is_graph()
    }

    /// `agent`, `workflow`, `graph` or `chain`.
    pub fn kind(&self) -> &str {
        self.0.rsplit_once('#').map_or("", |(_, kind)| kind)
    }

    /// The key without its kind: `/support`.
    pub fn route_id(&self) -> &str {
        self.0.rsplit_once('#').map_or(&self.0, |(id, _)| id)
    }

    /// The route id without its leading slash: `support`.
    pub fn agent_id(&self) -> &str {
        self.route_id().trim_start_matches('/')
    }
}

/// A position in a thread's history. The first entry is 1, so `Seq::default()` is "before everything".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Seq(pub i64);

impl Seq {
    pub const MAX: Self = Self(i64::MAX);
    /// Queued messages lie after this position.
    pub const QUEUE: Self = Self(1 << 62);

    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    #[must_use]
    pub fn previous(self) -> Self {
        Self(self.0 - 1)
    }
}

impl fmt::Display for Seq {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
