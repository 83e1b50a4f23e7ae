//! Checks the budgets that bind a thread's owner, and announces each that is used up, once.

use std::time::Duration;

use everthread_core::{
    job::EventType,
    ledger::{Budget, Per, Spending},
    text::fingerprint,
    thread::{Shared, Thread},
    time::Micros,
    user::{Account, Owners},
};
use everthread_store::{Batch, Expects, SharedWrite};
use everthread_telemetry::METRICS;
use everthread_views::BudgetView;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{erased_spending::ErasedSpending, events::deliveries, replica::Replica, tx::ThreadTx};
use crate::error::{Error, Result};

/// The records that budgets need are found by name alone.
pub(super) const SCOPE: &str = "";
/// How long a record outlasts its period, for the sake of clocks that differ and of runs that end late.
pub(super) const GRACE: Duration = Duration::from_hours(1);

/// Marks a budget whose event has been sent for one holder and one period.
#[derive(Serialize, Deserialize)]
struct Announced {}

impl Shared for Announced {
    const KIND: &'static str = "budget_announced";
}

impl Replica {
    /// Fails if a budget that binds the thread's owner is used up. Where none binds them, it reads nothing.
    pub(crate) async fn check_budgets(&self, thread: &Thread) -> Result<()> {
        let (catalog, now) = (self.catalog(), self.now());
        for (budget, holder) in Budget::binding(&catalog.config().budgets, &thread.owner) {
            let spending = self.spending(budget, &holder, &thread.owner.account(), now).await?;
            if budget.is_used_up(spending) {
                METRICS.budget_refusals.with_label_values(&[budget.per.name()]).inc();
                // Calls that end together can pass a budget that none of them passes alone.
                if let Some(announcement) = self.announcement(budget, &holder, thread, spending, now).await? {
                    self.commit(announcement)
                        .await
                        .or_else(|error| if error.is_conflict() { Ok(()) } else { Err(error) })?;
                }
                return Err(Error::BudgetExceeded { budget: budget.to_string(), until: budget.period.around(now).end });
            }
        }
        Ok(())
    }

    /// `account` is one of the holder's.
    pub(crate) async fn spending(
        &self,
        budget: &Budget,
        holder: &Owners,
        account: &Account,
        now: Micros,
    ) -> Result<Spending> {
        let in_ledger = self.store().ledger().spending(holder, budget.period.around(now).start).await?;
        if budget.per != Per::User {
            return Ok(in_ledger);
        }
        // Read second, since an erasure moves spending from the ledger to here.
        let (erased, _) = ErasedSpending::of(self.store(), account).await?;
        Ok(in_ledger + erased.map(|erased| erased.within(budget.period, now)).unwrap_or_default())
    }

    /// The writes that send `budget.exceeded`. `None` if it has been sent, or if nobody listens.
    async fn announcement(
        &self,
        budget: &Budget,
        holder: &Owners,
        thread: &Thread,
        spending: Spending,
        now: Micros,
    ) -> Result<Option<Batch>> {
        let receivers = self.catalog().receivers(EventType::BudgetExceeded, thread.route.as_ref());
        let (period, owner) = (budget.period.around(now), &thread.owner);
        let tenant = owner.tenant.as_ref().filter(|_| budget.per != Per::App);
        // A budget that is raised is another budget, and can be exceeded in its turn.
        let name = fingerprint(&json!([budget.terms(), tenant, holder.user, period.start]).to_string());
        if receivers.is_empty() || self.store().shared().get::<Announced>(SCOPE, &name).await?.is_some() {
            return Ok(None);
        }
        let data = json!(BudgetView::new(budget, owner, spending, now));
        let mark = SharedWrite::put(SCOPE, name, &Announced {})?;
        Ok(Some(Batch {
            shared: vec![SharedWrite { expires_at: Some(period.end + GRACE), expects: Expects::Nothing, ..mark }],
            jobs: deliveries(receivers, EventType::BudgetExceeded, data, thread, now),
            ..Batch::default()
        }))
    }
}

impl ThreadTx {
    /// Adds `budget.exceeded` for each budget that this transaction's charges use up.
    pub(super) async fn announce_budgets(&mut self) -> Result<()> {
        let charged = self.bill.charges().iter().map(|charge| Spending::from(charge.tally)).reduce(|a, b| a + b);
        let Some(charged) = charged.filter(|_| !self.thread.deleting) else { return Ok(()) };
        let (replica, now) = (self.replica().clone(), self.now());
        let catalog = replica.catalog();
        if catalog.receivers(EventType::BudgetExceeded, self.thread.route.as_ref()).is_empty() {
            return Ok(());
        }
        for (budget, holder) in Budget::binding(&catalog.config().budgets, &self.thread.owner) {
            let spending = replica.spending(budget, &holder, &self.thread.owner.account(), now).await? + charged;
            if budget.is_used_up(spending)
                && let Some(announcement) = replica.announcement(budget, &holder, &self.thread, spending, now).await?
            {
                self.extra_writes.merge(announcement);
            }
        }
        Ok(())
    }
}
