//! Shares out something that a replica has only so much of, so that no one user can take it all.

use std::{collections::HashMap, sync::Arc};

use everthread_core::user::Account;
use parking_lot::Mutex;
use tokio::sync::oneshot;

/// Counts what is in use, in all and by user.
#[derive(Clone, Default)]
pub struct Quota(Arc<Mutex<State>>);

/// A request for part of a [`Quota`]. It carries the bounds, since a reload may change them.
///
/// An amount that is larger than a bound is granted when nothing else counts against that bound.
#[derive(Clone)]
pub struct Demand {
    pub user: Account,
    pub amount: usize,
    pub total: usize,
    pub share: usize,
}

/// The bound that a [`Demand`] would pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exceeded {
    Total(usize),
    Share(usize),
}

/// Part of what a replica has only so much of. It is given back when dropped.
pub struct Reservation {
    quota: Quota,
    user: Account,
    amount: usize,
}

#[derive(Default)]
struct State {
    used: usize,
    by_user: HashMap<Account, usize>,
    /// In order of arrival.
    waiting: Vec<(Demand, oneshot::Sender<Reservation>)>,
}

impl Quota {
    pub fn try_reserve(&self, demand: Demand) -> Result<Reservation, Exceeded> {
        self.0.lock().admit(&demand)?;
        Ok(self.reservation(demand))
    }

    /// Whether there is room now. It takes none.
    pub fn check(&self, demand: &Demand) -> Result<(), Exceeded> {
        self.0.lock().check(demand)
    }

    /// Waits until there is room. A user who is at their share holds up no one else.
    pub async fn reserve(&self, demand: Demand) -> Reservation {
        let (sender, granted) = oneshot::channel();
        {
            let mut state = self.0.lock();
            if state.admit(&demand).is_ok() {
                return self.reservation(demand);
            }
            state.waiting.push((demand, sender));
        }
        granted.await.expect("a quota outlives those who wait on it, and drops no waiter that still listens")
    }

    /// For what is in use already, and so cannot be refused.
    pub fn force(&self, demand: Demand) -> Reservation {
        self.0.lock().count(&demand);
        self.reservation(demand)
    }

    pub(crate) fn is_in_use(&self) -> bool {
        self.0.lock().used > 0
    }

    fn reservation(&self, Demand { user, amount, .. }: Demand) -> Reservation {
        Reservation { quota: self.clone(), user, amount }
    }
}

impl State {
    fn admit(&mut self, demand: &Demand) -> Result<(), Exceeded> {
        self.check(demand).map(|()| self.count(demand))
    }

    fn check(&self, demand: &Demand) -> Result<(), Exceeded> {
        let passes = |used: usize, bound| used > 0 && used.saturating_add(demand.amount) > bound;
        if passes(self.by_user.get(&demand.user).copied().unwrap_or(0), demand.share) {
            return Err(Exceeded::Share(demand.share));
        }
        if passes(self.used, demand.total) {
            return Err(Exceeded::Total(demand.total));
        }
        Ok(())
    }

    fn count(&mut self, Demand { user, amount, .. }: &Demand) {
        self.used += amount;
        *self.by_user.entry(user.clone()).or_default() += amount;
    }

    /// Returns the waiters that there is now room for, and counts them.
    fn give_back(&mut self, user: &Account, amount: usize) -> Vec<(Demand, oneshot::Sender<Reservation>)> {
        self.used -= amount;
        match self.by_user.get_mut(user) {
            Some(own) if *own > amount => *own -= amount,
            _ => _ = self.by_user.remove(user),
        }
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.retain(|(_, waiter)| !waiter.is_closed());
        let admitted = waiting.extract_if(.., |(demand, _)| self.admit(demand).is_ok()).collect();
        self.waiting = waiting;
        admitted
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let admitted = self.quota.0.lock().give_back(&self.user, self.amount);
        for (demand, waiter) in admitted {
            // If the waiter has just left, this gives its reservation back in turn.
            let _ = waiter.send(self.quota.reservation(demand));
        }
    }
}
