//! The `remember` tool.

use everthread_app::{self as app, Writes};
use everthread_core::{
    interrupt::Subject,
    json::Object,
    memory::{Memory, MemoryStatus, Reconciled},
    text::excerpt,
};
use everthread_store::MemoryWrite;
use serde::Deserialize;
use serde_json::json;

use super::{CallContext, spec, typed};
use crate::{
    catalog::{CheckedTool, Output, ToolError, ToolKind},
    error::Result,
    memory::{current, writes},
    thread::retry_until_stored,
    work::PREVIEW_CHARS,
};

pub(crate) const NAME: &str = "remember";

/// The tool, under an agent's `memory` settings.
#[derive(Clone, Copy)]
pub(super) struct Remember<'a>(pub(super) &'a app::Memory);

#[derive(Deserialize)]
struct Args {
    data: Object,
    content: String,
    #[serde(default)]
    tags: Vec<String>,
    confidence: Option<f64>,
}

pub(super) fn tool(memory: &app::Memory) -> CheckedTool {
    let keys = memory.identity.join(" and ");
    let properties = json!({
        "content": { "type": "string", "minLength": 1, "description": "The fact, as one sentence." },
        "data": { "type": "object", "description": format!("The fact as fields: its {keys}, and its value.") },
        "tags": { "type": "array", "items": { "type": "string" } },
        "confidence": { "type": "number", "minimum": 0, "maximum": 1 },
    });
    let description = format!("Remember a fact for later conversations. It replaces one with the same {keys}.");
    CheckedTool::builtin(
        spec(NAME, description, properties, &["data", "content"]),
        ToolKind::Remember(memory.clone().into()),
    )
}

/// What replacing `old` is asked as. Nothing takes its place if `new_content` is empty.
pub(super) fn subject_of(old: &Memory, keys: &[String], new_content: &str) -> Subject {
    let preview = |text: &str| excerpt(text, PREVIEW_CHARS).into_owned();
    Subject::Memory {
        namespace: old.namespace.name.clone(),
        identity: preview(&Memory::topic(keys, &old.data).unwrap_or_default().join(" / ")),
        old_id: old.id.to_string(),
        old_content: preview(&old.content),
        new_content: preview(new_content),
    }
}

impl Remember<'_> {
    fn fact(self, args: Object, context: &CallContext<'_>) -> Result<Memory, ToolError> {
        let Args { data, content, tags, confidence } = typed(args)?;
        let namespace = context.work.namespace(context.agent, self.0)?;
        let fact = Memory::candidate(namespace, &self.0.identity, content, data, context.work.replica.now());
        Ok(Memory { tags, confidence: confidence.unwrap_or(fact.confidence), ..fact })
    }

    /// What replacing a fact must be asked as, in the mode that asks.
    fn subject(self, reconciled: &Reconciled) -> Option<Subject> {
        let (Reconciled::Superseded { new, old }, Writes::Ask) = (reconciled, self.0.writes) else { return None };
        Some(subject_of(old, &self.0.identity, &new.content))
    }

    /// The writes for a fact that needs no review, and what the model is told of them.
    fn settle(self, fact: &Memory, active: Option<Memory>, cleared: &[Subject]) -> (Vec<MemoryWrite>, String) {
        let reconciled = fact.clone().reconcile(active, fact.updated_at);
        let unasked = self.subject(&reconciled).is_some_and(|subject| !cleared.contains(&subject));
        match &reconciled {
            _ if unasked => {
                (Vec::new(), "Rejected: another fact was stored meanwhile; remember this one again.".into())
            }
            Reconciled::Activated(new) => (writes(&reconciled), format!("Stored memory {}.", new.id)),
            Reconciled::Superseded { new, old } => {
                (writes(&reconciled), format!("Superseded {} with {}.", old.id, new.id))
            }
            Reconciled::Deduped(old) => {
                let Memory { content, tags, confidence, updated_at, .. } = fact.clone();
                let refreshed = Memory { content, tags, confidence, updated_at, ..old.clone() };
                (vec![MemoryWrite::Update(refreshed, MemoryStatus::Active)], format!("Updated memory {}.", old.id))
            }
        }
    }

    pub(super) async fn subjects(self, args: &Object, context: &CallContext<'_>) -> Result<Vec<Subject>, ToolError> {
        if self.0.writes != Writes::Ask {
            return Ok(Vec::new());
        }
        let fact = self.fact(args.clone(), context)?;
        let memories = context.work.replica.store().memories();
        let active = retry_until_stored(|| async { Ok(current(memories, &fact).await?) }).await;
        let active = active.map_err(ToolError::failed)?;
        Ok(self.subject(&fact.reconcile(active, context.work.replica.now())).into_iter().collect())
    }

    pub(super) async fn call(self, args: Object, context: &CallContext<'_>) -> Result<Output, ToolError> {
        let (fact, work) = (&self.fact(args, context)?, context.work);
        let stored = work.with_fenced_tx(|mut tx| async move {
            let (writes, told) = if self.0.writes == Writes::Candidate {
                (
                    vec![MemoryWrite::Insert(fact.clone())],
                    format!("Stored memory candidate {} (pending approval).", fact.id),
                )
            } else {
                let active = current(work.replica.store().memories(), fact).await?;
                self.settle(fact, active, context.cleared)
            };
            tx.extra_writes.memories = writes;
            tx.commit().await?;
            Ok(told)
        });
        stored.await.map(Output::from).map_err(ToolError::failed)
    }
}
