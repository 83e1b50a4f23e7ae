//! Keeps an erasure from resetting a user's budget.

use everthread_core::{
    ledger::{Charge, Period, Spending},
    text::fingerprint,
    thread::Shared,
    time::Micros,
    user::{Account, Owners},
};
use everthread_store::{Expects, SharedWrite, Store};
use serde::{Deserialize, Serialize};

use super::budgets::{GRACE, SCOPE};
use crate::error::Result;

/// What a user had spent when they were erased, which still counts against their budget. It is kept until the month
/// ends, under a fingerprint of their account.
#[derive(Serialize, Deserialize)]
pub(crate) struct ErasedSpending {
    pub(super) at: Micros,
    day: Spending,
    month: Spending,
}

impl Shared for ErasedSpending {
    const KIND: &'static str = "erased_spending";
}

impl ErasedSpending {
    /// The write with which an erasure begins. From then on, a charge for a deleted thread comes here by itself.
    pub(crate) async fn begin(store: &dyn Store, account: &Account, now: Micros) -> Result<SharedWrite> {
        let (kept, expects) = Self::so_far(store, account, now).await?;
        Ok(SharedWrite { expects, ..kept.write(account)? })
    }

    /// The write that keeps what the ledger has of an account, to be committed as the ledger forgets it.
    pub(crate) async fn keep(store: &dyn Store, account: &Account, now: Micros) -> Result<SharedWrite> {
        let ((earlier, expects), owners) = (Self::so_far(store, account, now).await?, Owners::from(account.clone()));
        let spent = |period: Period| store.ledger().spending(&owners, period.around(now).start);
        let (day, month) = (earlier.day + spent(Period::Day).await?, earlier.month + spent(Period::Month).await?);
        Ok(SharedWrite { expects, ..Self { at: now, day, month }.write(account)? })
    }

    async fn so_far(store: &dyn Store, account: &Account, now: Micros) -> Result<(Self, Expects)> {
        let (earlier, expects) = Self::of(store, account).await?;
        let within = |period| earlier.as_ref().map(|earlier| earlier.within(period, now)).unwrap_or_default();
        Ok((Self { at: now, day: within(Period::Day), month: within(Period::Month) }, expects))
    }

    /// With the charges for calls that were still in flight at the erasure.
    pub(super) fn adding(self, charges: &[Charge]) -> Self {
        let late = charges.iter().fold(Spending::default(), |sum, charge| sum + charge.tally.into());
        Self { day: self.day + late, month: self.month + late, ..self }
    }

    pub(super) async fn of(store: &dyn Store, account: &Account) -> Result<(Option<Self>, Expects)> {
        Ok(store.shared().get_for_update(SCOPE, &fingerprint(&account.key())).await?)
    }

    pub(super) fn write(&self, account: &Account) -> Result<SharedWrite> {
        let expires_at = Some(Period::Month.around(self.at).end + GRACE);
        Ok(SharedWrite { expires_at, ..SharedWrite::put(SCOPE, fingerprint(&account.key()), self)? })
    }

    /// The write that leaves the account without one.
    pub(super) fn absent(account: &Account) -> SharedWrite {
        SharedWrite::remove::<Self>(SCOPE, fingerprint(&account.key()))
    }

    /// How much of it counts in the day or the month of `now`.
    pub(super) fn within(&self, period: Period, now: Micros) -> Spending {
        match period {
            _ if !period.around(now).contains(&self.at) => Spending::default(),
            Period::Day => self.day,
            Period::Month => self.month,
        }
    }
}
