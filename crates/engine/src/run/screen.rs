//! Puts open calls before the `before_tool` hooks, and stores what those say.
//!
//! This is a step of its own, ahead of judging. A call is then judged from the stored verdict, so no park, crash or
//! change of replica can have a hook answer a second time, and differently.

use std::sync::Arc;

use everthread_core::{
    history::{OpenCall, Record},
    hook::{Hook, Screening},
    json::Object,
    message::Message,
};

use super::{
    Runner,
    judge::{approver, failed, resolve},
};
use crate::{
    catalog::Agent,
    error::Result,
    hooks::{Refusal, ToolHooks},
    thread::Halt,
};

const ONLY_DENY: &str = "The before_tool hook must return nothing or {deny: text} for a tool that the client runs";

impl Runner {
    /// Screens those of the calls that the hooks have yet to see. True if there were any, and `open` is out of date.
    pub(super) async fn screen(&self, agent: &Agent, open: &[OpenCall]) -> Result<bool, Halt> {
        if !agent.hooks.has(Hook::BeforeTool) || !open.iter().any(OpenCall::is_unscreened) {
            return Ok(false);
        }
        // Boxed, so that a run without hooks carries none of this.
        Box::pin(self.screen_each(agent, open)).await.map(|()| true)
    }

    async fn screen_each(&self, agent: &Agent, open: &[OpenCall]) -> Result<(), Halt> {
        let mut verdicts = Vec::new();
        for open in open.iter().filter(|open| open.is_unscreened()) {
            let verdict = self.screening(agent, open).await;
            verdicts.push((open, verdict.map(Arc::new).map_err(|result| Arc::new(result.noting(open.notes())))));
        }
        let verdicts = &verdicts;
        self.with_fenced_tx(|mut tx| async move {
            let history = tx.run_history().await?;
            for (open, verdict) in verdicts.iter().filter(|(open, _)| history.has_message_at(open.seq)) {
                match verdict {
                    Ok(screening) => tx.append(&open.lane, Record::Screened(screening.clone())),
                    Err(result) => tx.say(&open.lane, result.clone()),
                };
            }
            Ok(tx.commit_if_changed().await?)
        })
        .await
    }

    /// The terms on which a call passes, or else its result. No hook sees a call that could not have run.
    async fn screening(&self, agent: &Agent, open: &OpenCall) -> Result<Screening, Box<Message>> {
        let call = &open.call;
        let hooks = ToolHooks { work: self, agent, call, approved_by: approver(open) };
        let screened = match call.args() {
            Ok(args) if self.is_for_client(open) => screen_for_client(hooks, &args).await,
            _ => {
                let resolved = resolve(self, agent, open, open.edited_args()).await;
                let (_, args) = resolved.map_err(|reason| failed(call, &reason))?;
                self.screen_for_server(hooks, open, &args).await
            }
        };
        screened.map_err(|refusal| refusal.result(call).into())
    }

    async fn screen_for_server(
        &self,
        hooks: ToolHooks<'_>,
        open: &OpenCall,
        args: &Object,
    ) -> Result<Screening, Refusal> {
        if let Some(edit) = open.edit() {
            hooks.before_edited(args).await?;
            // The first requests stand, or whoever answers one could edit the others away.
            let requests = open.requests().to_vec();
            return Ok(Screening {
                requests,
                edit: Some(edit.interrupt.clone()),
                ..Screening::of(open.call.id.clone())
            });
        }
        let screening = hooks.before(args).await?;
        if let Some(args) = &screening.args {
            resolve(self, hooks.agent, open, Some(args)).await.map_err(Refusal::misfit)?;
        }
        Ok(screening)
    }
}

/// A client has the call as the model wrote it, and waits for no approval, so the call can only be left to it or not.
async fn screen_for_client(hooks: ToolHooks<'_>, args: &Object) -> Result<Screening, Refusal> {
    let screening = hooks.before(args).await?;
    if screening.sets_terms() { Err(Refusal::Failed(ONLY_DENY.into())) } else { Ok(screening) }
}
