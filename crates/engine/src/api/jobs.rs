//! Lists jobs and tries failed ones again. They hold every tenant's data, so they are for operators alone.

use everthread_core::{
    id::JobId,
    job::Job,
    user::{Owners, User},
};
use everthread_store::JobFilter;

use super::Engine;
use crate::{
    error::{Error, Result},
    operator,
};

impl Engine {
    pub async fn list_jobs(&self, caller: &User, filter: &JobFilter) -> Result<Vec<Job>> {
        require_operator(caller)?;
        Ok(self.store().jobs().list(&Owners::ALL, filter).await?)
    }

    pub async fn retry_job(&self, caller: &User, id: &JobId) -> Result<Job> {
        require_operator(caller)?;
        let job = operator::retry_job(self.store(), self.catalog().config(), id).await?;
        self.replica.job_alarm.ring_by(job.due_at);
        Ok(job)
    }
}

pub(super) fn require_operator(caller: &User) -> Result<()> {
    if caller.is_operator() { Ok(()) } else { Err(Error::OperatorRequired) }
}
