//! A runner's last write, which settles its run or releases it.

use std::{ops::ControlFlow, sync::Arc};

use everthread_core::{
    event::Event,
    message::{Channel, Finish, Lane, Message, Part, Reply},
    run::{Cause, Outcome},
    time::Micros,
};

use super::{Runner, lane::LaneEnd};
use crate::{
    error::{Error, Result},
    live::Unfinished,
    thread::{Halt, ThreadTx},
};

/// Whether the runner stops, and if so with which outcome. A run that goes on later or elsewhere has none.
type Flow = ControlFlow<Option<Outcome>>;

impl Runner {
    /// Breaks unless the run must go on, because a message or an answer has come that it has not acted on.
    pub(super) async fn conclude(&self, mut end: Result<LaneEnd, Halt>) -> Flow {
        // If the store refuses the ending, the refusal becomes the ending.
        for _ in 0..2 {
            let concluded = match end {
                Ok(end) => self.settle(&end).await,
                Err(Halt::Stopped) => self.settle(&LaneEnd::bare(Outcome::Cancelled)).await,
                Err(Halt::Engine(error)) => {
                    let cause =
                        if matches!(error, Error::BudgetExceeded { .. }) { Cause::Budget } else { Cause::Other };
                    self.settle(&LaneEnd::bare(Outcome::failed(cause, error.to_string()))).await
                }
                Err(Halt::Draining) => self.release().await.map(|()| ControlFlow::Break(None)),
                Err(Halt::Fenced) => Err(Halt::Fenced),
            };
            match concluded {
                Ok(flow) => return flow,
                Err(Halt::Fenced) => return ControlFlow::Break(None),
                Err(halt) => end = Err(halt),
            }
        }
        tracing::error!(?end, "cannot end the run");
        ControlFlow::Break(None)
    }

    async fn release(&self) -> Result<(), Halt> {
        self.write(|tx| {
            if tx.thread.segment().is_some_and(|segment| segment.stopping || segment.cancels_on_move) {
                return Err(Halt::Stopped);
            }
            tx.release_run();
            Ok(())
        })
        .await
    }

    async fn settle(&self, end: &LaneEnd) -> Result<Flow, Halt> {
        let settled = self.with_fenced_tx(|mut tx| async move {
            // Whoever asked for the stop is told that it happened, so it wins over an end at the same moment.
            let stopped = is_stopping(&tx).then_some(Outcome::Cancelled);
            match (end, stopped) {
                (LaneEnd::Parked(..), None) if self.has_news(&tx) => {
                    return Ok(tx.commit_if_changed().await.map(ControlFlow::Continue)?);
                }
                (LaneEnd::Parked(interrupts, wake), None) => {
                    let history = tx.run_history().await?;
                    tx.park_run(interrupts.clone(), &history);
                    (tx.thread.resumes_at, tx.thread.awaits_children) = (wake.at, wake.on_children);
                    tx.after_run().await?;
                }
                (LaneEnd::Asleep(wake), None) => {
                    let until = if self.has_news(&tx) { tx.now() } else { wake.at.unwrap_or(Micros::NEVER) };
                    tx.thread.awaits_children = wake.on_children;
                    tx.sleep_run(until);
                }
                (LaneEnd::Returned(output), None) => {
                    let history = tx.run_history().await?;
                    tx.return_run(output.clone(), &history);
                    tx.after_run().await?;
                }
                (LaneEnd::Parked(..) | LaneEnd::Asleep(_) | LaneEnd::Returned(_), Some(outcome)) => {
                    tx.settle(outcome).await?
                }
                (LaneEnd::Settled { outcome, answer }, stopped) => {
                    let outcome = stopped.unwrap_or_else(|| outcome.clone());
                    self.keep_last_words(&mut tx, None, answer.as_ref(), &outcome);
                    let queued = if matches!(outcome, Outcome::Completed | Outcome::HandlerIdle) {
                        tx.queued_messages().await?
                    } else {
                        Vec::new()
                    };
                    if !queued.is_empty() {
                        tx.join(&queued);
                    }
                    if queued.iter().filter_map(|entry| entry.message()).any(|message| tx.is_woken_by(message)) {
                        return Ok(tx.commit().await.map(ControlFlow::Continue)?);
                    }
                    tx.settle(outcome).await?;
                }
            }
            let outcome = tx.events.iter().find_map(|event| match event {
                Event::Settled(end, _) => Some(end.outcome.clone()),
                _ => None,
            });
            Ok(tx.commit().await.map(|()| ControlFlow::Break(outcome))?)
        });
        let flow = settled.await?;
        if let LaneEnd::Settled { outcome, .. } = end
            && let Some(error) = outcome.error()
        {
            tracing::warn!(%error, "the run failed");
        }
        Ok(flow)
    }

    /// Stores a lane's final reply, or as much of it as viewers have seen. With no lane, `answer` is the root's and
    /// every lane is at its end.
    pub(super) fn keep_last_words(
        &self,
        tx: &mut ThreadTx,
        lane: Option<&Lane>,
        answer: Option<&Arc<Message>>,
        outcome: &Outcome,
    ) {
        let live = self.active.live.lock();
        let unfinished = live.unfinished().iter().filter(|reply| lane.is_none_or(|lane| *lane == reply.writing.lane));
        for reply in unfinished.filter(|reply| answer.is_none_or(|answer| answer.id != reply.writing.id)) {
            tx.say(&reply.writing.lane, cut_short(reply, outcome));
        }
        if let Some(answer) = answer {
            tx.say(lane.unwrap_or(&Lane::ROOT), answer.clone());
        }
    }
}

pub(super) fn is_stopping(tx: &ThreadTx) -> bool {
    tx.thread.segment().is_some_and(|segment| segment.stopping)
}

/// What is kept of a reply that never finished: its words, but none of its calls.
pub(super) fn cut_short(Unfinished { writing, parts }: &Unfinished, outcome: &Outcome) -> Message {
    let words = parts.iter().filter_map(|part| match part.channel {
        Channel::Text => Some(Part::Text(part.text.clone())),
        Channel::Reasoning => Some(Part::Reasoning(part.text.clone())),
        Channel::Arguments { .. } => None,
    });
    let message = Message::new(writing.role, words.collect());
    let kept = *outcome == Outcome::Cancelled && !message.text().is_empty();
    let reply = Reply {
        provider: writing.provider.clone(),
        model: writing.model.clone(),
        started_at: writing.started_at,
        finish: if kept { Finish::Cancelled } else { Finish::Failed },
        usage: None,
    };
    Message { id: writing.id.clone(), reply: Some(reply), ..message }
}
