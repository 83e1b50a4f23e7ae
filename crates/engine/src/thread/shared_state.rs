//! Reads and changes a thread's shared state.

use everthread_core::{json::Object, thread::SharedState};

use super::tx::ThreadTx;
use crate::error::Result;

impl ThreadTx {
    /// As this transaction found it.
    pub(crate) async fn state(&self) -> Result<SharedState> {
        Ok(if self.thread.has_state { self.item("").await?.unwrap_or_default() } else { SharedState::default() })
    }

    /// Applies a patch, and returns the state after it. With `in_full`, viewers are sent all of that.
    pub(crate) async fn set_state(&mut self, patch: &Object, in_full: bool) -> Result<SharedState> {
        let mut state = self.state().await?;
        self.patch_state(&mut state, patch, in_full)?;
        Ok(state)
    }
}
