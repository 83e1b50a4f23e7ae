//! The tool calls that a thread has set for later.

use std::time::Duration;

use everthread_core::{
    id::{CallId, RouteKey},
    message::Call,
    thread::Effect,
    time::Micros,
};

use super::tx::ThreadTx;
use crate::error::{Error, Result};

const MAX_PENDING: usize = 1_000;

impl ThreadTx {
    pub(crate) async fn effects(&self) -> Result<Vec<Effect>> {
        if self.thread.next_effect.is_none() {
            return Ok(Vec::new());
        }
        Ok(self.replica().store().threads().items(&self.thread).await?)
    }

    /// Sets a call to one of the tools of `route` for later.
    pub(crate) async fn schedule(&mut self, call: Call, route: RouteKey, delay: Duration) -> Result<CallId> {
        self.refuse_if_closed()?;
        let mut pending = self.effects().await?;
        if pending.len() >= MAX_PENDING {
            return Err(Error::BadArguments(format!("A thread may have {MAX_PENDING} scheduled effects")));
        }
        let (id, now) = (call.id.clone(), self.now());
        let effect = Effect { call, route, created_at: now, due_at: now + delay, attempts: 0 };
        self.put(id.as_str(), &effect);
        pending.push(effect);
        self.time_effects(&pending);
        Ok(id)
    }

    /// Removes an effect, or puts it off until `until`. False if there is none such.
    pub(crate) async fn move_effect(&mut self, id: &CallId, until: Option<Micros>) -> Result<bool> {
        let mut pending = self.effects().await?;
        let Some(index) = pending.iter().position(|effect| effect.call.id == *id) else { return Ok(false) };
        let effect = pending.swap_remove(index);
        pending.extend(self.keep_effect(effect, until));
        self.time_effects(&pending);
        Ok(true)
    }

    pub(crate) fn keep_effect(&mut self, effect: Effect, until: Option<Micros>) -> Option<Effect> {
        let Some(due_at) = until else {
            self.remove::<Effect>(effect.call.id.as_str());
            return None;
        };
        let kept = Effect { due_at, ..effect };
        self.put(kept.call.id.as_str(), &kept);
        Some(kept)
    }

    pub(crate) fn time_effects(&mut self, pending: &[Effect]) {
        self.thread.next_effect = pending.iter().map(|effect| effect.due_at).min();
    }
}
