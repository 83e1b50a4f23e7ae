//! The app's events, as webhooks and `on_event` get them.

use everthread_core::{
    self as core,
    id::TenantId,
    job::{AppEvent, EventType},
    ledger::{Allowance, Budget, Per, Spending},
    thread::Thread,
    time::Micros,
    user::User,
};
use serde::Serialize;
use serde_json::Value;
use utoipa::{
    ToSchema,
    openapi::{ObjectBuilder, Type},
};

use crate::decision::Decision;

#[derive(Serialize, ToSchema)]
#[schema(as = Event)]
pub struct EventView<'a> {
    id: &'a str,
    #[schema(schema_with = event_types)]
    r#type: &'static str,
    timestamp: String,
    #[schema(value_type = Object)]
    data: &'a Value,
}

fn event_types() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String).enum_values(Some(EventType::ALL.map(EventType::name)))
}

/// The data of `interrupt.answered`.
#[derive(Serialize)]
pub struct AnsweredInterrupt<'a> {
    #[serde(flatten)]
    decision: Decision<'a>,
    #[serde(rename = "toolCallId")]
    call_id: &'a str,
    #[serde(rename = "threadId")]
    thread_id: &'a str,
    agent_id: Option<&'a str>,
    user_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<&'a str>,
}

/// The data of `budget.exceeded`.
#[derive(Serialize)]
pub struct ExceededBudget<'a> {
    per: &'static str,
    period: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user_id: Option<&'a str>,
    limit: Amount,
    spent: Amount,
    since: String,
    until: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Amount {
    Cost(f64),
    Tokens(u64),
}

impl<'a> From<&'a AppEvent> for EventView<'a> {
    fn from(event: &'a AppEvent) -> Self {
        Self { id: event.id.as_str(), r#type: event.kind.name(), timestamp: event.at.iso(), data: &event.data }
    }
}

impl<'a> AnsweredInterrupt<'a> {
    pub fn new(thread: &'a Thread, decision: &'a core::interrupt::Decision) -> Self {
        Self {
            decision: decision.into(),
            call_id: decision.call.as_str(),
            thread_id: thread.id.as_str(),
            agent_id: thread.route.as_ref().map(|route| route.agent_id()),
            user_id: thread.owner.id.as_str(),
            tenant: thread.owner.tenant.as_ref().map(TenantId::as_str),
        }
    }
}

impl<'a> ExceededBudget<'a> {
    /// `user` is one of those whom the budget binds.
    pub fn new(budget: &Budget, user: &'a User, spending: Spending, now: Micros) -> Self {
        let (limit, spent) = match budget.allowance {
            Allowance::Cost(limit) => (Amount::Cost(limit), Amount::Cost(spending.cost.rounded())),
            Allowance::Tokens(limit) => (Amount::Tokens(limit), Amount::Tokens(spending.tokens)),
        };
        let period = budget.period.around(now);
        Self {
            per: budget.per.name(),
            period: budget.period.name(),
            tenant: user.tenant.as_ref().filter(|_| budget.per != Per::App).map(TenantId::as_str),
            user_id: (budget.per == Per::User).then_some(user.id.as_str()),
            limit,
            spent,
            since: period.start.iso(),
            until: period.end.iso(),
        }
    }
}
