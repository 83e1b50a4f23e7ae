//! Hands a thread over and back, and tells its viewers.

use everthread_core::event::Event;
use everthread_views::Handover;
use serde_json::json;

use super::tx::ThreadTx;
use crate::error::{Error, Result};

/// The roles are rewritten with the thread's head.
const MAX_ROLES: usize = 32;
const MAX_ROLE_BYTES: usize = 256;

impl ThreadTx {
    pub(crate) fn begin_handover(&mut self, roles: &[String], reason: &str) -> Result<()> {
        self.refuse_if_closed()?;
        let is_role = |role: &String| !role.trim().is_empty() && role.len() <= MAX_ROLE_BYTES;
        if !(1..=MAX_ROLES).contains(&roles.len()) || !roles.iter().all(is_role) {
            return Err(Error::BadArguments(format!("A hand-over needs 1 to {MAX_ROLES} roles, each with a name")));
        }
        if self.hand_over(roles.to_vec(), reason) {
            self.announce_handover();
        }
        Ok(())
    }

    pub(crate) fn end_handover(&mut self) {
        if self.hand_back() {
            self.announce_handover();
        }
    }

    fn announce_handover(&mut self) {
        let event = Event::emitted("handover_changed", json!({ "handover": Handover::of(&self.thread) }), self.now());
        self.events.push(event);
    }
}
