//! The loop of model calls and tool calls for one conversation.

use std::sync::Arc;

use everthread_core::{Lane, Message, Outcome, Step};

use super::{Halt, Runner};
use crate::Agent;

/// How a lane's turn ended.
#[derive(Debug)]
pub(super) struct LaneEnd {
    pub(super) outcome: Outcome,
    /// The final reply, if it is not stored yet. It is stored with what follows from it, which saves a commit.
    pub(super) answer: Option<Arc<Message>>,
}

impl LaneEnd {
    pub(super) fn bare(outcome: Outcome) -> Self {
        Self { outcome, answer: None }
    }
}

impl Runner {
    pub(super) async fn drive(&self, agent: &Agent, lane: &Lane) -> Result<LaneEnd, Halt> {
        let max_steps = agent.definition.max_steps;
        loop {
            let history = self.history().await?;
            match history.next_step(lane) {
                Step::Done(_) => return Ok(LaneEnd::bare(Outcome::Completed)),
                _ if self.engine.0.draining.is_cancelled() => return Err(Halt::Draining),
                Step::Tools(open) => self.run_calls(agent, lane, open).await?,
                Step::Model { taken } if taken >= max_steps => return Ok(LaneEnd::bare(Outcome::StepLimit(max_steps))),
                Step::Model { .. } => {
                    let reply = match self.ask_model(agent, lane, history).await {
                        Ok(reply) => Arc::new(reply),
                        Err(failure) => return Ok(LaneEnd::bare(Outcome::Failed(failure))),
                    };
                    if reply.calls().next().is_none() {
                        let answer = (!reply.parts.is_empty()).then_some(reply);
                        return Ok(LaneEnd { outcome: Outcome::Completed, answer });
                    }
                    self.write(|edit| {
                        edit.say(lane, reply.clone());
                        Ok(())
                    })
                    .await?;
                }
            }
        }
    }
}
