//! The terms on which a thread is handed over.

use everthread_core::{
    id::{RouteKey, TenantId},
    thread::Thread,
};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Handover {
    roles: Vec<String>,
    reason: String,
    since: String,
}

/// The data of `handover.requested`.
#[derive(Serialize)]
pub struct RequestedHandover<'a> {
    thread_id: &'a str,
    agent_id: Option<&'a str>,
    user_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<&'a str>,
    #[serde(flatten)]
    handover: Handover,
}

impl Handover {
    /// `None` unless the thread is handed over.
    pub fn of(thread: &Thread) -> Option<Self> {
        let handover = thread.handover.as_deref()?;
        Some(Self { roles: handover.roles.clone(), reason: handover.reason.clone(), since: handover.since.iso() })
    }
}

impl<'a> RequestedHandover<'a> {
    /// `None` unless the thread is handed over.
    pub fn of(thread: &'a Thread) -> Option<Self> {
        Some(Self {
            thread_id: thread.id.as_str(),
            agent_id: thread.route.as_ref().map(RouteKey::agent_id),
            user_id: thread.owner.id.as_str(),
            tenant: thread.owner.tenant.as_ref().map(TenantId::as_str),
            handover: Handover::of(thread)?,
        })
    }
}
