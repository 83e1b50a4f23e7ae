//! Tool calls that are set for later. Like any call, one runs at most once unless its tool is idempotent.

use std::{sync::Arc, time::Duration};

use everthread_core::{
    event::Detached,
    message::Lane,
    thread::{Effect, Thread},
};
use everthread_telemetry::Origin;
use everthread_tools::{is_allowed_unattended, mcp::Wait};

use super::sweep::Contact;
use crate::{
    catalog::ToolError,
    error::Result,
    live::Interest,
    thread::{Replica, Viewer},
    tools::CallContext,
    work::WorkContext,
};

/// An idempotent effect stays stored while it runs, with its time pushed this far ahead again and again. So if its
/// server dies, it simply comes due once more.
const CLAIM: Duration = Duration::from_secs(3);
const MAX_ATTEMPTS: u8 = 3;

/// Stores that the effects which are due have started, and then starts them.
pub(super) async fn fire_effects(replica: &Arc<Replica>, contact: &Contact, found: &Thread) -> Result<()> {
    let mut tx = replica.begin(found).await?;
    let (now, catalog) = (tx.now(), replica.catalog());
    if tx.thread.is_closed() || tx.thread.next_effect.is_none_or(|at| at > now) {
        return Ok(());
    }
    replica.refuse_if_draining()?;
    let (due, mut pending): (Vec<_>, Vec<_>) = tx.effects().await?.into_iter().partition(|effect| effect.due_at <= now);
    let mut firing = Vec::new();
    for effect in due {
        // Its server could not renew the claim while the store was away, and gets the time to do so now.
        if effect.attempts > 0 && contact.was_lost_within(CLAIM) {
            pending.extend(tx.keep_effect(effect, Some(now + CLAIM)));
            continue;
        }
        let tool = match catalog.agent_in(&effect.route, &Lane::ROOT) {
            Ok(agent) => agent.resolve(replica, &tx.thread, &effect.call, None, Wait::No).await.ok(),
            Err(_) => None,
        };
        let repeatable = tool.is_some_and(|(tool, _)| tool.is_idempotent()) && effect.attempts + 1 < MAX_ATTEMPTS;
        let effect = Effect { attempts: effect.attempts + 1, ..effect };
        pending.extend(tx.keep_effect(effect.clone(), repeatable.then(|| now + CLAIM)));
        firing.push((effect, repeatable, tx.watch(Interest::Deletion)));
    }
    tx.time_effects(&pending);
    let thread = tx.thread.clone();
    tx.commit().await?;

    for (effect, claimed, viewer) in firing {
        let work = WorkContext::new(replica, thread.clone(), None).see_through(effect, claimed, viewer);
        replica.tasks.spawn(Origin::of_thread(&thread.id).scope(work));
    }
    Ok(())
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
            () = self.replica.drained.cancelled() => return,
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
        let resolved = agent.resolve(&self.replica, &self.thread, call, None, Wait::Fully).await;
        let (tool, args) = resolved.map_err(ToolError::Failed)?;
        let context = CallContext { call, agent, work: self, approved_by: None, cleared: &[] };
        let subjects = context.subjects(&tool, &args).await?;
        if !is_allowed_unattended(&self.catalog.config().permissions, &call.name, &subjects) {
            return Err(ToolError::failed("no rule allows it, and nobody is there to ask"));
        }
        CallContext { cleared: &subjects, ..context }.run(&tool, args).await.map(drop)
    }
}
