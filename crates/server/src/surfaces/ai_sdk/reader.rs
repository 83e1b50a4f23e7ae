//! Who reads a chat, and what their client can show.

use std::sync::Arc;

use axum::http::HeaderMap;
use everthread_core::{id::ThreadId, interrupt::Interrupt, user::User};
use everthread_engine::{Agent, Engine};

use super::Result;
use crate::{
    http::Fault,
    wire::{agents, client_tools},
};

/// Nothing else in a request tells the majors of `ai` apart, and each fails on a frame that it does not know.
const VERSION_HEADER: &str = "x-ai-sdk-version";
/// The first major that has approvals. A client that names none is taken for this one.
const WITH_APPROVALS: u32 = 6;

#[derive(Clone)]
pub(super) struct Reader {
    pub(super) agent: Arc<Agent>,
    pub(super) chat: ThreadId,
    user: User,
    version: u32,
}

impl Reader {
    pub(super) fn new(
        engine: &Engine,
        user: &User,
        agent_id: &str,
        chat: ThreadId,
        headers: &HeaderMap,
    ) -> Result<Self> {
        let major = |given: &str| given.split('.').next()?.parse().ok().filter(|major| *major >= 5);
        let version = headers.get(VERSION_HEADER).map_or(Some(WITH_APPROVALS), |given| major(given.to_str().ok()?));
        let wrong = || Fault::invalid(format!("`{VERSION_HEADER}` must be the version of `ai`, which is 5 or more"));
        let agent = agents::find(&engine.catalog(), user, agent_id)?.clone();
        Ok(Self { agent, chat, user: user.clone(), version: version.ok_or_else(wrong)? })
    }

    /// Whether the interrupt is for this user, and not for a role that they lack.
    pub(super) fn is_asked(&self, interrupt: &Interrupt) -> bool {
        interrupt.may_be_answered_by(&self.user, &self.user)
    }

    /// Whether the interrupt can be shown as an approval.
    pub(super) fn can_approve(&self, interrupt: &Interrupt) -> bool {
        self.has_approvals() && interrupt.topic.subject().is_some() && self.is_asked(interrupt)
    }

    pub(super) fn has_approvals(&self) -> bool {
        self.version >= WITH_APPROVALS
    }

    pub(super) fn tool_name<'a>(&self, name: &'a str) -> &'a str {
        client_tools::bare_name(&self.agent, name)
    }

    pub(super) fn is_client_tool(&self, name: &str) -> bool {
        self.tool_name(name) != name
    }
}
