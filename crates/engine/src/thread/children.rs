//! Child threads. What passes between a child and its parent is written to both in one commit.
//!
//! A transaction that holds two threads takes the child first, or else makes it, so no two transactions wait for
//! each other. In any other order it only tries for the second.

use std::sync::Arc;

use everthread_core::{
    id::{RouteKey, ThreadId},
    message::{Child, ChildStatus, Lane, Message, Role},
    run::Outcome,
    thread::{Thread, ThreadEnv},
};

use super::tx::ThreadTx;
use crate::{
    catalog::{Agent, Catalog},
    error::{Error, Result},
};

impl ThreadTx {
    /// Makes a child thread for `subagent`, and sets it going with `text`.
    pub(crate) async fn spawn(&mut self, subagent: &Agent, text: &str) -> Result<Child> {
        let mut child = self.new_child(&subagent.definition.route).await?;
        child.deliver(Arc::new(Message::from_text(Role::User, text))).await?;
        let described = describe_child(&self.replica().catalog(), &child.thread);
        self.linked.push(child);
        Ok(described)
    }

    /// A new thread for `route`, with this one's owner, parameters, context and env. It is for the caller to link.
    pub(super) async fn new_child(&self, route: &RouteKey) -> Result<ThreadTx> {
        self.refuse_if_closed()?;
        let mut child = self.replica().lock_unread(&ThreadId::generate()).await.begin_or_create(&self.thread.owner);
        let Thread { id, params, context, nesting, .. } = &self.thread;
        (child.thread.parent, child.thread.route) = (Some(id.clone()), Some(route.clone()));
        (child.thread.params, child.thread.context, child.thread.nesting) = (params.clone(), context.clone(), *nesting);
        if let Some(env) = self.item::<ThreadEnv>("").await? {
            child.put("", &env);
        }
        Ok(child)
    }

    /// Queues a silent message to the parent, unless there is none that takes messages.
    pub(crate) async fn tell_parent(&mut self, text: String) -> Result<()> {
        let child = Some(Box::new(describe_child(&self.replica().catalog(), &self.thread)));
        let mut message = Message { silent: true, from_code: true, child, ..Message::from_text(Role::User, text) };
        message.metadata.insert("subagent_id".into(), self.thread.id.as_str().into());
        match self.link_parent().await? {
            Some(parent) => parent.deliver_past_limits(Arc::new(message)).await,
            None => Ok(()),
        }
    }

    /// A transaction on the parent, which commits with this one and counts the usage that this thread has not yet
    /// reported. `None` if there is no parent, or it is closed.
    pub(super) async fn link_parent(&mut self) -> Result<Option<&mut ThreadTx>> {
        let Some(id) = self.thread.parent.clone() else { return Ok(None) };
        let parent = match self.linked.iter().position(|tx| tx.thread.id == id) {
            Some(at) => Some(self.linked.swap_remove(at)),
            None => self
                .replica()
                .lock_thread(&id)
                .await?
                .begin()
                .filter(|parent| !parent.thread.is_closed() && parent.thread.created_at <= self.thread.created_at),
        };
        let Some(mut parent) = parent else { return Ok(None) };
        parent.thread.count_usage(std::mem::take(&mut self.thread.unreported_usage));
        self.linked.push(parent);
        Ok(self.linked.last_mut())
    }

    /// A transaction on a relative, which commits with this one. `None` if waiting for its lock could deadlock.
    pub(crate) async fn link(&mut self, relative: &Thread) -> Result<Option<&mut ThreadTx>> {
        if !self.linked.iter().any(|tx| tx.thread.id == relative.id) {
            let lock = match self.thread.parent.as_ref() == Some(&relative.id) {
                true => Some(self.replica().lock_unless_stuck(&relative.id).await?),
                false => self.replica().try_lock_unread(&relative.id),
            };
            let Some(mut lock) = lock else { return Ok(None) };
            lock.read().await?;
            self.linked.extend(lock.begin());
        }
        self.linked.iter_mut().find(|tx| tx.thread.is_same(relative)).map(Some).ok_or(Error::ThreadNotFound)
    }

    /// Tells the parent how the run ended that this transaction has just settled. A workflow asks for that itself.
    pub(crate) async fn report_to_parent(&mut self) -> Result<()> {
        let reports = self.thread.parent.is_some() && self.thread.child_run.is_none();
        let Some(outcome) = self.thread.status().outcome.filter(|_| reports) else {
            return Ok(());
        };
        let who = format!("Subagent (reference: {})", self.thread.id);
        let text = match (&outcome, outcome.error()) {
            (Outcome::Parked(_), _) => return Ok(()),
            (Outcome::Cancelled, _) => format!("{who} was stopped before it had a result."),
            (_, Some(error)) => format!("{who} has failed:\n\n{error}"),
            (_, None) => {
                let history = self.salvaged_history().await?;
                let history = self.projected(&history);
                let last = history
                    .messages(&Lane::ROOT)
                    .rfind(|message| message.role == Role::Assistant)
                    .map(|message| message.text().into_owned());
                format!("{who} has returned the following result:\n\n{}", last.unwrap_or_default())
            }
        };
        self.tell_parent(text).await
    }
}

/// A child as its parent knows it.
pub(crate) fn describe_child(catalog: &Catalog, thread: &Thread) -> Child {
    let definition = thread.route.as_ref().and_then(|route| catalog.agent(route).ok()).map(|agent| &agent.definition);
    let status = match thread.status().outcome {
        _ if thread.terminated.is_some() => ChildStatus::Terminated,
        _ if thread.segment().is_some() => ChildStatus::Running,
        Some(Outcome::Parked(_)) => ChildStatus::AwaitingHuman,
        Some(Outcome::Failed(_)) => ChildStatus::Failed,
        _ => ChildStatus::Idle,
    };
    let folder = thread.route.as_ref().and_then(|route| route.agent_id().rsplit('/').next());
    Child {
        thread: thread.id.clone(),
        name: folder.unwrap_or_default().into(),
        title: definition.and_then(|agent| agent.title.clone()),
        description: definition.and_then(|agent| agent.description.clone()),
        status,
    }
}

/// The subagent that code names.
pub(crate) fn subagent_named<'a>(agent: &'a Agent, name: &str) -> Result<&'a Agent> {
    agent.subagents.iter().find(|subagent| subagent.definition.name == name).map(|found| &**found).ok_or_else(|| {
        let known: Vec<_> = agent.subagents.iter().map(|subagent| subagent.definition.name.as_str()).collect();
        Error::BadArguments(format!("Unknown subagent: {name}. Available: {}", known.join(", ")))
    })
}
