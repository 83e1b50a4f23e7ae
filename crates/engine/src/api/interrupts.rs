//! Lists pending interrupts, kept to what the caller may see.

use std::sync::Arc;

use everthread_core::{
    history::{Entry, History, OpenCall},
    id::ThreadId,
    interrupt::Interrupt,
    json::Object,
    thread::Thread,
    time::Micros,
};

use super::{
    Engine,
    handle::{ForRead, ThreadHandle},
};
use crate::{
    access::{Access, Caller},
    error::{Error, Result},
    thread::shared_messages,
};

/// A pending interrupt, with the whole arguments of its call.
pub struct PendingInterrupt {
    pub thread: Arc<Thread>,
    pub interrupt: Arc<Interrupt>,
    /// The name of the call's tool.
    pub tool: String,
    pub args: Object,
    /// What its approvers may read, if it shares its turn.
    pub said: Arc<[Arc<Entry>]>,
}

impl Engine {
    /// The interrupts that the caller may answer, from a page of the threads that have waited longest, and whether
    /// there are more such threads.
    pub async fn inbox_of(
        &self,
        caller: &Caller,
        limit: usize,
        offset: usize,
    ) -> Result<(Vec<PendingInterrupt>, bool)> {
        let threads = self.store().threads().waiting_for(&caller.audiences(), Micros(0), limit + 1, offset).await?;
        let (more, mut all) = (threads.len() > limit, Vec::new());
        for thread in threads.into_iter().take(limit) {
            let interrupts = self.answerable_interrupts(caller, &thread).await?;
            all.extend(self.with_args(interrupts, thread).await?);
        }
        Ok((all, more))
    }

    /// All of a thread's interrupts for a caller who may read it, and for an approver those that are theirs.
    pub async fn interrupts_of(&self, caller: &Caller, id: &ThreadId) -> Result<Vec<PendingInterrupt>> {
        let thread = self.head(id).await?;
        match self.visible_interrupts(caller, &thread).await? {
            (interrupts, Some(refusal)) if interrupts.is_empty() => Err(refusal),
            (interrupts, _) => self.with_args(interrupts, thread).await,
        }
    }

    /// With the reason, if the caller may see no more than what they are asked to approve.
    pub(super) async fn visible_interrupts(
        &self,
        caller: &Caller,
        thread: &Thread,
    ) -> Result<(Vec<Arc<Interrupt>>, Option<Error>)> {
        let refusal = self.refusal_to_read(caller, thread).await?;
        let may_approve = refusal.is_some() && self.may_approve(caller, thread).await?;
        let visible = |interrupt: &&Arc<Interrupt>| {
            refusal.is_none() || (may_approve && interrupt.is_for_approver(caller, &thread.owner))
        };
        Ok((thread.interrupts.iter().filter(visible).cloned().collect(), refusal))
    }

    async fn answerable_interrupts(&self, caller: &Caller, thread: &Thread) -> Result<Vec<Arc<Interrupt>>> {
        let theirs = thread.interrupts.iter().filter(|interrupt| interrupt.may_be_answered_by(caller, &thread.owner));
        let as_owner =
            theirs.clone().any(|it| it.by.is_empty()) && self.refusal_to_read(caller, thread).await?.is_none();
        let as_approver = self.may_approve(caller, thread).await?;
        Ok(theirs.filter(|it| if it.by.is_empty() { as_owner } else { as_approver }).cloned().collect())
    }

    /// Why the caller may not see the thread or use its route, if so. A failure to ask is an error.
    async fn refusal_to_read(&self, caller: &Caller, thread: &Thread) -> Result<Option<Error>> {
        let access = async {
            self.check_access(caller, Some(thread), Access::Read).await?;
            self.check_current_route(caller, thread).await
        };
        match access.await {
            Err(error) if !matches!(error, Error::AccessDenied) && !error.is_route_refusal() => Err(error),
            other => Ok(other.err()),
        }
    }

    pub(super) async fn with_args(
        &self,
        interrupts: Vec<Arc<Interrupt>>,
        thread: Thread,
    ) -> Result<Vec<PendingInterrupt>> {
        let history = if interrupts.is_empty() { History::default() } else { self.replica.read_run(&thread).await? };
        let (open, mut said) = (history.open_calls(), Arc::<[_]>::default());
        if interrupts.iter().any(|interrupt| interrupt.shares_turn) {
            let queued = self.store().threads().queued_messages(&thread).await?;
            said = shared_messages(&thread, &history, queued.into_iter().map(Arc::new).collect()).into();
        }
        let thread = Arc::new(thread);
        let waiting = |interrupt: Arc<Interrupt>| {
            let args = OpenCall::args_for(&interrupt, &open);
            let tool = open.iter().find(|open| open.call.id == interrupt.call).map(|open| open.call.name.clone());
            PendingInterrupt {
                thread: thread.clone(),
                interrupt,
                tool: tool.unwrap_or_default(),
                args,
                said: said.clone(),
            }
        };
        Ok(interrupts.into_iter().map(waiting).collect())
    }
}

impl ThreadHandle<ForRead> {
    /// The thread's pending interrupts, for a caller who may use the route that raised them.
    pub async fn interrupts(&self) -> Result<&[Arc<Interrupt>]> {
        self.engine.check_current_route(&self.caller, &self.thread).await?;
        Ok(&self.thread.interrupts)
    }
}
