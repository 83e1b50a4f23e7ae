//! The server's side of `ctx`: what users' code may ask of its thread.

mod ops;
mod perform;

use std::path::Path;

use async_trait::async_trait;
use everthread_core::id::{RouteKey, ThreadId};
use everthread_workers::{Ask, Host, Identity, Kind};
use serde_json::Value;

pub(crate) use self::ops::Op;
use crate::{
    catalog::Agent,
    error::{Error, Result},
    thread::{Halt, ThreadTx},
    work::WorkContext,
};

#[derive(Clone, Copy)]
pub(crate) struct Ctx<'a> {
    pub(crate) work: &'a WorkContext,
    /// Whose tools and subagents the code may use. `None` if the thread's agent is gone.
    pub(crate) agent: Option<&'a Agent>,
}

#[async_trait]
impl Host for Ctx<'_> {
    async fn ask(&self, ask: Ask) -> Result<Value, String> {
        self.answer(&Op::read(&ask)?, ask.thread.as_ref(), &|_, _| {}).await.map_err(|halt| halt.to_string())
    }
}

impl Ctx<'_> {
    pub(crate) fn identity(&self) -> Identity {
        let route = self.agent.map(|agent| &agent.definition.route).or(self.work.thread.route.as_ref());
        self.work.identity(route.map_or("", RouteKey::agent_id), None, None)
    }

    /// Runs a handler or an endpoint within the time limit. The error is short enough for a client.
    pub(crate) async fn run(&self, kind: Kind, file: &Path, input: &Value) -> Result<Value, String> {
        let (limit, identity) = (self.work.catalog.limits().tool_call, self.identity());
        match tokio::time::timeout(limit, self.work.catalog.workers.run(kind, file, input, &identity, self)).await {
            Ok(returned) => returned.map_err(|error| error.to_string()),
            Err(_) => {
                tracing::warn!(file = %file.display(), ?limit, "stopped code that ran too long");
                Err(format!("The code was stopped after {limit:?} (limits.tool_call)"))
            }
        }
    }

    /// Carries `op` out on this thread, or on the relative `target`. `note` may add to this thread's transaction: in the
    /// same commit if the thread is the same, and else in the next.
    pub(crate) async fn answer(
        &self,
        op: &Op,
        target: Option<&ThreadId>,
        note: &(dyn Fn(&mut ThreadTx, &Value) + Sync),
    ) -> Result<Value, Halt> {
        let Some(target) = target.filter(|id| **id != self.work.thread.id) else {
            return self.answer_here(op, note).await;
        };
        let relative = self.work.replica.store().threads().head(target).await?;
        let relative = relative.filter(|thread| thread.owner.id == self.work.thread.owner.id);
        let gone = || Halt::Engine(Error::BadArguments(format!("The thread {target} is gone")));
        let work = WorkContext::new(&self.work.replica, relative.ok_or_else(gone)?, None);
        let agent = work.thread.route.as_ref().and_then(|route| work.catalog.agent(route).ok());
        let answered = Ctx { work: &work, agent: agent.map(|agent| &**agent) }.answer_here(op, &|_, _| {}).await;
        let value = &answered.map_err(|halt| if matches!(halt, Halt::Fenced) { gone() } else { halt })?;
        self.work
            .with_fenced_tx(|mut tx| async move {
                note(&mut tx, value);
                tx.commit_if_changed().await?;
                Ok(value.clone())
            })
            .await
    }

    async fn answer_here(&self, op: &Op, note: &(dyn Fn(&mut ThreadTx, &Value) + Sync)) -> Result<Value, Halt> {
        if let Op::ScheduleEffect { tool, args, .. } = op {
            self.check_effect(tool, &args.clone().unwrap_or_default()).await?;
        }
        self.work
            .with_fenced_tx(|mut tx| async move {
                let value = self.perform(&mut tx, op).await?;
                note(&mut tx, &value);
                tx.commit_if_changed().await?;
                Ok(value)
            })
            .await
    }
}
