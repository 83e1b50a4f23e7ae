//! Takes what a run's model calls cost into the ledger, in the commit that stores what came of them.

use std::sync::Arc;

use everthread_core::{ledger::Charge, thread::Thread};
use everthread_store::{Batch, LedgerWrite, SharedWrite};
use parking_lot::Mutex;

use super::{erased_spending::ErasedSpending, replica::Replica, retry::retry_until_stored, tx::ThreadTx};
use crate::error::Result;

/// The charges that a piece of work has run up and not yet stored.
#[derive(Default)]
pub(crate) struct Tab(Mutex<Vec<Charge>>);

/// The charges that one transaction has taken off a tab. They go back unless it commits.
#[derive(Default)]
pub(super) struct Bill {
    charges: Vec<Charge>,
    tab: Option<Arc<Tab>>,
}

impl Tab {
    pub(crate) fn add(&self, charge: Charge) {
        self.0.lock().push(charge);
    }

    fn take(&self) -> Vec<Charge> {
        std::mem::take(&mut self.0.lock())
    }

    /// Stores what is left when the work can no longer write to its thread, which may be gone. The money is spent.
    pub(crate) async fn settle(&self, replica: &Replica, thread: &Thread) {
        let charges = &self.take();
        if !charges.is_empty()
            && let Err(error) = retry_until_stored(|| async { Ok(store_alone(replica, thread, charges).await?) }).await
        {
            tracing::error!(%error, "cannot enter a model call in the ledger");
        }
    }
}

/// If the thread went with its owner's erasure, the charges must not bring the owner's id back.
async fn store_alone(replica: &Replica, thread: &Thread, charges: &[Charge]) -> Result<()> {
    let account = thread.owner.account();
    let (erased, expects) = ErasedSpending::of(replica.store(), &account).await?;
    let is_erased = erased.as_ref().is_some_and(|erased| erased.at >= thread.created_at);
    let kept = match erased {
        Some(erased) if is_erased => erased.adding(charges).write(&account)?,
        Some(erased) => erased.write(&account)?,
        None => ErasedSpending::absent(&account),
    };
    let write = |charge: &Charge| Charge { user: charge.user.clone().filter(|_| !is_erased), ..charge.clone() };
    let ledger = charges.iter().map(write).map(LedgerWrite::Charge).collect();
    replica.commit(Batch { ledger, shared: vec![SharedWrite { expects, ..kept }], ..Batch::default() }).await
}

impl Bill {
    pub(super) fn charges(&self) -> &[Charge] {
        &self.charges
    }

    pub(super) fn writes(&self) -> impl Iterator<Item = LedgerWrite> {
        self.charges.iter().cloned().map(LedgerWrite::Charge)
    }

    pub(super) fn close(mut self, is_paid: bool) {
        if is_paid {
            self.charges.clear();
        }
    }
}

impl Drop for Bill {
    fn drop(&mut self) {
        if let Some(tab) = &self.tab {
            tab.0.lock().append(&mut self.charges);
        }
    }
}

impl ThreadTx {
    /// Takes on all that is on the tab, and adds what the providers have counted to the cost of the thread's run.
    pub(crate) fn pick_up(&mut self, tab: &Arc<Tab>) {
        let mut charges = tab.take();
        if charges.is_empty() {
            return;
        }
        // The thread may have been moved into a tenant since the work began.
        charges.iter_mut().for_each(|charge| charge.tenant.clone_from(&self.thread.owner.tenant));
        if let Some(run) = &mut self.thread.run {
            let counted = charges.iter().map(|charge| charge.tally).filter(|tally| tally.estimated == 0);
            run.cost = counted.filter_map(|tally| tally.cost).chain(run.cost).reduce(|a, b| a + b);
        }
        self.bill = Bill { charges, tab: Some(tab.clone()) };
    }
}
