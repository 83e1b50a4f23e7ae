//! `on_event`: tells the app's code of an event on a thread.

use std::{path::Path, slice};

use everthread_core::hook::Hook;
use serde_json::Value;

use crate::{ctx::Ctx, work::WorkContext};

impl WorkContext {
    /// Calls the `on_event` in `file` once, with this thread's `ctx`. If the thread is gone, the methods of that raise.
    pub(crate) async fn call_event_hook(&self, file: &Path, event: &Value) -> Result<(), String> {
        if !self.catalog.has_event_hook(file) {
            return Err(format!("{} has no {} hook", file.display(), Hook::OnEvent));
        }
        let agent = self.thread.route.as_ref().and_then(|route| self.catalog.agent(route).ok());
        let ctx = Ctx { work: self, agent: agent.map(|agent| &**agent) };
        let returned = ctx.call_hook(Hook::OnEvent, file, slice::from_ref(event), &ctx.identity()).await;
        returned.map(drop).map_err(|error| error.to_string())
    }
}
