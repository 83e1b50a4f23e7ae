//! The loop of model calls and tool calls for one conversation.

use std::sync::Arc;

use everthread_app::Schema;
use everthread_core::{
    history::{History, Step},
    interrupt::Interrupt,
    message::{Lane, Message, Part, Role},
    run::{Cause, Outcome},
    time::Micros,
};

use super::{
    Runner,
    output::{Wanted, beyond_repair},
};
use crate::{
    catalog::Agent,
    error::Result,
    thread::{Halt, retry_until_stored},
};

/// What the user is told of a hand-over if the model says nothing.
const PERSON_FOLLOWS_UP: &str = "A person will follow up on this conversation.";

/// A model in its conversation.
pub(super) struct Speaker<'a> {
    pub(super) agent: &'a Agent,
    pub(super) lane: &'a Lane,
    pub(super) role: Role,
    /// What the call to a subagent wants its answer to fit.
    pub(super) schema: Option<Schema>,
}

/// What ends a workflow's wait, besides an answer.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wake {
    /// When its earliest sleep ends.
    pub(super) at: Option<Micros>,
    /// It waits for a run that it has started.
    pub(super) on_children: bool,
}

/// How a lane's turn ended.
#[derive(Debug)]
pub(super) enum LaneEnd {
    /// `answer` is the final reply, not stored yet. It is stored with what follows from it, which saves a commit.
    Settled { outcome: Outcome, answer: Option<Arc<Message>> },
    /// Until the interrupts and the client's calls are answered, or a workflow wakes.
    Parked(Vec<Arc<Interrupt>>, Wake),
    /// A workflow returned this.
    Returned(serde_json::Value),
    /// A workflow sleeps.
    Asleep(Wake),
}

/// How one call of a workflow's, a graph's or a chain's code ends.
pub(super) enum Pass {
    Ended(LaneEnd),
    /// Its worker was lost, for this reason.
    Lost(String),
}

impl Pass {
    pub(super) fn failed(cause: Cause, message: impl ToString) -> Self {
        Self::Ended(LaneEnd::bare(Outcome::failed(cause, message.to_string())))
    }
}

impl LaneEnd {
    pub(super) fn bare(outcome: Outcome) -> Self {
        Self::Settled { outcome, answer: None }
    }

    fn answered(reply: Message) -> Self {
        Self::Settled { outcome: Outcome::Completed, answer: (!reply.parts.is_empty()).then(|| Arc::new(reply)) }
    }
}

impl<'a> Speaker<'a> {
    pub(super) fn assistant(agent: &'a Agent, lane: &'a Lane) -> Self {
        Self { agent, lane, role: Role::Assistant, schema: None }
    }
}

impl Runner {
    pub(super) async fn drive(&self, speaker: Speaker<'_>) -> Result<LaneEnd, Halt> {
        let Speaker { agent, lane, role, .. } = speaker;
        let max_steps = agent.definition.max_steps;
        // Read once, so that the prompt stays the same through the turn and providers can cache it.
        let memories = self.memory_index(agent).await;
        loop {
            let (history, is_handed_over) = self.history_for(lane).await?;
            match history.next_step(lane, role) {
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
                        return Ok(LaneEnd::Parked(interrupts, Wake::default()));
                    }
                }
                Step::Model { .. } if is_handed_over => {
                    return Box::pin(self.take_leave(&speaker, history, memories.as_deref())).await;
                }
                Step::Model { .. } if let Some(failure) = beyond_repair(&history, lane) => {
                    return Ok(LaneEnd::bare(failure));
                }
                Step::Model { taken } if taken >= max_steps => return Ok(LaneEnd::bare(Outcome::StepLimit(max_steps))),
                Step::Model { .. } if let Some(limit) = self.spent_limit(agent, lane, &history) => {
                    return Ok(LaneEnd::bare(Outcome::TokenLimit(limit)));
                }
                Step::Model { .. } => {
                    let wanted = speaker.wanted(&history)?;
                    drop(history);
                    self.check_budgets().await?;
                    match (self.ask_model(&speaker, memories.as_deref(), &wanted).await?, &wanted.schema) {
                        (Err(failure), _) => return Ok(LaneEnd::bare(Outcome::Failed(failure))),
                        (Ok(reply), _) if reply.calls().next().is_some() => self.say(lane, reply).await?,
                        (Ok(reply), None) => return Ok(LaneEnd::answered(reply)),
                        (Ok(reply), Some(schema)) => {
                            if let Some(reply) = Box::pin(self.check_answer(lane, reply, schema)).await? {
                                return Ok(LaneEnd::answered(reply));
                            }
                        }
                    }
                }
            }
        }
    }

    /// Ends the turn on a thread that is handed over. If this run has handed it over, its model has one last word, and
    /// the user hears of the hand-over whatever comes of that.
    async fn take_leave(
        &self,
        speaker: &Speaker<'_>,
        history: History,
        memories: Option<&str>,
    ) -> Result<LaneEnd, Halt> {
        let (has_last_word, is_silent) = (history.has_last_word(), history.handed_over_in_silence());
        drop(history);
        if has_last_word
            && self.check_budgets().await.is_ok()
            && let Ok(mut reply) = self.ask_model(speaker, memories, &Wanted::TEXT).await?
            && !reply.text().trim().is_empty()
        {
            reply.parts.retain(|part| matches!(part, Part::Text(_) | Part::Reasoning(_)));
            return Ok(LaneEnd::answered(reply));
        }
        let promise = Message { from_code: true, ..Message::from_text(Role::Assistant, PERSON_FOLLOWS_UP) };
        Ok(if is_silent { LaneEnd::answered(promise) } else { LaneEnd::bare(Outcome::Completed) })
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
