//! The app's events, as webhooks and `on_event` get them.

use everthread_core::{
    self as core,
    id::TenantId,
    job::{AppEvent, EventType},
    thread::Thread,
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
