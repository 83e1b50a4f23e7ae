//! The server's side of `ctx`: what users' code may ask of its thread.

mod ops;
mod perform;

use std::{future::ready, ops::ControlFlow, path::Path};

use async_trait::async_trait;
use everthread_core::id::{RouteKey, ThreadId};
use everthread_workers::{Ask, CallError, Host, Identity, Kind};
use serde_json::Value;

pub(crate) use self::{
    ops::{NewRun, Op, SleepEnd},
    perform::check_key,
};
use crate::{
    catalog::Agent,
    error::{Error, Result},
    thread::{Halt, ThreadTx, retry_until_stored},
    work::WorkContext,
};

/// Adds to the asking thread's transaction, given the value that the code is about to get.
pub(crate) type Note<'a> = &'a (dyn Fn(&mut ThreadTx, &Value) -> Result<()> + Sync);

pub(crate) const NO_NOTE: Note<'static> = &|_, _| Ok(());

#[derive(Clone, Copy)]
pub(crate) struct Ctx<'a> {
    pub(crate) work: &'a WorkContext,
    /// Whose tools and subagents the code may use. `None` if the thread's agent is gone.
    pub(crate) agent: Option<&'a Agent>,
}

#[async_trait]
impl Host for Ctx<'_> {
    async fn ask(&self, ask: Ask) -> Result<Value, String> {
        self.answer(&Op::read(&ask)?, ask.thread.as_ref(), NO_NOTE).await.map_err(|halt| halt.to_string())
    }
}

impl Ctx<'_> {
    pub(crate) fn identity(&self) -> Identity {
        let route = self.agent.map(|agent| &agent.definition.route).or(self.work.thread.route.as_ref());
        self.work.identity(route.map_or("", RouteKey::agent_id), None, None)
    }

    /// Runs a handler or an endpoint within the time limit. The error is short enough for a client.
    pub(crate) async fn run(&self, kind: Kind, file: &Path, input: &Value) -> Result<Value, CallError> {
        let (limit, identity) = (self.work.catalog.limits().tool_call, self.identity());
        match tokio::time::timeout(limit, self.work.catalog.workers.run(kind, file, input, &identity, self)).await {
            Ok(returned) => returned,
            Err(_) => {
                tracing::warn!(file = %file.display(), ?limit, "stopped code that ran too long");
                Err(CallError::Threw(format!("The code was stopped after {limit:?} (limits.tool_call)")))
            }
        }
    }

    /// Carries `op` out on this thread, or on the relative `target`. What `note` adds to this thread is stored in the
    /// same commit, so a crash keeps both or neither.
    pub(crate) async fn answer(&self, op: &Op, target: Option<&ThreadId>, note: Note<'_>) -> Result<Value, Halt> {
        match target.filter(|id| **id != self.work.thread.id) {
            Some(relative) => Box::pin(self.answer_on_relative(op, relative, note)).await,
            None => {
                self.check(op).await?;
                self.store_noted(note, |mut tx| async move { Ok((self.perform(&mut tx, op).await?, tx)) }).await
            }
        }
    }

    async fn answer_on_relative(&self, op: &Op, id: &ThreadId, note: Note<'_>) -> Result<Value, Halt> {
        let WorkContext { replica, thread: own, .. } = self.work;
        let gone = || Error::BadArguments(format!("The thread {id} is gone"));
        let relative = retry_until_stored(|| async { Ok(replica.store().threads().head(id).await?) }).await?;
        let relative = relative.filter(|thread| thread.owner.is(&own.owner)).ok_or_else(gone)?;
        let work = &WorkContext::new(replica, relative, None);
        let agent = work.thread.route.as_ref().and_then(|route| work.catalog.agent(route).ok());
        let there = Ctx { work, agent: agent.map(|agent| &**agent) };
        there.check(op).await?;

        let performed = self.work.transact(|| async {
            let begun = replica.begin(&work.thread).await;
            let mut tx = begun.map_err(|error| if matches!(error, Error::ThreadNotFound) { gone() } else { error })?;
            let value = there.perform(&mut tx, op).await?;
            if !tx.has_changes() {
                tx.commit_if_changed().await?;
                return Ok(ControlFlow::Continue(value));
            }
            let Some(own_tx) = tx.link(own).await? else {
                drop(tx);
                drop(replica.lock_unless_stuck(&own.id).await?);
                return Err(everthread_store::Error::Conflict.into());
            };
            self.work.check_fence(own_tx)?;
            note(own_tx, &value)?;
            tx.commit().await?;
            Ok(ControlFlow::Break(value))
        });
        match performed.await? {
            ControlFlow::Break(stored) => Ok(stored),
            ControlFlow::Continue(read) => self.store_noted(note, |tx| ready(Ok((read.clone(), tx)))).await,
        }
    }

    /// Stores what `perform` does to this thread, with the note of the value that it gives.
    async fn store_noted<F>(&self, note: Note<'_>, perform: impl Fn(ThreadTx) -> F) -> Result<Value, Halt>
    where
        F: Future<Output = Result<(Value, ThreadTx)>>,
    {
        let stored = self.work.with_fenced_tx(|tx| async {
            let (value, mut tx) = perform(tx).await?;
            note(&mut tx, &value)?;
            tx.commit_if_changed().await?;
            Ok(value)
        });
        stored.await
    }

    /// The checks that may take long, and so are made before any thread is locked.
    async fn check(&self, op: &Op) -> Result<()> {
        match op {
            Op::ScheduleEffect { tool, args, .. } => self.check_effect(tool, &args.clone().unwrap_or_default()).await,
            _ => Ok(()),
        }
    }
}
