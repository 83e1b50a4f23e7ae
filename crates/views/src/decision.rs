//! The answers to interrupts: beside their calls, and in the record of decisions.

use everthread_core::{
    self as core,
    id::{RouteKey, RunId, TenantId},
    interrupt::{Answer, Choice, Decider},
    json::Object,
    thread::DecisionRecord,
};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::{interrupt::About, message::step_status, schema::DecisionKind};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decision<'a> {
    interrupt_id: &'a str,
    /// `once`, `always` or `deny`, or `answered` for a question that got its answer.
    #[schema(value_type = DecisionKind)]
    decision: &'static str,
    /// Null if the interrupt expired, or the conversation went on without an answer.
    #[schema(required)]
    by: Option<&'a str>,
    /// Microseconds since the Unix epoch.
    at: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    args: Option<&'a Object>,
    /// The answer to a question.
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<&'a Value>,
}

/// `detail`, `args`, `edited_args`, `answer` and a user's `reason` go with the thread, unless approvers were asked.
#[derive(Serialize, ToSchema)]
pub struct RecordedDecision<'a> {
    #[serde(rename = "interruptId")]
    interrupt_id: &'a str,
    thread_id: &'a str,
    run_id: Option<&'a str>,
    agent_id: Option<&'a str>,
    /// The owner of the thread.
    user_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<&'a str>,
    kind: &'a str,
    tool: Option<&'a str>,
    tool_call_id: &'a str,
    #[schema(value_type = Option<Object>)]
    detail: Option<About<'a>>,
    #[schema(value_type = Option<Object>)]
    args: Option<&'a Object>,
    /// The roles that were asked. With none, the owner was.
    roles: &'a [String],
    /// `once`, `always` or `deny`, or `answered` for a question that got its answer.
    decision: &'static str,
    /// Null if nobody answered, and `reason` then says why.
    by: Option<&'a str>,
    /// The owner took back what was for approvers.
    withdrawn: bool,
    reason: Option<&'a str>,
    #[schema(value_type = Option<Object>)]
    edited_args: Option<&'a Object>,
    answer: Option<&'a Value>,
    /// What came of the call: `completed`, `failed`, `unknown`, `cancelled` or `denied`. Null until it has a result.
    outcome: Option<&'static str>,
    at: String,
}

impl<'a> From<&'a core::interrupt::Decision> for Decision<'a> {
    fn from(core::interrupt::Decision { answer, by, at, .. }: &'a core::interrupt::Decision) -> Self {
        let (by, reason) = who_and_why(by, Some(answer));
        Self {
            interrupt_id: answer.interrupt.as_str(),
            decision: decision_name(&answer.interrupt, answer.choice),
            by,
            at: at.0,
            reason,
            args: answer.args.as_ref(),
            answer: answer.value.as_ref(),
        }
    }
}

impl<'a> From<&'a DecisionRecord> for RecordedDecision<'a> {
    fn from(record: &'a DecisionRecord) -> Self {
        let content = record.content.as_ref();
        let answer = content.map(|content| &content.answer);
        let (by, reason) = who_and_why(&record.by, answer);
        Self {
            interrupt_id: record.interrupt.as_str(),
            thread_id: record.thread.as_str(),
            run_id: record.run.as_ref().map(RunId::as_str),
            agent_id: record.route.as_ref().map(RouteKey::agent_id),
            user_id: record.owner.user.as_str(),
            tenant: record.owner.tenant.as_ref().map(TenantId::as_str),
            kind: &record.kind,
            tool: record.tool.as_deref(),
            tool_call_id: record.call.as_str(),
            detail: content.map(|content| About::from(&content.topic)),
            args: content.and_then(|content| content.args.as_ref()),
            roles: &record.roles,
            decision: decision_name(&record.interrupt, record.choice),
            by,
            withdrawn: record.withdrawn,
            reason,
            edited_args: answer.and_then(|answer| answer.args.as_ref()),
            answer: answer.and_then(|answer| answer.value.as_ref()),
            outcome: record.outcome.map(step_status),
            at: record.at.iso(),
        }
    }
}

pub fn choice_name(choice: Choice) -> &'static str {
    match choice {
        Choice::Once => "once",
        Choice::Always => "always",
        Choice::Deny => "deny",
    }
}

fn decision_name(interrupt: &core::id::InterruptId, choice: Choice) -> &'static str {
    if interrupt.is_question() && choice != Choice::Deny { "answered" } else { choice_name(choice) }
}

fn who_and_why<'a>(by: &'a Decider, answer: Option<&'a Answer>) -> (Option<&'a str>, Option<&'a str>) {
    match by {
        Decider::User(user) => (Some(user.as_str()), answer.and_then(|answer| answer.reason.as_deref())),
        Decider::Expiry => (None, Some("expired")),
        Decider::NewInput => (None, Some("superseded")),
        Decider::Cancel => (None, Some("cancelled")),
    }
}
