//! Token counts, and the groups of a usage report.

use std::collections::BTreeMap;

use everthread_core::{self as core, ledger::Cost};
use serde::Serialize;
use utoipa::ToSchema;

/// `input_tokens` includes the cached ones, and `output_tokens` the reasoning.
#[derive(Serialize, ToSchema)]
pub struct Usage {
    input_tokens: u64,
    output_tokens: u64,
    total_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
    reasoning_tokens: u64,
}

impl From<core::message::Usage> for Usage {
    fn from(usage: core::message::Usage) -> Self {
        Self {
            input_tokens: usage.input,
            output_tokens: usage.output,
            total_tokens: usage.total(),
            cache_read_tokens: usage.cache_read,
            cache_write_tokens: usage.cache_write,
            reasoning_tokens: usage.reasoning,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct UsageGroup<'a> {
    #[serde(flatten)]
    #[schema(value_type = UsageKeys)]
    keys: BTreeMap<&'static str, Option<&'a str>>,
    #[serde(flatten)]
    usage: Usage,
    /// How many of `total_tokens` are estimates, since the provider gave no counts.
    estimated_tokens: u64,
    /// Of the calls that had a price. Null if none had.
    cost: Option<f64>,
}

/// A group has those of these that its report is grouped by.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it is only a schema")]
struct UsageKeys {
    tenant: Option<String>,
    user: Option<String>,
    agent: Option<String>,
    model: Option<String>,
    day: Option<String>,
}

impl<'a> From<&'a core::ledger::UsageGroup> for UsageGroup<'a> {
    fn from(core::ledger::UsageGroup { keys, tally }: &'a core::ledger::UsageGroup) -> Self {
        Self {
            keys: keys.iter().map(|(grouping, value)| (grouping.name(), value.as_deref())).collect(),
            usage: tally.usage.into(),
            estimated_tokens: tally.estimated,
            cost: tally.cost.map(Cost::rounded),
        }
    }
}
