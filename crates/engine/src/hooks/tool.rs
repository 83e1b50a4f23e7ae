//! `before_tool` and `after_tool`: let the app change, stop or question a call, and change its result.

use std::{borrow::Cow, path::Path};

use everthread_core::{
    hook::{Hook, Screening, ToolVerdict, replaced_result},
    id::UserId,
    json::{self, Object},
    message::{Call, CallStatus, Message},
};
use everthread_tools::mcp::Wait;
use everthread_workers::CallError;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{failure, log_failure};
use crate::{
    catalog::{Agent, Output, ToolError},
    ctx::Ctx,
    work::{WorkContext, applies},
};

const DID_RUN: &str = "The call did run, but its result is withheld.";

/// The hooks around one call.
#[derive(Clone, Copy)]
pub(crate) struct ToolHooks<'a> {
    pub(crate) work: &'a WorkContext,
    pub(crate) agent: &'a Agent,
    pub(crate) call: &'a Call,
    pub(crate) approved_by: Option<&'a UserId>,
}

/// Why `before_tool` keeps a call from running.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("Permission denied by a hook: {0}")]
    Denied(String),
    #[error("The call was not run. {0}")]
    Failed(String),
}

impl ToolHooks<'_> {
    /// Passes the model's or the code's `args` through each `before_tool` in turn.
    pub(crate) async fn before(self, args: &Object) -> Result<Screening, Refusal> {
        let (mut screening, mut latest) = (Screening::of(self.call.id.clone()), Cow::Borrowed(args));
        for file in self.agent.hooks.files(Hook::BeforeTool) {
            match self.verdict(file, &latest).await? {
                ToolVerdict::Deny(reason) => return Err(Refusal::Denied(reason)),
                ToolVerdict::Pass { args, request } => {
                    latest = args.map_or(latest, Cow::Owned);
                    request.into_iter().for_each(|request| screening.ask(request));
                }
            }
        }
        screening.args = (*latest != *args).then(|| latest.into_owned());
        Ok(screening)
    }

    /// Shows each `before_tool` the arguments that an approver gave. Those run as they are, so only a denial counts.
    pub(crate) async fn before_edited(self, args: &Object) -> Result<(), Refusal> {
        for file in self.agent.hooks.files(Hook::BeforeTool) {
            if let ToolVerdict::Deny(reason) = self.verdict(file, args).await? {
                return Err(Refusal::Denied(reason));
            }
        }
        Ok(())
    }

    /// Like [`Self::before`], for an effect. Returns the arguments to run it with, unless those need consent.
    pub(crate) async fn before_unattended(self, args: Object) -> Result<Object, Refusal> {
        let Self { work: WorkContext { replica, thread, .. }, agent, call, .. } = self;
        if !agent.hooks.has(Hook::BeforeTool) {
            return Ok(args);
        }
        let unattended = || Refusal::Failed("It needs consent, and nobody is there to ask".into());
        match self.before(&args).await? {
            Screening { requests, .. } if !requests.is_empty() => Err(unattended()),
            Screening { args: None, .. } => Ok(args),
            Screening { args: Some(args), .. } => {
                agent.resolve(replica, thread, call, Some(&args), Wait::Fully).await.map_err(Refusal::misfit)?;
                let approval = agent.definition.approval(&call.name);
                if approval.is_some_and(|approval| applies(approval, &args, &thread.owner)) {
                    Err(unattended())
                } else {
                    Ok(args)
                }
            }
        }
    }

    /// Passes a call's result, or the text of its error, through each `after_tool` in turn. A failure stays one.
    pub(crate) async fn after(self, args: &Object, outcome: Result<Output, ToolError>) -> Result<Output, ToolError> {
        // Boxed, so that a run without hooks carries none of this.
        if self.see_results() { Box::pin(self.review(args, outcome)).await } else { outcome }
    }

    /// Whether there is any `after_tool` for it. A workflow's question is no tool call.
    pub(crate) fn see_results(self) -> bool {
        self.agent.hooks.has(Hook::AfterTool) && self.call.name != Call::ASK
    }

    async fn review(self, args: &Object, outcome: Result<Output, ToolError>) -> Result<Output, ToolError> {
        let mut call = self.shown(args);
        match outcome {
            Ok(output) => {
                let original = value_of(&output);
                let result = self.final_result(call, original.clone()).await?;
                Ok(if result == original { output } else { replaced(output, result) })
            }
            Err(ToolError::Failed(error)) => {
                call["failed"] = true.into();
                Err(ToolError::Failed(Output::from(self.final_result(call, error.into()).await?).text))
            }
            no_result => no_result,
        }
    }

    async fn verdict(self, file: &Path, args: &Object) -> Result<ToolVerdict, Refusal> {
        let hook = Hook::BeforeTool;
        let returned = self.consult(hook, file, &[self.shown(args)]).await;
        let returned = returned.map_err(|error| Refusal::Failed(failure(hook, file, error)))?;
        ToolVerdict::read(returned).map_err(|wrong| Refusal::Failed(failure(hook, file, wrong)))
    }

    async fn final_result(self, call: Value, result: Value) -> Result<Value, ToolError> {
        let (hook, mut args) = (Hook::AfterTool, [call, result]);
        for file in self.agent.hooks.files(hook) {
            let returned = self.consult(hook, file, &args).await.map_err(|error| {
                // Only the log gets the cause, since an exception may quote the result.
                log_failure(hook, file, &error);
                ToolError::Withheld(format!("{DID_RUN} The {hook} hook failed"))
            })?;
            let withheld = |wrong| ToolError::Withheld(format!("{DID_RUN} {}", failure(hook, file, wrong)));
            if let Some(result) = replaced_result(returned).map_err(withheld)? {
                args[1] = result;
            }
        }
        let [_, result] = args;
        Ok(result)
    }

    async fn consult(self, hook: Hook, file: &Path, args: &[Value]) -> Result<Value, CallError> {
        let Self { work, agent, call, approved_by } = self;
        let identity = work.identity(&agent.definition.id, Some(&call.id), approved_by);
        Ctx { work, agent: Some(agent) }.consult(hook, file, args, &identity).await
    }

    /// The hook's `call`.
    fn shown(self, args: &Object) -> Value {
        json!({ "id": self.call.id, "name": self.call.name, "args": args })
    }
}

impl Refusal {
    /// For arguments from a hook that the tool does not take.
    pub(crate) fn misfit(complaint: String) -> Self {
        Self::Failed(format!("The {} hook returned arguments that do not fit. {complaint}", Hook::BeforeTool))
    }

    /// What the model is told.
    pub(crate) fn result(&self, call: &Call) -> Message {
        let status = match self {
            Self::Denied(_) => CallStatus::Denied,
            Self::Failed(_) => CallStatus::Failed,
        };
        Message::error_of(call, status, self.to_string())
    }
}

/// The value that the tool returned. If remarks follow that, it is the whole text, so that a hook misses none of it.
fn value_of(output: &Output) -> Value {
    let value = output.structured.then(|| json::parse(output.text.as_bytes()).ok()).flatten();
    value.unwrap_or_else(|| output.text.as_str().into())
}

/// Keeps nothing of `old` that `result` does not hold: no image, and only the files whose paths it still names.
fn replaced(old: Output, result: Value) -> Output {
    let plan = old.plan.and_then(|_| Vec::deserialize(result.get("todos")?).ok());
    let (new, mut attachments) = (Output::from(result), old.attachments);
    attachments.retain(|(attachment, _)| new.text.contains(&attachment.id));
    Output { plan, attachments, ..new }
}
