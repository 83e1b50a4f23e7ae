//! What users thought of replies.

use everthread_core::{
    self as core,
    id::{MessageId, RouteKey, TenantId},
    thread::Thread,
};
use serde::Serialize;
use utoipa::ToSchema;

/// As its message shows it.
#[derive(Serialize, ToSchema)]
pub(crate) struct Feedback<'a> {
    /// 1 or -1.
    score: i8,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<&'a str>,
}

/// As a listing and the event `feedback.given` show it.
#[derive(Serialize, ToSchema)]
pub struct ListedFeedback<'a> {
    thread_id: &'a str,
    message_id: &'a str,
    agent_id: Option<&'a str>,
    /// The owner of the thread.
    user_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<&'a str>,
    score: i8,
    comment: Option<&'a str>,
    /// Who gave it.
    by: &'a str,
    created_at: String,
}

impl<'a> From<&'a core::message::Feedback> for Feedback<'a> {
    fn from(feedback: &'a core::message::Feedback) -> Self {
        Self { score: feedback.score, comment: feedback.comment.as_deref() }
    }
}

impl<'a> ListedFeedback<'a> {
    pub fn new(thread: &'a Thread, message: &'a MessageId, feedback: &'a core::message::Feedback) -> Self {
        Self {
            thread_id: thread.id.as_str(),
            message_id: message.as_str(),
            agent_id: thread.route.as_ref().map(RouteKey::agent_id),
            user_id: thread.owner.id.as_str(),
            tenant: thread.owner.tenant.as_ref().map(TenantId::as_str),
            score: feedback.score,
            comment: feedback.comment.as_deref(),
            by: feedback.by.as_str(),
            created_at: feedback.at.iso(),
        }
    }
}
