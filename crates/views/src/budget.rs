//! A budget, with what one holder has spent of it.

use everthread_core::{
    id::TenantId,
    ledger::{Allowance, Budget, Per, Spending},
    time::Micros,
    user::User,
};
use serde::Serialize;
use utoipa::ToSchema;

/// As a listing and the event `budget.exceeded` show it.
#[derive(Serialize, ToSchema)]
#[schema(as = Budget)]
pub struct BudgetView<'a> {
    /// `app`, `tenant` or `user`.
    per: &'static str,
    /// `day` or `month`.
    period: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user_id: Option<&'a str>,
    limit: Amount,
    spent: Amount,
    since: String,
    until: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Amount {
    Cost(f64),
    Tokens(u64),
}

impl<'a> BudgetView<'a> {
    /// `user` is one of those whom the budget binds.
    pub fn new(budget: &Budget, user: &'a User, spending: Spending, now: Micros) -> Self {
        let (limit, spent) = match budget.allowance {
            Allowance::Cost(limit) => (Amount::Cost(limit), Amount::Cost(spending.cost.rounded())),
            Allowance::Tokens(limit) => (Amount::Tokens(limit), Amount::Tokens(spending.tokens)),
        };
        let period = budget.period.around(now);
        Self {
            per: budget.per.name(),
            period: budget.period.name(),
            tenant: user.tenant.as_ref().filter(|_| budget.per != Per::App).map(TenantId::as_str),
            user_id: (budget.per == Per::User).then_some(user.id.as_str()),
            limit,
            spent,
            since: period.start.iso(),
            until: period.end.iso(),
        }
    }
}
