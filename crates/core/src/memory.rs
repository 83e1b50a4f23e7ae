//! Facts that outlive a thread, and the rules by which a new one meets those already known.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    id::{MemoryId, TenantId, UserId},
    json::Object,
    text::{fingerprint, fold},
    time::Micros,
};

const HALF_LIFE: Duration = Duration::from_hours(14 * 24);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub id: MemoryId,
    pub namespace: Namespace,
    /// What the fact is about. A namespace has at most one active fact for each.
    pub identity: String,
    /// The keys of `data` that give the identity. Empty if it was stored in format 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    pub content: String,
    pub data: Object,
    pub confidence: f64,
    pub tags: Vec<String>,
    pub status: MemoryStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<MemoryId>,
    /// Set on a candidate that is no fact, but a request to delete this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forgets: Option<MemoryId>,
    pub created_at: Micros,
    pub updated_at: Micros,
}

/// Who shares a fact.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Namespace {
    /// Such as `route=/support|user=alice`.
    pub name: String,
    /// The user that it carries, if any. Only they and administrators may manage it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<UserId>,
    /// The tenant of those who share it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant: Option<TenantId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemoryStatus {
    Candidate,
    Active,
    Superseded,
}

/// How a fact fared against the active one with its identity.
#[derive(Clone, Debug, PartialEq)]
pub enum Reconciled {
    Activated(Memory),
    /// This fact, already active, says the same.
    Deduped(Memory),
    /// `old` is as it was before.
    Superseded {
        new: Memory,
        old: Box<Memory>,
    },
}

impl MemoryStatus {
    pub const ALL: [Self; 3] = [Self::Candidate, Self::Active, Self::Superseded];

    pub fn name(self) -> &'static str {
        match self {
            Self::Candidate => "candidate",
            Self::Active => "active",
            Self::Superseded => "superseded",
        }
    }
}

impl Namespace {
    /// The same namespace within a tenant. Its name begins with that, so no two tenants have a namespace in common.
    #[must_use]
    pub fn within(self, tenant: &TenantId) -> Self {
        let mut outer = Self { name: String::new(), user: self.user, tenant: Some(tenant.clone()) };
        outer.push("in", tenant.as_str());
        Self { name: format!("{}|{}", outer.name, self.name), ..outer }
    }

    pub fn push(&mut self, dimension: &str, value: &str) {
        let value = value.replace('%', "%25").replace('|', "%7C").replace('=', "%3D");
        let bar = if self.name.is_empty() { "" } else { "|" };
        self.name += &format!("{bar}{dimension}={}", value.replace('\0', "%00"));
    }
}

impl Memory {
    /// A new fact, identified by its values for `keys`.
    pub fn candidate(namespace: Namespace, keys: &[String], content: String, data: Object, now: Micros) -> Self {
        Self {
            id: MemoryId::generate(),
            namespace,
            identity: Self::identify(keys, &data, &content),
            keys: keys.into(),
            content,
            data,
            confidence: 1.0,
            tags: Vec::new(),
            status: MemoryStatus::Candidate,
            supersedes: None,
            forgets: None,
            created_at: now,
            updated_at: now,
        }
    }

    /// The identity of a fact by its values for `keys`, whatever their letter case and spacing. One that lacks any of
    /// them is about nothing but itself, so that it replaces no fact with which it only shares the others.
    pub fn identify(keys: &[String], data: &Object, content: &str) -> String {
        let basis = match Self::topic(keys, data) {
            Some(values) => values.iter().map(|value| squeezed(value)).collect(),
            None => serde_json::json!({ content: data }),
        };
        fingerprint(&basis.to_string())
    }

    /// The values for `keys`, unless one is missing or blank.
    pub fn topic(keys: &[String], data: &Object) -> Option<Vec<String>> {
        let find =
            |key: &String| data.get(key).or_else(|| Some(data.iter().find(|(it, _)| squeezed(it) == squeezed(key))?.1));
        let value = |key| match find(key)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()).filter(|text| !squeezed(text).is_empty()),
            other => Some(other.to_string()),
        };
        keys.iter().map(value).collect()
    }

    pub fn reconcile(self, active: Option<Self>, now: Micros) -> Reconciled {
        let new = Self { status: MemoryStatus::Active, updated_at: now, ..self };
        match active {
            None => Reconciled::Activated(new),
            Some(old) if old.data.iter().eq(&new.data) => Reconciled::Deduped(old),
            Some(old) => {
                Reconciled::Superseded { new: Self { supersedes: Some(old.id.clone()), ..new }, old: Box::new(old) }
            }
        }
    }

    /// Blends `relevance`, from 0 to 1, with how recent and how sure the fact is.
    pub fn score(&self, relevance: f64, now: Micros) -> f64 {
        let recency = 0.5_f64.powf(now.since(self.updated_at).div_duration_f64(HALF_LIFE));
        0.6 * relevance + 0.3 * recency + 0.1 * self.confidence
    }
}

/// Makes `Favourite tea`, `favourite_tea` and `favouriteTea` equal.
fn squeezed(text: &str) -> String {
    fold(text).replace(|letter: char| letter.is_whitespace() || letter == '_', "")
}
