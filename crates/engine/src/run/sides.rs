//! Lets a thread's two sides take turns, where they are not simply a prompt and a person.

use std::sync::Arc;

use everthread_app::Backing;
use everthread_core::{
    event::{Emitted, Event},
    history::{Entry, NextMove},
    message::{Lane, Role},
    run::{Cause, Outcome},
    time::Micros,
};
use everthread_workers::Kind;
use serde_json::json;

use super::{Runner, ending::is_stopping, lane::LaneEnd};
use crate::{catalog::Agent, ctx::Ctx, error::Result, thread::Halt};

impl Runner {
    pub(super) async fn alternate(&self, agent: &Agent) -> Result<LaneEnd, Halt> {
        let (sides, mut outcome) = (agent.sides(), Outcome::HandlerIdle);
        loop {
            let (turn, taken) = self.history_for(&Lane::ROOT).await?.next_move(sides);
            outcome = match turn {
                NextMove::Rest => return Ok(LaneEnd::bare(outcome)),
                _ if !sides.have_human() && taken >= agent.definition.max_session_turns => {
                    return Ok(LaneEnd::bare(Outcome::TurnLimit));
                }
                _ if self.replica.draining.is_cancelled() => return Err(Halt::Draining),
                NextMove::Handler(entry) => self.handle(agent, &entry).await?,
                NextMove::Prompt(speaker) => match self.drive(agent, &Lane::ROOT, speaker).await? {
                    LaneEnd::Settled { outcome: Outcome::Completed, answer: Some(answer) } => {
                        self.say(&Lane::ROOT, answer).await.map(|()| Outcome::Completed)?
                    }
                    other => return Ok(other),
                },
            };
        }
    }

    /// The delivery is stored first, so that no crash can make a handler take a message twice.
    async fn handle(&self, agent: &Agent, entry: &Entry) -> Result<Outcome, Halt> {
        let definition = &agent.definition;
        let message = entry.message().map(|message| (&message.id, message.role));
        let hearer =
            if message.is_some_and(|(_, role)| role == Role::User) { &definition.side_a } else { &definition.side_b };
        self.write(|tx| {
            if is_stopping(tx) {
                return Err(Halt::Stopped);
            }
            tx.note_handled(entry);
            Ok(())
        })
        .await?;

        let Backing::Handler(file) = hearer else { return Ok(Outcome::HandlerIdle) };
        let record = json!(everthread_views::Message::of(entry));
        let ctx = Ctx { work: self, agent: Some(agent) };
        let Err(error) = ctx.run(Kind::Handler, file, &record).await else {
            return Ok(Outcome::HandlerIdle);
        };
        let data = json!({ "message_id": message.map(|(id, _)| id), "error": error });
        let emitted = &Arc::new(Emitted { name: "handler_error".into(), data, at: Micros::now() });
        self.with_fenced_tx(|mut tx| async move {
            tx.events.push(Event::Emitted(emitted.clone()));
            Ok(tx.commit_if_changed().await?)
        })
        .await?;
        Ok(Outcome::failed(Cause::Handler, error))
    }
}
