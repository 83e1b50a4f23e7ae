//! Values that a thread keeps by key, beside its history. They are read only when asked for.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    id::{MessageId, RouteKey, RunId, SegmentId, ThreadId},
    interrupt::Rule,
    json::Object,
    message::Call,
    time::Micros,
};

/// A kind of keyed value.
pub trait Item: Serialize + DeserializeOwned {
    /// Keeps this kind's keys apart from the others'. Part of the stored format.
    const KIND: &'static str;
}

/// A kind of keyed value that belongs to no thread.
pub trait Shared: Serialize + DeserializeOwned {
    /// Keeps this kind's keys apart from the others'. Part of the stored format.
    const KIND: &'static str;
}

/// A rule that a user allowed for good, kept in a scope of that user's.
impl Shared for Rule {
    const KIND: &'static str = "rule";
}

/// What the client attached to a thread when it made it. There is one, under the empty key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metadata(pub Object);

impl Item for Metadata {
    const KIND: &'static str = "metadata";
}

/// What came of the request that first used an idempotency key on this thread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunReceipt {
    /// Tells a repeat from another request under the same key.
    pub fingerprint: String,
    /// `None` if the request neither started a run nor answered one.
    pub run: Option<RunId>,
    /// The segment that took its answer, if it gave one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub segment: Option<SegmentId>,
}

impl Item for RunReceipt {
    const KIND: &'static str = "run_receipt";
}

/// The run that a caller's idempotency key stands for, on whichever thread. Kept in a scope of that caller's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallerReceipt {
    /// Tells a repeat from another request under the same key.
    pub fingerprint: String,
    pub thread: ThreadId,
    /// `None` if the request concerned no run.
    pub run: Option<RunId>,
}

impl CallerReceipt {
    pub const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
}

impl Shared for CallerReceipt {
    const KIND: &'static str = "caller_receipt";
}

/// The message that was first sent under an idempotency key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageReceipt(pub MessageId);

impl Item for MessageReceipt {
    const KIND: &'static str = "message_receipt";
}

/// The thread's own environment values, under the empty key. They are secret, so there is no `Debug`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ThreadEnv(pub BTreeMap<String, String>);

impl Item for ThreadEnv {
    const KIND: &'static str = "env";
}

/// A value that users' code keeps by key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredValue(pub serde_json::Value);

impl Item for StoredValue {
    const KIND: &'static str = "value";
}

/// A tool call that is set for later, under the call's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub call: Call,
    /// Whose tool it is.
    pub route: RouteKey,
    pub created_at: Micros,
    pub due_at: Micros,
    /// Only format 1 kept an effect here once it had started, and counted its starts.
    pub attempts: u8,
}

impl Item for Effect {
    const KIND: &'static str = "effect";
}
