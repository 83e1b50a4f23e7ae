//! Tool calls that are set for later. Like any call, one runs at most once unless its tool is idempotent.

use std::time::Duration;

use everthread_core::{
    id::CallId,
    interrupt::Subject,
    json::Object,
    message::{Call, Lane},
    thread::{Effect, Thread},
    time::Micros,
};
use everthread_telemetry::Origin;
use everthread_tools::{Ruling, mcp::Wait, rule};

use crate::{
    Engine, Result,
    catalog::{Action, Agent},
    error::Error,
    live::{Detached, Interest},
    thread::{ThreadTx, Viewer},
    tools::{CallContext, ToolError, user_value},
    work::WorkContext,
};

const MAX_PENDING: usize = 1_000;
/// An idempotent effect stays stored while it runs, with its time pushed this far ahead again and again. So if its
/// server dies, it simply comes due once more.
const CLAIM: Duration = Duration::from_secs(3);
const MAX_ATTEMPTS: u8 = 3;

impl ThreadTx {
    pub(crate) async fn effects(&self) -> Result<Vec<Effect>> {
        if self.thread.next_effect.is_none() {
            return Ok(Vec::new());
        }
        Ok(self.engine().store().threads().items(&self.thread).await?)
    }

    pub(crate) async fn schedule(
        &mut self,
        agent: &Agent,
        tool: &str,
        args: &Object,
        delay: Duration,
    ) -> Result<CallId> {
        self.refuse_if_closed()?;
        let call = Call { id: CallId::generate(), name: tool.into(), arguments: serde_json::json!(args).to_string() };
        let (action, _) = agent
            .resolve(self.engine(), &self.thread, &call, None, Wait::Briefly)
            .await
            .map_err(Error::BadArguments)?;
        let owner = user_value(&self.thread.owner);
        let asks = |approval: &everthread_app::Approval| {
            approval.when.as_ref().is_none_or(|when| when.holds(args, &owner).unwrap_or(true))
        };
        if matches!(action, Action::Task) || agent.definition.approval(tool).is_some_and(asks) {
            return Err(Error::BadArguments(format!(
                "{tool} cannot be an effect, because nobody is there to approve or hear it"
            )));
        }
        let mut pending = self.effects().await?;
        if pending.len() >= MAX_PENDING {
            return Err(Error::BadArguments(format!("A thread may have {MAX_PENDING} scheduled effects")));
        }
        let (id, now) = (call.id.clone(), self.now());
        let effect =
            Effect { call, route: agent.definition.route.clone(), created_at: now, due_at: now + delay, attempts: 0 };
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

    fn keep_effect(&mut self, effect: Effect, until: Option<Micros>) -> Option<Effect> {
        let Some(due_at) = until else {
            self.remove::<Effect>(effect.call.id.as_str());
            return None;
        };
        let kept = Effect { due_at, ..effect };
        self.put(kept.call.id.as_str(), &kept);
        Some(kept)
    }

    fn time_effects(&mut self, pending: &[Effect]) {
        self.thread.next_effect = pending.iter().map(|effect| effect.due_at).min();
    }
}

impl Engine {
    /// Stores that the effects which are due have started, and then starts them.
    pub(crate) async fn fire_effects(&self, found: &Thread) -> Result<()> {
        let mut tx = self.begin(found).await?;
        let (now, catalog) = (tx.now(), self.catalog());
        if tx.thread.is_closed() || tx.thread.next_effect.is_none_or(|at| at > now) {
            return Ok(());
        }
        self.refuse_if_draining()?;
        let (due, mut pending): (Vec<_>, Vec<_>) =
            tx.effects().await?.into_iter().partition(|effect| effect.due_at <= now);
        let mut firing = Vec::new();
        for effect in due {
            // Its server could not renew the claim while the store was away, and gets the time to do so now.
            if effect.attempts > 0 && self.0.contact.was_lost_within(CLAIM) {
                pending.extend(tx.keep_effect(effect, Some(now + CLAIM)));
                continue;
            }
            let action = match catalog.agent_in(&effect.route, &Lane::ROOT) {
                Ok(agent) => agent.resolve(self, &tx.thread, &effect.call, None, Wait::No).await.ok(),
                Err(_) => None,
            };
            let repeatable = matches!(action, Some((Action::Call(tool), _)) if tool.is_idempotent())
                && effect.attempts + 1 < MAX_ATTEMPTS;
            let effect = Effect { attempts: effect.attempts + 1, ..effect };
            pending.extend(tx.keep_effect(effect.clone(), repeatable.then(|| now + CLAIM)));
            firing.push((effect, repeatable, tx.watch_thread(Interest::Deletion)));
        }
        tx.time_effects(&pending);
        let thread = tx.thread.clone();
        tx.commit().await?;

        for (effect, claimed, viewer) in firing {
            let work = WorkContext::new(self, thread.clone(), None).see_through(effect, claimed, viewer);
            self.0.tasks.spawn(Origin::of_thread(&thread.id).scope(work));
        }
        Ok(())
    }
}

impl WorkContext {
    async fn see_through(self, effect: Effect, claimed: bool, mut deletion: Viewer) {
        let shift = |until: Option<Duration>| {
            let id = &effect.call.id;
            self.with_fenced_tx(move |mut tx| async move {
                let until = until.map(|claim| tx.now() + claim);
                tx.move_effect(id, until).await?;
                Ok(tx.commit().await?)
            })
        };
        let renewals = async {
            loop {
                tokio::time::sleep(CLAIM / 3).await;
                let _ = shift(Some(CLAIM)).await;
            }
        };
        let result = tokio::select! {
            result = self.call_effect(&effect) => result,
            () = renewals, if claimed => return,
            Err(Detached::Deleted) = deletion.next() => return,
            () = self.engine.0.drained.cancelled() => return,
        };
        if let Err(error) = result {
            tracing::warn!(%error, tool = effect.call.name, "an effect failed");
        }
        if claimed {
            let _ = shift(None).await;
        }
    }

    async fn call_effect(&self, Effect { call, route, .. }: &Effect) -> Result<(), ToolError> {
        let agent = self.catalog.agent(route).map_err(ToolError::failed)?;
        let resolved = agent.resolve(&self.engine, &self.thread, call, None, Wait::Fully).await;
        let (Action::Call(tool), args) = resolved.map_err(ToolError::Failed)? else {
            return Err(ToolError::failed("it is not a tool"));
        };
        let context = CallContext { call, agent, work: self, approved_by: None, cleared: &[] };
        let (subjects, permissions) = (tool.subjects(&args, &context).await?, &self.catalog.config().permissions);
        let itself = Subject::Tool { name: call.name.clone(), args_preview: String::new() };
        if rule(permissions, &[], &itself) == Ruling::Deny
            || subjects.iter().any(|subject| rule(permissions, &[], subject) != Ruling::Allow)
        {
            return Err(ToolError::failed("no rule allows it, and nobody is there to ask"));
        }
        CallContext { cleared: &subjects, ..context }.run(&*tool, args).await.map(drop)
    }
}
