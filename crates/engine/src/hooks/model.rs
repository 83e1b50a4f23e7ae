//! `before_model`: lets the app change what a model is sent, or answer in its place.

use std::{ops::ControlFlow, sync::Arc};

use everthread_core::{
    hook::{Hook, ModelInput, ModelVerdict, Purpose},
    message::{Finish, Message, Part},
};
use everthread_models::Completion;

use super::failure;
use crate::{
    catalog::Agent,
    ctx::Ctx,
    error::{Error, Result},
    work::WorkContext,
};

/// Stands where a reply names its provider, if a hook wrote it.
const PROVIDER: &str = "hooks";

impl WorkContext {
    /// Goes on with what to send to the agent's model, or breaks with a hook's own answer. An error fails the run.
    pub(crate) async fn before_model<'a>(
        &self,
        agent: &Agent,
        purpose: Purpose,
        system: &'a str,
        messages: Vec<Arc<Message>>,
    ) -> Result<ControlFlow<Completion, ModelInput<'a>>> {
        let (hook, ctx) = (Hook::BeforeModel, Ctx { work: self, agent: Some(agent) });
        let mut input = ModelInput { system: system.into(), messages };
        for file in agent.hooks.files(hook) {
            // Boxed, so that a run without hooks carries none of this.
            let returned = Box::pin(async { ctx.consult(hook, file, &[input.shown(purpose)], &ctx.identity()).await });
            let returned = returned.await.map_err(|error| Error::Code(failure(hook, file, error)))?;
            match input.amend(returned).map_err(|wrong| Error::Code(failure(hook, file, wrong)))? {
                ModelVerdict::Send(amended) => input = amended,
                ModelVerdict::Reply(text) => return Ok(ControlFlow::Break(completion(text))),
            }
        }
        Ok(ControlFlow::Continue(input))
    }
}

fn completion(text: String) -> Completion {
    Completion {
        provider: PROVIDER.into(),
        model: Hook::BeforeModel.name().into(),
        parts: vec![Part::Text(text)],
        usage: None,
        finish: Finish::Complete,
    }
}
