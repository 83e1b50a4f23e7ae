//! The loop of model calls and tool calls for one conversation.

use std::sync::Arc;

use everthread_core::{
    history::{History, Step},
    interrupt::Interrupt,
    message::{Lane, Message, Role},
    run::Outcome,
    time::Micros,
};

use super::Runner;
use crate::{
    catalog::Agent,
    error::Result,
    thread::{Halt, retry_until_stored},
};

/// How a lane's turn ended.
#[derive(Debug)]
pub(super) enum LaneEnd {
    /// `answer` is the final reply, not stored yet. It is stored with what follows from it, which saves a commit.
    Settled { outcome: Outcome, answer: Option<Arc<Message>> },
    /// Until the interrupts and the client's calls are answered, or a workflow's timer is due.
    Parked(Vec<Arc<Interrupt>>, Option<Micros>),
    /// A workflow returned this.
    Returned(serde_json::Value),
    /// A workflow sleeps until then.
    Asleep(Micros),
}

impl LaneEnd {
    pub(super) fn bare(outcome: Outcome) -> Self {
        Self::Settled { outcome, answer: None }
    }
}

impl Runner {
    pub(super) async fn drive(&self, agent: &Agent, lane: &Lane, speaker: Role) -> Result<LaneEnd, Halt> {
        let max_steps = agent.definition.max_steps;
        // Read once, so that the prompt stays the same through the turn and providers can cache it.
        let memories = self.memory_index(agent).await;
        loop {
            let history = self.history_for(lane).await?;
            match history.next_step(lane, speaker) {
                // The message that called the subagent has been deleted.
                _ if lane.task().is_some_and(|task| !history.call_ids().any(|call| *call == task.call)) => {
                    return Ok(LaneEnd::bare(Outcome::Cancelled));
                }
                Step::Done(_) => return Ok(LaneEnd::bare(Outcome::Completed)),
                _ if self.replica.draining.is_cancelled() => return Err(Halt::Draining),
                Step::Tools(open) => {
                    drop(history);
                    if self.screen(agent, &open).await? {
                        continue;
                    }
                    let (clients, own): (Vec<_>, Vec<_>) = open.into_iter().partition(|open| self.is_for_client(open));
                    let interrupts = self.run_calls(agent, lane, &own).await?;
                    if !(interrupts.is_empty() && clients.is_empty()) {
                        return Ok(LaneEnd::Parked(interrupts, None));
                    }
                }
                Step::Model { taken } if taken >= max_steps => return Ok(LaneEnd::bare(Outcome::StepLimit(max_steps))),
                Step::Model { .. } if let Some(limit) = self.spent_limit(agent, lane, &history) => {
                    return Ok(LaneEnd::bare(Outcome::TokenLimit(limit)));
                }
                Step::Model { .. } => {
                    drop(history);
                    self.check_budgets().await?;
                    match self.ask_model(agent, lane, speaker, memories.as_deref()).await? {
                        Err(failure) => return Ok(LaneEnd::bare(Outcome::Failed(failure))),
                        Ok(reply) if reply.calls().next().is_some() => self.say(lane, reply).await?,
                        Ok(reply) => {
                            let answer = (!reply.parts.is_empty()).then(|| Arc::new(reply));
                            return Ok(LaneEnd::Settled { outcome: Outcome::Completed, answer });
                        }
                    }
                }
            }
        }
    }

    /// A budget that is used up halts the whole run, and not only the lane that finds it so.
    pub(super) async fn check_budgets(&self) -> Result<(), Halt> {
        if self.replica.catalog().config().budgets.is_empty() {
            return Ok(());
        }
        // Boxed, so that a run with no budget does not carry the check's state.
        Box::pin(retry_until_stored(|| async { Ok(self.replica.check_budgets(&self.thread).await?) })).await
    }

    /// The `max_run_tokens` that has been used up: the whole run's, or that of the lane's own agent.
    fn spent_limit(&self, agent: &Agent, lane: &Lane, history: &History) -> Option<u64> {
        let spent = |agent: &Agent, lane| {
            agent.definition.max_run_tokens.filter(|limit| history.run_usage(lane).total() >= *limit)
        };
        let root = self.catalog.agent(&self.segment.route).ok();
        root.and_then(|root| spent(root, const { &Lane::ROOT })).or_else(|| spent(agent, lane))
    }
}
