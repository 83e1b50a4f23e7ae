//! A run as clients see it.

use everthread_core::{
    id::TenantId,
    json::Object,
    ledger::Cost,
    run::{Cause, Outcome, RunRecord, RunStatus},
    thread::Thread,
    time::Micros,
};

use serde::Serialize;
use serde_json::Value;
use utoipa::{
    ToSchema,
    openapi::{ObjectBuilder, Type},
};

use crate::{interrupt::ListedInterrupt, usage::Usage};

#[derive(Serialize, ToSchema)]
#[schema(as = Run)]
pub struct RunView<'a> {
    id: &'a str,
    thread_id: &'a str,
    route: &'a str,
    /// The owner of its thread.
    user_id: &'a str,
    /// That owner's tenant, if they have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<&'a str>,
    #[schema(schema_with = status_schema)]
    status: RunStatus,
    /// 1, and one more after each retry.
    attempt: u32,
    /// Those that a waiting run has pending.
    interrupts: Vec<ListedInterrupt<'a>>,
    /// What a completed run's workflow returned, the checked value under a schema, or else its answer's text.
    #[schema(required)]
    output: Option<&'a Value>,
    #[schema(required)]
    error: Option<RunError>,
    usage: Usage,
    /// Of its model calls that had a price. Null if none had.
    #[schema(required)]
    cost: Option<f64>,
    #[schema(value_type = Object)]
    metadata: &'a Object,
    created_at: String,
    #[schema(required)]
    started_at: Option<String>,
    #[schema(required)]
    ended_at: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct RunError {
    code: &'static str,
    message: String,
}

impl<'a> RunView<'a> {
    pub fn new(
        record: &'a RunRecord,
        thread: &'a Thread,
        interrupts: Vec<ListedInterrupt<'a>>,
        output: Option<&'a Value>,
    ) -> Self {
        Self {
            id: record.id.as_str(),
            thread_id: thread.id.as_str(),
            route: record.route.as_str(),
            user_id: thread.owner.id.as_str(),
            tenant: thread.owner.tenant.as_ref().map(TenantId::as_str),
            status: record.status,
            attempt: record.attempt,
            interrupts,
            output,
            error: record.failure.as_ref().and_then(RunError::of),
            usage: record.usage.into(),
            cost: record.cost.map(Cost::rounded),
            metadata: &record.metadata,
            created_at: record.created_at.iso(),
            started_at: record.started_at.map(Micros::iso),
            ended_at: record.ended_at.map(Micros::iso),
        }
    }
}

impl RunError {
    fn of(outcome: &Outcome) -> Option<Self> {
        // The streaming protocols have no code of its own for this.
        let has_changed = outcome.failed_by(Cause::WorkflowChanged);
        Some(Self {
            code: if has_changed { "workflow_changed" } else { error_code(outcome) },
            message: outcome.error()?,
        })
    }
}

/// The code under which an outcome that has an [error](Outcome::error) is shown.
pub fn error_code(outcome: &Outcome) -> &'static str {
    match (outcome, outcome.failure().map(|failure| failure.cause)) {
        (Outcome::StepLimit(_), _) => "step_limit",
        (Outcome::TokenLimit(_), _) => "token_limit",
        (_, Some(Cause::Model)) => "model_error",
        (_, Some(Cause::Lost)) => "execution_lost",
        (_, Some(Cause::Budget)) => "budget_exceeded",
        (_, Some(Cause::InvalidOutput)) => "invalid_output",
        _ => "execution_error",
    }
}

fn status_schema() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String).enum_values(Some(RunStatus::ALL.map(RunStatus::name)))
}
