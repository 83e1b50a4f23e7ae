//! Long-term memory: whose facts an agent sees, and how a new fact takes its place among them.

mod search;

use everthread_app::{self as app, Dimension};
use everthread_core::{
    memory::{Memory, MemoryStatus, Namespace, Reconciled},
    text::excerpt,
};
use everthread_store::{Memories, MemoryFilter, MemoryWrite};
use serde_json::Value;

pub(crate) use self::search::{SEARCH_POOL, search_memories};
use crate::{
    catalog::{Agent, ToolError},
    error::Result,
    work::WorkContext,
};

const INDEX_RECORDS: usize = 20;
const INDEX_CHARS: usize = 80;
/// Among how many facts with its words the one that a new fact replaces is looked for.
const NEAREST_RECORDS: usize = 20;

impl WorkContext {
    /// Nothing that the model says has a part in this.
    pub(crate) fn namespace(&self, agent: &Agent, memory: &app::Memory) -> Result<Namespace, ToolError> {
        let mut namespace = Namespace::default();
        for dimension in &memory.scope {
            match dimension {
                Dimension::Workspace => namespace.push("workspace", &self.catalog.name),
                Dimension::Route => namespace.push("route", agent.route_id()),
                Dimension::Tenant => namespace.push("tenant", &self.tenant(agent)?),
                Dimension::User => namespace.push("user", self.thread.owner.id.as_str()),
                Dimension::Agent => namespace.push("agent", &agent.definition.name),
            }
        }
        namespace.user = memory.scope.contains(&Dimension::User).then(|| self.thread.owner.id.clone());
        Ok(self.thread.owner.tenant.iter().fold(namespace, Namespace::within))
    }

    fn tenant(&self, agent: &Agent) -> Result<String, ToolError> {
        let in_route = agent.definition.params.iter().any(|name| name == "tenant");
        let own = self.thread.owner.tenant.as_ref().map(|tenant| Value::from(tenant.as_str()));
        let set = self.thread.context.get("tenant").filter(|tenant| !tenant.is_null() || own.is_none());
        match set.or(own.as_ref()).or(self.thread.params.get("tenant").filter(|_| in_route)) {
            Some(Value::String(name)) => Ok(name.clone()),
            Some(Value::Number(number)) => Ok(number.to_string()),
            _ => Err(ToolError::failed("This agent's memory is kept by tenant, and the run has none")),
        }
    }

    /// A glimpse of the newest facts for the system prompt, so that the model knows when to `recall`.
    pub(crate) async fn memory_index(&self, agent: &Agent) -> Option<String> {
        let namespace = self.namespace(agent, agent.definition.memory.as_ref()?).ok()?;
        let filter = MemoryFilter::active_in(&namespace, INDEX_RECORDS);
        let newest = self.replica.store().memories().list(&filter, 0).await;
        let newest = newest.inspect_err(|error| tracing::warn!(%error, "the prompt goes without its memories")).ok()?;
        let lines = newest.iter().map(|memory| format!("\n- {}", excerpt(&one_line(memory), INDEX_CHARS)));
        (!newest.is_empty())
            .then(|| format!("You remember these facts, and `recall` finds more:{}", String::from_iter(lines)))
    }
}

/// One fact must not be able to pose as several lines of a prompt.
pub(crate) fn one_line(memory: &Memory) -> String {
    memory.content.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The writes that give effect to a reconciliation. The fact itself is not in the store, or not any more.
pub(crate) fn writes(reconciled: &Reconciled) -> Vec<MemoryWrite> {
    match reconciled {
        Reconciled::Activated(new) => vec![MemoryWrite::Insert(new.clone())],
        Reconciled::Deduped(old) => vec![MemoryWrite::Expect(old.id.clone(), MemoryStatus::Active)],
        Reconciled::Superseded { new, old } => {
            let retired = Memory { status: MemoryStatus::Superseded, updated_at: new.updated_at, ..Memory::clone(old) };
            vec![MemoryWrite::Update(retired, MemoryStatus::Active), MemoryWrite::Insert(new.clone())]
        }
    }
}

/// The record that `new` would replace, repeat or delete.
pub(crate) async fn current(memories: &dyn Memories, new: &Memory) -> Result<Option<Memory>> {
    if let Some(id) = &new.forgets {
        return Ok(memories.get(id).await?);
    }
    if let Some(active) = memories.active_like(new).await? {
        return Ok(Some(active));
    }
    // Format 1 told letter case and spacing apart, so its facts are found by their words and identified anew.
    let Some(topic) = Memory::topic(&new.keys, &new.data).filter(|topic| !topic.is_empty()) else { return Ok(None) };
    let filter = MemoryFilter::active_in(&new.namespace, NEAREST_RECORDS);
    let mut similar = memories.matching(&filter, &topic.join(" ")).await?.into_iter().map(|(old, _)| old);
    Ok(similar.find(|old| Memory::identify(&new.keys, &old.data, &old.content) == new.identity))
}

/// The writes that delete a record for good, with the superseded ones that it replaced.
pub(crate) async fn deletions(memories: &dyn Memories, mut next: Option<Memory>) -> Result<Vec<MemoryWrite>> {
    let mut deletions = Vec::new();
    while let Some(memory) = next.take() {
        deletions.push(MemoryWrite::Delete(memory.id, memory.status));
        if let Some(older) = &memory.supersedes {
            next = memories.get(older).await?;
        }
    }
    Ok(deletions)
}
