//! What the app's author is shown. It holds the app's prompts and any tenant's data, so it is for operators alone.

use std::sync::Arc;

use everthread_core::{id::RouteKey, user::User};

use super::{
    Engine,
    handle::{ForRead, ThreadHandle},
    jobs::require_operator,
};
use crate::{
    catalog::Agent,
    error::Result,
    operator::{Past, past_of},
};

impl Engine {
    /// Any of the app's routes, a subagent's too.
    pub fn definition_of(&self, caller: &User, route: &RouteKey) -> Result<Arc<Agent>> {
        require_operator(caller)?;
        self.catalog().agent(route).cloned()
    }
}

impl ThreadHandle<ForRead> {
    pub async fn past(&self) -> Result<Past> {
        require_operator(&self.caller)?;
        self.take_turn_if_large().await;
        past_of(self.engine.store(), &self.thread).await
    }
}
