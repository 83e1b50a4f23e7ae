//! Holds an answer to its schema, and sends a wrong one back to its model.

use std::sync::Arc;

use everthread_app::Schema;
use everthread_core::{
    history::History,
    message::{Lane, Message, Notice, Role},
    run::{Cause, Outcome},
};
use everthread_models::read_output;

use super::{Runner, lane::Speaker};
use crate::{
    catalog::Agent,
    error::{Error, Result},
    thread::Halt,
};

/// How often a wrong answer goes back to its model.
const MAX_REPAIRS: usize = 2;

/// What a model call is to give.
pub(super) struct Wanted {
    /// What an answer must fit.
    pub(super) schema: Option<Schema>,
    /// A model that repairs its answer is done with its tools, and without them more providers can hold it to the schema.
    pub(super) offers_tools: bool,
}

impl Wanted {
    pub(super) const TEXT: Self = Self { schema: None, offers_tools: true };
}

impl Speaker<'_> {
    /// Its caller's schema goes before its own.
    pub(super) fn wanted(&self, history: &History) -> Result<Wanted> {
        let schema = match &self.schema {
            _ if self.role != Role::Assistant => None,
            Some(given) => Some(given.clone()),
            None if self.lane.is_root() => schema_of_run(self.agent, history)?,
            None => self.agent.definition.output.clone(),
        };
        Ok(Wanted { offers_tools: schema.is_none() || history.corrections(self.lane).is_empty(), schema })
    }
}

/// The one that the run was started with, or else its agent's.
pub(super) fn schema_of_run(agent: &Agent, history: &History) -> Result<Option<Schema>> {
    let given = history.output_schema().cloned().map(Schema::new).transpose().map_err(Error::BadArguments)?;
    Ok(given.or_else(|| agent.definition.output.clone()))
}

/// How a lane ends whose model has had all its tries.
pub(super) fn beyond_repair(history: &History, lane: &Lane) -> Option<Outcome> {
    let corrections = history.corrections(lane);
    let message = || format!("The model gave no fitting answer in {} tries. {}", corrections.len(), corrections[0]);
    (corrections.len() > MAX_REPAIRS).then(|| Outcome::failed(Cause::InvalidOutput, message()))
}

impl Runner {
    /// The reply with its checked value. `None` if it does not fit, and has been stored with the reason.
    ///
    /// The last try gets its reason too, so that a retry of the run asks the model again.
    pub(super) async fn check_answer(
        &self,
        lane: &Lane,
        reply: Message,
        schema: &Schema,
    ) -> Result<Option<Message>, Halt> {
        let reason = match read_output(&reply.text(), schema) {
            Ok(output) => return Ok(Some(Message { output: Some(Box::new(output)), ..reply })),
            Err(reason) => reason,
        };
        let said = [reply, Notice::Correction(reason).into()].map(Arc::new);
        let written = self.write(|tx| {
            said.iter()
                .filter(|message| !message.parts.is_empty())
                .for_each(|message| _ = tx.say(lane, message.clone()));
            Ok(())
        });
        written.await.map(|()| None)
    }
}
