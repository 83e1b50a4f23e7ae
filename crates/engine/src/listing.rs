//! Lists across threads, kept to what the caller may see.

use std::sync::Arc;

use everthread_core::{Object, Prompt, Thread, ThreadId};
use everthread_store::{Page, ThreadFilter};

use crate::{Access, Caller, Engine, Error, Result};

/// A pending prompt, with the whole arguments of its call.
pub struct Waiting {
    pub thread: Arc<Thread>,
    pub prompt: Arc<Prompt>,
    pub args: Object,
}

impl Engine {
    pub async fn list_threads(&self, caller: &Caller, mut filter: ThreadFilter) -> Result<Page<Thread>> {
        if !caller.admin {
            filter.owner = Some(caller.id.clone());
        }
        Ok(self.store().threads().list(&filter).await?)
    }

    /// The prompts that the caller may answer, from a page of the threads that have waited longest, and whether
    /// there are more such threads.
    pub async fn inbox_of(&self, caller: &Caller, limit: usize, offset: usize) -> Result<(Vec<Waiting>, bool)> {
        let audiences = (!caller.admin).then(|| caller.audiences());
        let threads = self.store().threads().waiting_for(audiences.as_deref(), limit + 1, offset).await?;
        let (more, mut all) = (threads.len() > limit, Vec::new());
        for thread in threads.into_iter().take(limit) {
            let mut prompts = self.visible_prompts(caller, &thread).await?.0;
            prompts.retain(|prompt| prompt.may_be_answered_by(caller, &thread.owner.id));
            all.extend(self.with_args(prompts, thread).await?);
        }
        Ok((all, more))
    }

    /// All of a thread's prompts for a caller who may read it, and for an approver those that are theirs.
    pub async fn prompts_of(&self, caller: &Caller, id: &ThreadId) -> Result<Vec<Waiting>> {
        let thread = self.store().threads().head(id).await?.ok_or(Error::ThreadNotFound)?;
        match self.visible_prompts(caller, &thread).await? {
            (prompts, Some(refusal)) if prompts.is_empty() => Err(refusal),
            (prompts, _) => self.with_args(prompts, thread).await,
        }
    }

    /// With the reason, if the caller may see no more than what they are asked to approve.
    async fn visible_prompts(&self, caller: &Caller, thread: &Thread) -> Result<(Vec<Arc<Prompt>>, Option<Error>)> {
        let access = async {
            self.check_access(caller, Some(thread), Access::Read).await?;
            self.handle(caller, thread.clone()).check_current_route().await
        };
        let refusal = match access.await {
            Err(error) if !matches!(error, Error::AccessDenied) && !error.is_gate_refusal() => return Err(error),
            other => other.err(),
        };
        let visible =
            |prompt: &&Arc<Prompt>| refusal.is_none() || (!prompt.by.is_empty() && caller.has_any_role(&prompt.by));
        Ok((thread.prompts.iter().filter(visible).cloned().collect(), refusal))
    }

    async fn with_args(&self, prompts: Vec<Arc<Prompt>>, thread: Thread) -> Result<Vec<Waiting>> {
        let open = if prompts.is_empty() {
            Vec::new()
        } else {
            self.read_history(&thread, thread.horizon).await?.open_calls()
        };
        let thread = Arc::new(thread);
        let waiting = |prompt: Arc<Prompt>| {
            let open = open.iter().find(|open| open.call.id == prompt.call);
            let args = open.and_then(|open| open.edited_args().cloned().or_else(|| open.call.args().ok()));
            Waiting { thread: thread.clone(), prompt, args: args.unwrap_or_default() }
        };
        Ok(prompts.into_iter().map(waiting).collect())
    }
}
