//! What people do with memory: review candidates, and browse or delete what is active.

use everthread_core::{
    id::MemoryId,
    memory::{Memory, MemoryStatus, Reconciled},
    user::User,
};
use everthread_store::{Batch, MemoryFilter, MemoryWrite};

use super::Engine;
use crate::{
    error::{Error, Result, retry_on_conflict},
    memory::{current, deletions, search_memories, writes},
};

/// Which active records to list.
pub struct MemoryQuery {
    /// Blank for the newest.
    pub search: String,
    pub namespace: Option<String>,
    pub limit: usize,
    pub offset: usize,
}

/// What approving a candidate has done.
pub enum Approved {
    Fact(Reconciled),
    /// It was this request to forget, and the fact that it names is gone.
    Forgotten(Memory),
}

impl Engine {
    /// Newest first, each with the active record that it would meet.
    pub async fn memory_candidates(
        &self,
        caller: &User,
        limit: usize,
        offset: usize,
    ) -> Result<Vec<(Memory, Option<Memory>)>> {
        let (memories, mut pairs) = (self.store().memories(), Vec::new());
        for candidate in
            memories.list(&MemoryFilter::new(caller.reach(), MemoryStatus::Candidate, limit), offset).await?
        {
            let active = current(memories, &candidate).await?;
            pairs.push((candidate, active));
        }
        Ok(pairs)
    }

    pub async fn memory_records(&self, caller: &User, query: MemoryQuery) -> Result<Vec<Memory>> {
        let filter = MemoryFilter {
            namespace: query.namespace,
            ..MemoryFilter::new(caller.reach(), MemoryStatus::Active, query.limit)
        };
        search_memories(&self.replica, filter, &query.search, query.offset).await
    }

    pub async fn approve_memory(&self, caller: &User, id: &MemoryId) -> Result<Approved> {
        retry_on_conflict(|| async {
            let candidate = self.candidate(caller, id).await?;
            let (memories, taken) = (self.store().memories(), MemoryWrite::Delete(id.clone(), MemoryStatus::Candidate));
            let active = current(memories, &candidate).await?;
            let (changes, approved) = if candidate.forgets.is_some() {
                (deletions(memories, active).await?, Approved::Forgotten(candidate))
            } else {
                let reconciled = candidate.reconcile(active, self.replica.now());
                (writes(&reconciled), Approved::Fact(reconciled))
            };
            self.write_memories([vec![taken], changes].concat()).await.map(|()| approved)
        })
        .await
    }

    pub async fn reject_memory(&self, caller: &User, id: &MemoryId) -> Result<()> {
        retry_on_conflict(|| async {
            self.candidate(caller, id).await?;
            self.write_memories(vec![MemoryWrite::Delete(id.clone(), MemoryStatus::Candidate)]).await
        })
        .await
    }

    /// Deletes a record for good, with the superseded ones that it replaced.
    pub async fn forget_memory(&self, caller: &User, id: &MemoryId) -> Result<()> {
        retry_on_conflict(|| async {
            let memory = self.memory(caller, id).await?;
            self.write_memories(deletions(self.store().memories(), Some(memory)).await?).await
        })
        .await
    }

    /// Another user's record is not found, like one that does not exist.
    async fn memory(&self, caller: &User, id: &MemoryId) -> Result<Memory> {
        let visible =
            |Memory { namespace, .. }: &Memory| caller.reach().hold(namespace.tenant.as_ref(), namespace.user.as_ref());
        self.store().memories().get(id).await?.filter(visible).ok_or(Error::MemoryNotFound)
    }

    async fn candidate(&self, caller: &User, id: &MemoryId) -> Result<Memory> {
        Some(self.memory(caller, id).await?)
            .filter(|memory| memory.status == MemoryStatus::Candidate)
            .ok_or(Error::NotCandidate)
    }

    async fn write_memories(&self, memories: Vec<MemoryWrite>) -> Result<()> {
        Ok(self.store().commit(Batch { memories, ..Batch::default() }).await?)
    }
}
