//! How much the app, a tenant or a user may spend in a day or a month.

use std::{
    fmt,
    ops::{Add, Range},
};

use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::{Cost, Tally};
use crate::{
    id::TenantId,
    time::Micros,
    user::{Owners, User},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    pub per: Per,
    pub period: Period,
    pub allowance: Allowance,
    /// The one tenant or user that it is for.
    pub id: Option<String>,
    /// The tenant of that user. With `None`, it is for each user who has the id.
    pub tenant: Option<TenantId>,
}

/// Who has a sum of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Per {
    App,
    Tenant,
    User,
}

/// A day or a month of the calendar, in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Day,
    Month,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowance {
    Cost(f64),
    Tokens(u64),
}

/// What counts against a budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub tokens: u64,
    pub cost: Cost,
}

impl Budget {
    /// Those of `budgets` that bind `user`, each with the owners whose spending counts against it. One that names its
    /// holder takes the place of the more general ones with the same `per` and `period`.
    pub fn binding<'a>(budgets: &'a [Self], user: &User) -> Vec<(&'a Self, Owners)> {
        let covering = || budgets.iter().filter_map(|budget| Some((budget, budget.holder_for(user)?)));
        let kept = covering().filter(|(budget, _)| !covering().any(|(other, _)| other.replaces(budget)));
        kept.fold(Vec::new(), |mut binding, (budget, holder)| {
            // One that is written twice is one budget.
            if binding.iter().all(|(earlier, _)| *earlier != budget) {
                binding.push((budget, holder));
            }
            binding
        })
    }

    pub fn is_used_up(&self, spending: Spending) -> bool {
        match self.allowance {
            Allowance::Cost(limit) => spending.cost.rounded() >= limit,
            Allowance::Tokens(limit) => spending.tokens >= limit,
        }
    }

    /// How much of it `spending` takes. It is 1 or more once it is used up.
    pub fn share(&self, spending: Spending) -> f64 {
        match self.allowance {
            Allowance::Cost(limit) => spending.cost.rounded() / limit,
            Allowance::Tokens(limit) => spending.tokens as f64 / limit as f64,
        }
    }

    /// A text that is the same for budgets that allow the same, whomever they name.
    pub fn terms(&self) -> String {
        let allowance = match self.allowance {
            Allowance::Cost(limit) => format!("cost {limit}"),
            Allowance::Tokens(limit) => format!("tokens {limit}"),
        };
        format!("{} {} {allowance}", self.per.name(), self.period.name())
    }

    /// `None` unless it covers the user.
    fn holder_for(&self, user: &User) -> Option<Owners> {
        let is_for = |name: &str| self.id.as_ref().is_none_or(|id| id == name);
        match self.per {
            Per::App => Some(Owners::ALL),
            Per::Tenant => user.tenant.clone().filter(|tenant| is_for(tenant.as_str())).map(Owners::in_tenant),
            Per::User => {
                let in_tenant = self.tenant.is_none() || self.tenant == user.tenant;
                (in_tenant && is_for(user.id.as_str())).then(|| user.account().into())
            }
        }
    }

    fn replaces(&self, other: &Self) -> bool {
        let precision = |budget: &Self| (budget.id.is_some(), budget.tenant.is_some());
        (self.per, self.period) == (other.per, other.period) && precision(self) > precision(other)
    }
}

/// Names the budget without its amount, which is not every caller's business.
impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The {}'s budget for the {}", self.per.name(), self.period.name())
    }
}

impl Per {
    pub const ALL: [Self; 3] = [Self::App, Self::Tenant, Self::User];

    pub fn name(self) -> &'static str {
        match self {
            Self::App => "app",
            Self::Tenant => "tenant",
            Self::User => "user",
        }
    }
}

impl Period {
    pub const ALL: [Self; 2] = [Self::Day, Self::Month];

    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Month => "month",
        }
    }

    /// The day or the month in which `time` lies.
    pub fn around(self, time: Micros) -> Range<Micros> {
        let (today, date) = (time.0.div_euclid(Micros::DAY), Offset::UTC.to_datetime(time.timestamp()).date());
        let (first, days) = match self {
            Self::Day => (today, 1),
            Self::Month => (today - i64::from(date.day() - 1), i64::from(date.days_in_month())),
        };
        Micros(first * Micros::DAY)..Micros((first + days) * Micros::DAY)
    }
}

impl From<Tally> for Spending {
    fn from(tally: Tally) -> Self {
        Self { tokens: tally.usage.total(), cost: tally.cost.unwrap_or_default() }
    }
}

impl Add for Spending {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { tokens: self.tokens.saturating_add(other.tokens), cost: self.cost + other.cost }
    }
}
