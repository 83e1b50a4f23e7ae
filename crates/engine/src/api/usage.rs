//! Reports what model calls have used and cost.

use everthread_core::{
    ledger::UsageGroup,
    user::{Owners, User},
};
use everthread_store::UsageFilter;

use super::Engine;
use crate::error::Result;

impl Engine {
    /// Of those among `owners` whom the caller reaches.
    pub async fn usage(&self, caller: &User, owners: &Owners, filter: &UsageFilter) -> Result<Vec<UsageGroup>> {
        let Some(owners) = caller.reach().among(owners) else { return Ok(Vec::new()) };
        Ok(self.store().ledger().report(&owners, filter).await?)
    }
}
