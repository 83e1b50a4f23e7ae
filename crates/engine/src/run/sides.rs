//! Lets a thread's two sides take turns, where they are not simply a prompt and a person.

use everthread_app::Backing;
use everthread_core::{
    event::Event,
    history::{Entry, NextMove, Record},
    id::MessageId,
    message::{Lane, Role},
    run::{Cause, Outcome},
    time::Micros,
};
use everthread_workers::{CallError, Kind};
use serde_json::json;

use super::{
    Runner,
    ending::is_stopping,
    lane::{LaneEnd, Speaker},
};
use crate::{catalog::Agent, ctx::Ctx, error::Result, thread::Halt};

const CUT_OFF: &str =
    "The handler was interrupted by the loss of its server or worker, and may have done part of its work";

impl Runner {
    pub(super) async fn alternate(&self, agent: &Agent) -> Result<LaneEnd, Halt> {
        let mut is_cut_off = self.find_cut_off_turn().await?;
        Ok(match self.take_turns(agent, &mut is_cut_off).await? {
            LaneEnd::Settled { outcome: Outcome::Completed | Outcome::HandlerIdle | Outcome::TurnLimit, .. }
                if is_cut_off =>
            {
                LaneEnd::bare(Outcome::failed(Cause::Handler, CUT_OFF))
            }
            end => end,
        })
    }

    async fn take_turns(&self, agent: &Agent, is_cut_off: &mut bool) -> Result<LaneEnd, Halt> {
        let (sides, mut outcome) = (agent.sides(), Outcome::HandlerIdle);
        loop {
            let (history, is_handed_over) = self.history_for(&Lane::ROOT).await?;
            let (turn, taken) = history.next_move(sides);
            drop(history);
            outcome = match turn {
                NextMove::Rest => return Ok(LaneEnd::bare(outcome)),
                NextMove::Handler(_) if is_handed_over => return Ok(LaneEnd::bare(outcome)),
                _ if !sides.have_human() && taken >= agent.definition.max_session_turns => {
                    return Ok(LaneEnd::bare(Outcome::TurnLimit));
                }
                _ if self.replica.draining.is_cancelled() => {
                    return self.note_handler_returned().await.and(Err(Halt::Draining));
                }
                NextMove::Handler(entry) => match self.handle(agent, &entry).await? {
                    Ok(()) => Outcome::HandlerIdle,
                    Err(error) => {
                        *is_cut_off |= matches!(error, CallError::WorkerLost(_));
                        self.fail_turn(&entry, &error).await?
                    }
                },
                NextMove::Prompt(role) => {
                    self.note_handler_returned().await?;
                    match self.drive(Speaker { role, ..Speaker::assistant(agent, const { &Lane::ROOT }) }).await? {
                        LaneEnd::Settled { outcome: Outcome::Completed, answer: Some(answer) } => {
                            self.say(&Lane::ROOT, answer).await.map(|()| Outcome::Completed)?
                        }
                        other => return Ok(other),
                    }
                }
            };
        }
    }

    /// The delivery is stored first, so that no crash can make a handler take a message twice.
    async fn handle(&self, agent: &Agent, entry: &Entry) -> Result<Result<(), CallError>, Halt> {
        let definition = &agent.definition;
        let hearer = if entry.message().is_some_and(|message| message.role == Role::User) {
            &definition.side_a
        } else {
            &definition.side_b
        };
        self.write(|tx| {
            if is_stopping(tx) {
                return Err(Halt::Stopped);
            }
            tx.note_handled(entry);
            Ok(())
        })
        .await?;

        let Backing::Handler(file) = hearer else { return Ok(Ok(())) };
        let record = json!(everthread_views::Message::of(entry));
        let ctx = Ctx { work: self, agent: Some(agent) };
        Ok(ctx.run(Kind::Handler, file, &record).await.map(drop))
    }

    /// Needed only before other work or a release. The next delivery and the run's end say as much by themselves.
    async fn note_handler_returned(&self) -> Result<(), Halt> {
        self.with_fenced_tx(|mut tx| async move {
            tx.note_handler_returned();
            Ok(tx.commit_if_changed().await?)
        })
        .await
    }

    /// Whether this segment has a turn whose handler an earlier runner called, and did not see return.
    async fn find_cut_off_turn(&self) -> Result<bool, Halt> {
        self.with_fenced_tx(|mut tx| async move {
            let caller = tx.thread.segment().and_then(|segment| segment.handling.as_ref());
            if caller.is_none_or(|caller| *caller == self.fence) {
                return Ok(tx.thread.segment().is_some_and(|segment| segment.cut_off));
            }
            tracing::warn!("a handler was cut off");
            let history = tx.run_history().await?;
            tx.events.push(handler_error(
                history.last_handled().map(|message| &message.id),
                CUT_OFF,
                self.replica.now(),
            ));
            tx.append(&Lane::ROOT, Record::HandlerFailed);
            tx.note_handler_cut_off();
            Ok(tx.commit().await.map(|()| true)?)
        })
        .await
    }

    async fn fail_turn(&self, entry: &Entry, error: &CallError) -> Result<Outcome, Halt> {
        let event = &handler_error(entry.message().map(|message| &message.id), &error.to_string(), self.replica.now());
        self.with_fenced_tx(|mut tx| async move {
            tx.events.push(event.clone());
            tx.append(&Lane::ROOT, Record::HandlerFailed);
            if matches!(error, CallError::WorkerLost(_)) {
                tx.note_handler_cut_off();
            }
            Ok(tx.commit().await?)
        })
        .await?;
        Ok(Outcome::failed(Cause::Handler, error.to_string()))
    }
}

fn handler_error(message: Option<&MessageId>, error: &str, at: Micros) -> Event {
    Event::emitted("handler_error", json!({ "message_id": message, "error": error }), at)
}
