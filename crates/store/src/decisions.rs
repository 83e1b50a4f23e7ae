//! The records of decisions, which outlive their messages and their thread.

use async_trait::async_trait;
use everthread_core::{
    id::{InterruptId, TenantId, ThreadId},
    thread::{DecisionRecord, Thread},
    time::Micros,
    user::{Account, Owners},
};

use crate::{Result, decode, encode};

#[derive(Clone, Debug, PartialEq)]
pub struct StoredDecision {
    pub record: DecisionRecord,
    /// `None` once the thread is purged, even if a later one has taken over its id.
    pub thread: Option<Thread>,
}

/// Selects decisions, newest first: by time, and then by the interrupt's id.
#[derive(Clone, Debug)]
pub struct DecisionFilter {
    pub owners: Owners,
    /// Also selects the records that have this [answerer](DecisionRecord::answerer), whoever owns them.
    pub answerer: Option<Account>,
    /// Those made on a thread with this id, whether or not it is gone.
    pub thread: Option<ThreadId>,
    /// Those that follow this one in the listing.
    pub after: Option<(Micros, InterruptId)>,
    pub limit: usize,
}

/// A write that is no change to a thread.
#[derive(Clone, Debug)]
pub enum DecisionWrite {
    /// Removes the owner's records whose thread is gone.
    Forget(Account),
    /// Removes all records from before this time whose thread is gone.
    Expire(Micros),
    /// Moves all the owner's records into a tenant.
    Move(Account, TenantId),
    /// Puts back, from a backup, a record whose thread is gone.
    Restore(Box<DecisionRecord>),
}

#[async_trait]
pub trait Decisions: Send + Sync {
    async fn list(&self, filter: &DecisionFilter) -> Result<Vec<StoredDecision>>;
}

/// A record as JSON. What can change has a column of its own, since no back end looks into JSON.
pub(crate) struct DecisionColumns {
    /// The record without the others. It also lacks its owner's tenant.
    pub(crate) body: String,
    pub(crate) outcome: Option<String>,
    pub(crate) content: Option<String>,
}

impl DecisionColumns {
    pub(crate) fn of(record: &DecisionRecord) -> Result<Self> {
        let mut rest = record.clone();
        rest.owner.tenant = None;
        let outcome = rest.outcome.take().as_ref().map(encode).transpose()?;
        let content = rest.content.take().as_ref().map(encode).transpose()?;
        Ok(Self { body: encode(&rest)?, outcome, content })
    }

    pub(crate) fn record(self, tenant: String) -> Result<DecisionRecord> {
        let mut record: DecisionRecord = decode(&self.body)?;
        record.owner.tenant = (!tenant.is_empty()).then(|| tenant.into());
        record.outcome = self.outcome.as_deref().map(decode).transpose()?;
        record.content = self.content.as_deref().map(decode).transpose()?;
        Ok(record)
    }
}
