//! The lines of a backup, as `docs/backup.md` describes them. Every later release must still read them.

use std::{fmt, sync::Arc};

use base64::{Engine, display::Base64Display, prelude::BASE64_STANDARD};
use everthread_core::{
    history::Entry,
    id::MessageId,
    job::Job,
    ledger::Charge,
    memory::Memory,
    message::Feedback,
    run::RunRecord,
    thread::{DecisionRecord, Thread},
    time::Micros,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;

use super::Row;
use crate::Result;

/// Raised whenever a line, or a stored record in it, gains something that the release before would drop or misread.
pub(super) const VERSION: u64 = 2;

/// The first line. Only `version` is read, so that a newer header can be recognised whatever else it holds.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) everthread_backup: Origin,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Origin {
    pub(super) version: u64,
    #[serde(skip_deserializing)]
    release: &'static str,
    #[serde(skip_deserializing)]
    created_at: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Line {
    Thread(Box<Thread>),
    Entry(Entry),
    Run(Box<RunRecord>),
    Item { shelf: String, key: String, value: Box<RawValue> },
    File { path: String, mime_type: String, data: Base64 },
    Decision(Box<DecisionRecord>),
    Feedback { message: MessageId, record: Box<Feedback> },
    OrphanedDecision(Box<DecisionRecord>),
    Job(Box<Job>),
    Charge(Box<Charge>),
    Shared { shelf: String, scope: String, name: String, expires_at: Option<Micros>, value: Box<RawValue> },
    Memory { record: Box<Memory>, embedding: Option<Vector> },
    End { counts: Counts, sha256: String },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Vector {
    pub(super) model: String,
    /// Little-endian 32-bit floats.
    pub(super) data: Base64,
}

pub(super) struct Base64(pub(super) Arc<[u8]>);

/// How many lines of each kind a backup has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub threads: u64,
    pub entries: u64,
    /// Version 1 has none.
    #[serde(default)]
    pub runs: u64,
    pub items: u64,
    pub files: u64,
    /// With the orphaned ones. Version 1 has none.
    #[serde(default)]
    pub decisions: u64,
    /// Version 1 has none.
    #[serde(default)]
    pub feedback: u64,
    /// Version 1 has none.
    #[serde(default)]
    pub jobs: u64,
    /// Version 1 has none.
    #[serde(default)]
    pub charges: u64,
    pub shared: u64,
    pub memories: u64,
}

impl Header {
    pub(super) fn now() -> Self {
        let origin = Origin { version: VERSION, release: env!("CARGO_PKG_VERSION"), created_at: Micros::now().iso() };
        Self { everthread_backup: origin }
    }
}

impl Line {
    pub(super) fn of(row: Row) -> Result<Self> {
        Ok(match row {
            Row::Thread(thread) => Self::Thread(thread),
            Row::Entry(entry) => Self::Entry(entry),
            Row::Run(run) => Self::Run(run),
            Row::Item { shelf, key, value } => Self::Item { shelf, key, value: RawValue::from_string(value)? },
            Row::File(path, file) => {
                Self::File { path: path.to_string(), mime_type: file.mime_type, data: Base64(file.bytes) }
            }
            Row::Decision(record) => Self::Decision(record),
            Row::Feedback(message, record) => Self::Feedback { message, record },
            Row::OrphanedDecision(record) => Self::OrphanedDecision(record),
            Row::Job(job) => Self::Job(job),
            Row::Charge(charge) => Self::Charge(charge),
            Row::Shared { shelf, scope, name, expires_at, value } => {
                Self::Shared { shelf, scope, name, expires_at, value: RawValue::from_string(value)? }
            }
            Row::Memory(record, embedding) => {
                let embedding = embedding.map(|it| Vector { data: Base64(it.to_bytes().into()), model: it.model });
                Self::Memory { record, embedding }
            }
        })
    }
}

impl Counts {
    pub(super) fn add(&mut self, line: &Line) {
        match line {
            Line::Thread(_) => self.threads += 1,
            Line::Entry(_) => self.entries += 1,
            Line::Run(_) => self.runs += 1,
            Line::Item { .. } => self.items += 1,
            Line::File { .. } => self.files += 1,
            Line::Decision(_) | Line::OrphanedDecision(_) => self.decisions += 1,
            Line::Feedback { .. } => self.feedback += 1,
            Line::Job(_) => self.jobs += 1,
            Line::Charge(_) => self.charges += 1,
            Line::Shared { .. } => self.shared += 1,
            Line::Memory { .. } => self.memories += 1,
            Line::End { .. } => {}
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.threads, "thread", "threads"),
            (self.entries, "entry", "entries"),
            (self.runs, "run", "runs"),
            (self.items, "item", "items"),
            (self.files, "file", "files"),
            (self.decisions, "decision", "decisions"),
            (self.feedback, "piece of feedback", "pieces of feedback"),
            (self.jobs, "job", "jobs"),
            (self.charges, "charge", "charges"),
            (self.shared, "shared value", "shared values"),
            (self.memories, "memory", "memories"),
        ];
        f.write_str(&parts.map(|(n, one, many)| format!("{n} {}", if n == 1 { one } else { many })).join(", "))
    }
}

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(&self.0, &BASE64_STANDARD))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
        Ok(Self(bytes.map_err(|_| de::Error::custom("`data` is not Base64"))?.into()))
    }
}
