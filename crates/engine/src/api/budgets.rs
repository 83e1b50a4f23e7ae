//! Reports how much of each budget has been spent.

use std::collections::HashMap;

use everthread_core::{
    id::TenantId,
    ledger::{Budget, Grouping, Per, Period, Spending},
    time::Micros,
    user::User,
};
use everthread_store::UsageFilter;

use super::Engine;
use crate::error::Result;

/// More groups than any ledger has.
const ALL: usize = i32::MAX as usize;

/// One budget, for one of those who have a sum of their own under it.
pub struct HeldBudget {
    pub budget: Budget,
    /// The holder, or one of the holder's users.
    pub user: User,
    pub spending: Spending,
    pub now: Micros,
}

impl Engine {
    /// A page of the budgets whose holders the caller reaches, the most used up first. A general budget is listed for
    /// the caller, and for each holder who has spent in its period.
    pub async fn budgets(&self, caller: &User, limit: usize, offset: usize) -> Result<Vec<HeldBudget>> {
        let (catalog, now, mut all) = (self.catalog(), self.replica.now(), Vec::new());
        let budgets = &catalog.config().budgets;
        for period in Period::ALL.into_iter().filter(|period| budgets.iter().any(|it| it.period == *period)) {
            let mut places = HashMap::new();
            let named = budgets.iter().filter_map(named_holder).chain([caller.clone()]);
            let spenders = self.spenders(caller, period.around(now).start).await?;
            for (user, spending) in spenders.into_iter().chain(named.map(|user| (user, Spending::default()))) {
                for (budget, holder) in Budget::binding(budgets, &user) {
                    let is_somebody = budget.per != Per::User || !user.id.as_str().is_empty();
                    let is_reached = caller.reach().among(&holder).as_ref() == Some(&holder);
                    if budget.period == period && is_somebody && is_reached {
                        let place = *places.entry((budget.terms(), holder.clone())).or_insert_with(|| {
                            let (budget, user) = (budget.clone(), user.clone());
                            all.push((HeldBudget { budget, user, spending: Spending::default(), now }, holder));
                            all.len() - 1
                        });
                        all[place].0.spending = all[place].0.spending + spending;
                    }
                }
            }
        }
        let share = |held: &HeldBudget| held.budget.share(held.spending);
        all.sort_by(|(a, _), (b, _)| share(b).total_cmp(&share(a)));

        let mut page = Vec::new();
        for (held, holder) in all.into_iter().skip(offset).take(limit) {
            // As the budget's own check counts it, with what an erased user had spent.
            let spending = self.replica.spending(&held.budget, &holder, &held.user.account(), now).await?;
            page.push(HeldBudget { spending, ..held });
        }
        Ok(page)
    }

    /// Those whom the caller reaches. Erased users have an empty id.
    async fn spenders(&self, caller: &User, since: Micros) -> Result<Vec<(User, Spending)>> {
        let group_by = vec![Grouping::Tenant, Grouping::User];
        let filter = UsageFilter { group_by, since: Some(since), limit: ALL, ..UsageFilter::default() };
        let groups = self.store().ledger().report(&caller.reach(), &filter).await?.into_iter();
        let spender = groups.map(|group| {
            let key = |wanted| group.keys.iter().find(|(grouping, _)| *grouping == wanted)?.1.as_deref();
            (user_in(key(Grouping::Tenant).map(Into::into), key(Grouping::User)), group.tally.into())
        });
        Ok(spender.collect())
    }
}

/// A user whom a budget with an `id` binds.
fn named_holder(budget: &Budget) -> Option<User> {
    let id = budget.id.as_deref()?;
    Some(if budget.per == Per::Tenant {
        user_in(Some(id.into()), None)
    } else {
        user_in(budget.tenant.clone(), Some(id))
    })
}

fn user_in(tenant: Option<TenantId>, id: Option<&str>) -> User {
    User { tenant, ..User::named(id.unwrap_or_default()) }
}
