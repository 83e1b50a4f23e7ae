//! The `forget` tool. It is reviewed as `remember` is: it waits for approval, asks, or acts at once.

use everthread_app::{self as app, Writes};
use everthread_core::{
    interrupt::Subject,
    json::Object,
    memory::{Memory, MemoryStatus},
};
use everthread_store::MemoryWrite;
use serde_json::json;

use super::{CallContext, remember::subject_of, spec};
use crate::{
    catalog::{CheckedTool, Output, ToolError, ToolKind, text_arg},
    error::Result,
    memory::deletions,
    thread::retry_until_stored,
};

pub(super) fn tool(memory: &app::Memory) -> CheckedTool {
    let properties = json!({ "id": { "type": "string", "description": "The fact's id, as `recall` shows it." } });
    let description = "Delete a remembered fact that is no longer true, or that the user wants forgotten.";
    CheckedTool::builtin(spec("forget", description, properties, &["id"]), ToolKind::Forget(memory.clone().into()))
}

pub(super) async fn subjects(
    memory: &app::Memory,
    args: &Object,
    context: &CallContext<'_>,
) -> Result<Vec<Subject>, ToolError> {
    Ok(match memory.writes {
        Writes::Ask => vec![subject_of(&find(memory, args, context).await?, &memory.identity, "")],
        _ => Vec::new(),
    })
}

pub(super) async fn call(memory: &app::Memory, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
    let (fact, work) = (&find(memory, &args, context).await?, context.work);
    let stored = work.with_fenced_tx(|mut tx| async move {
        let (id, memories) = (&fact.id, work.replica.store().memories());
        let told = if memory.writes == Writes::Candidate {
            // It holds none of the fact's words, which must not outlive the fact.
            let (namespace, content) = (fact.namespace.clone(), format!("Forget the fact {id}."));
            let request = Memory::candidate(namespace, &memory.identity, content, Object::new(), work.replica.now());
            tx.extra_writes.memories = vec![MemoryWrite::Insert(Memory { forgets: Some(id.clone()), ..request })];
            format!("Asked to forget memory {id} (pending approval).")
        } else {
            tx.extra_writes.memories = deletions(memories, memories.get(id).await?).await?;
            format!("Forgot memory {id}.")
        };
        tx.commit().await?;
        Ok(told)
    });
    stored.await.map(Output::from).map_err(ToolError::failed)
}

/// A fact of another namespace is not found, like one that does not exist.
async fn find(memory: &app::Memory, args: &Object, context: &CallContext<'_>) -> Result<Memory, ToolError> {
    let (id, namespace) = (text_arg(args, "id").trim().into(), context.work.namespace(context.agent, memory)?);
    let found = retry_until_stored(|| async { Ok(context.work.replica.store().memories().get(&id).await?) }).await;
    let is_own = |fact: &Memory| fact.status == MemoryStatus::Active && fact.namespace.name == namespace.name;
    let unknown = || ToolError::failed(format!("There is no memory {id}; `recall` shows each fact's id"));
    found.map_err(ToolError::failed)?.filter(is_own).ok_or_else(unknown)
}
