//! What model calls cost, and the budgets that bound it.

mod budget;
mod price;

use std::{iter::Sum, ops::AddAssign};

use serde::{Deserialize, Serialize};

pub use self::{
    budget::{Allowance, Budget, Per, Period, Spending},
    price::{Cost, Price},
};
use crate::{
    id::{TenantId, UserId},
    message::Usage,
    time::Micros,
    user::User,
};

/// One attempt at a model call, as the ledger keeps it. It names no thread, and outlives the one that it was for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub at: Micros,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tenant: Option<TenantId>,
    /// `None` once the user has been erased.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<UserId>,
    /// The id of the agent or subagent that made the call.
    pub agent: String,
    /// `provider/model`. Empty where format 1 did not note it.
    pub model: String,
    pub tally: Tally,
}

/// The tokens and the cost of one charge, or of many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub usage: Usage,
    /// How many of those tokens are estimates, since the provider gave no counts.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub estimated: u64,
    /// Of the calls that had a price. `None` if none had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
}

/// What a report's charges may be grouped by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Tenant,
    User,
    Agent,
    Model,
    Day,
}

/// The sum of the charges that agree in all that a report groups by.
#[derive(Clone, Debug, PartialEq)]
pub struct UsageGroup {
    /// A value is `None` for the charges that have no tenant, user or model.
    pub keys: Vec<(Grouping, Option<String>)>,
    pub tally: Tally,
}

impl Charge {
    pub fn new(payer: &User, agent: &str, model: String, tally: Tally, at: Micros) -> Self {
        Self { at, tenant: payer.tenant.clone(), user: Some(payer.id.clone()), agent: agent.into(), model, tally }
    }
}

impl Tally {
    /// No call is this large. The bound keeps a provider's nonsense from overflowing the ledger's sums.
    const MAX_TOKENS: u64 = u32::MAX as u64;

    /// For a call whose provider gave these counts.
    pub fn counted(mut usage: Usage, price: Option<&Price>) -> Self {
        let Usage { input, output, cache_read, cache_write, reasoning } = &mut usage;
        for count in [input, output, cache_read, cache_write, reasoning] {
            *count = Self::MAX_TOKENS.min(*count);
        }
        Self { usage, estimated: 0, cost: price.map(|price| price.of(&usage)) }
    }

    /// For a call whose counts are our own estimate.
    pub fn estimated(usage: Usage, price: Option<&Price>) -> Self {
        let tally = Self::counted(usage, price);
        Self { estimated: tally.usage.total(), ..tally }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.usage += other.usage;
        self.estimated += other.estimated;
        self.cost = self.cost.into_iter().chain(other.cost).reduce(|a, b| a + b);
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum += tally);
        sum
    }
}

impl Grouping {
    pub const ALL: [Self; 5] = [Self::Tenant, Self::User, Self::Agent, Self::Model, Self::Day];

    pub fn name(self) -> &'static str {
        match self {
            Self::Tenant => "tenant",
            Self::User => "user",
            Self::Agent => "agent",
            Self::Model => "model",
            Self::Day => "day",
        }
    }

    /// Reads names with commas between them. The error completes a sentence that begins with the list's name.
    pub fn list(names: &str) -> Result<Vec<Self>, String> {
        let mut groupings = Vec::new();
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            let unknown = || format!("has {name:?}, and may have only {}", Self::ALL.map(Self::name).join(", "));
            let grouping = Self::ALL.into_iter().find(|grouping| grouping.name() == name).ok_or_else(unknown)?;
            if !groupings.contains(&grouping) {
                groupings.push(grouping);
            }
        }
        Ok(groupings)
    }
}
