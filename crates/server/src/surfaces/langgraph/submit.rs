//! Turns a request for a run into a submission. The runs API and the events API ask in the same words.

use everthread_core::{
    id::{RunId, ThreadId},
    json::Object,
    run::RunStatus,
};
use everthread_engine::{
    Accepted, Dedupe, Engine, Error, Follow, IfBusy, Input, OnDisconnect, Redo, RunOptions, Submission, Supersedes,
};
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Result, checkpoints::Origin, input, interrupts::Resume, is_given, readable, states::Named, unsupported};
use crate::{
    auth::Caller,
    http::Fault,
    wire::{agents, check_metadata},
};

#[derive(Default, Deserialize, ToSchema)]
#[schema(as = LangGraphNewRun)]
pub(super) struct NewRun {
    /// An agent's or a workflow's id.
    assistant_id: Option<String>,
    /// Usually `{messages}`.
    #[serde(default)]
    pub(super) input: Value,
    #[schema(inline)]
    pub(super) command: Option<Command>,
    /// One of these may hold the route's parameters.
    #[serde(default)]
    config: Value,
    #[serde(default)]
    context: Value,
    #[schema(value_type = Option<Object>)]
    metadata: Option<Object>,
    checkpoint: Option<Named>,
    checkpoint_id: Option<String>,
    #[serde(alias = "multitaskStrategy")]
    #[schema(inline)]
    pub(super) multitask_strategy: Option<Strategy>,
    #[schema(inline)]
    pub(super) if_not_exists: Option<IfNotExists>,
    #[schema(inline)]
    on_disconnect: Option<Disconnect>,
    /// For a run with no thread.
    #[schema(inline)]
    on_completion: Option<Completion>,
    /// A mode, or a list of them.
    #[serde(default)]
    pub(super) stream_mode: Value,
    #[serde(default)]
    interrupt_before: Value,
    #[serde(default)]
    interrupt_after: Value,
    #[serde(default)]
    webhook: Value,
    after_seconds: Option<f64>,
}

#[derive(Default, Deserialize, ToSchema)]
pub(super) struct Command {
    #[serde(default)]
    pub(super) resume: Value,
    #[serde(default)]
    pub(super) update: Value,
    #[serde(default)]
    pub(super) goto: Value,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Strategy {
    Enqueue,
    Reject,
    Interrupt,
    Rollback,
}

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum IfNotExists {
    Create,
    Reject,
}

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Disconnect {
    Cancel,
    Continue,
}

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Completion {
    Delete,
    Keep,
}

/// Who asks, and on which thread. A run with no thread gets a new one.
pub(super) struct Submitter<'a> {
    pub(super) engine: &'a Engine,
    pub(super) caller: &'a mut Caller,
    pub(super) thread: Option<&'a ThreadId>,
}

impl Submitter<'_> {
    /// `notes` are kept with the run.
    pub(super) async fn submit(mut self, mut run: NewRun, follow: Follow, notes: Object) -> Result<Accepted> {
        run.refuse_unsupported()?;
        let Command { resume, goto, .. } = run.command.take().unwrap_or_default();
        let mut submission = Submission {
            needs_thread: self.thread.is_some() && run.if_not_exists != Some(IfNotExists::Create),
            needs_params: true,
            options: RunOptions {
                metadata: check_metadata(run.metadata.take().unwrap_or_default())?,
                notes,
                is_temporary: self.thread.is_none() && run.on_completion != Some(Completion::Keep),
                ..RunOptions::default()
            },
            if_busy: match run.multitask_strategy {
                None | Some(Strategy::Enqueue) => IfBusy::Enqueue,
                Some(Strategy::Reject) => IfBusy::Reject,
                Some(Strategy::Interrupt | Strategy::Rollback) => IfBusy::Interrupt,
            },
            supersedes: Supersedes::OwnersInterrupts,
            on_disconnect: match run.on_disconnect {
                Some(Disconnect::Cancel) if follow != Follow::Nothing => OnDisconnect::Cancel,
                _ => OnDisconnect::Continue,
            },
            dedupe: Dedupe::EachMessage,
            follow,
            ..Submission::default()
        };
        if is_given(&goto) {
            return self.end_parked_run().await;
        } else if resume.is_null() {
            self.take_input(run, &mut submission).await?;
        } else if is_given(&run.input["messages"]) {
            return Err(unsupported("input.messages", "a run either resumes or says something new"));
        } else {
            let pending = self.engine.interrupts_of(self.caller, self.existing()?).await?;
            let answers = Resume::read(resume).answers(pending.iter().map(|it| (&*it.interrupt, it.tool.as_str())))?;
            submission.input.answers = Some(answers);
        }
        Ok(self.engine.submit(self.caller, self.thread, submission).await?)
    }

    async fn take_input(&mut self, mut run: NewRun, submission: &mut Submission) -> Result<()> {
        let catalog = self.engine.catalog();
        let id = run.assistant_id.as_deref().ok_or_else(|| Fault::invalid("`assistant_id` is missing"))?;
        let agent = &agents::find(&catalog, self.caller, id)?.definition;
        let mut input = input::read(agent, run.input.take(), [&run.context, &run.config["configurable"]])?;
        self.caller.0.note_params(&input.params);
        input.redo = self.redo(&run, &input).await?;
        if input.redo.is_some() && submission.if_busy == IfBusy::Enqueue {
            // The runs in its way come after the point that it goes back to.
            submission.if_busy = IfBusy::Interrupt;
        } else if input.redo.is_none() && input.messages.is_empty() && input.value.is_none() {
            input.retries = Some(self.failed_run().await?);
        }
        (submission.route, submission.input) = (Some(agent.route.clone()), input);
        Ok(())
    }

    /// What the run takes back: all from its checkpoint on, or for `rollback` the turn that is in flight.
    async fn redo(&self, run: &NewRun, input: &Input) -> Result<Option<Redo>> {
        let (origin, has_messages) = (run.origin(), !input.messages.is_empty());
        let rolls_back = run.multitask_strategy == Some(Strategy::Rollback) && has_messages && self.thread.is_some();
        if origin.is_none() && !rolls_back {
            return Ok(None);
        }
        match (readable(self.engine, self.caller, self.existing()?).await, origin) {
            (thread, Some(origin)) => origin.redo(&thread?.history().await?, has_messages),
            (Ok(thread), None) if thread.head().segment().is_some_and(|segment| !segment.route.is_workflow()) => {
                let history = thread.recent_history().await?;
                let opening = history.current_run().iter().find(|entry| entry.opens_turn());
                Ok(opening.and_then(|entry| entry.message()).map(|message| Redo::Replace(message.id.clone())))
            }
            (Ok(_) | Err(Fault::Engine(Error::ThreadNotFound)), None) => Ok(None),
            (Err(fault), None) => Err(fault),
        }
    }

    /// A run with no input goes on where the thread has failed.
    async fn failed_run(&self) -> Result<RunId> {
        let no_input =
            || Fault::invalid("A run needs `input.messages` or `command.resume`, unless the last one has failed");
        let thread = self.engine.thread_for_update(self.caller, self.thread.ok_or_else(no_input)?).await?;
        let failed = thread.head().run.as_ref().filter(|run| run.status == RunStatus::Failed);
        Ok(failed.ok_or_else(no_input)?.id.clone())
    }

    /// For `goto: "__end__"`, which is Agent Chat UI's "mark as resolved". It starts nothing.
    async fn end_parked_run(&self) -> Result<Accepted> {
        let thread = self.engine.thread_for_update(self.caller, self.existing()?).await?;
        let head = thread.head();
        let run = head.run.as_ref().filter(|_| head.is_parked()).ok_or(Error::NothingPending)?;
        self.engine.cancel_run(self.caller, &run.id).await?;
        let (run, segment) = (Some(run.id.clone()), Some(run.latest_segment()));
        Ok(Accepted { thread: head.id.clone(), run, segment, after: head.last_seq, message: None, stream: None })
    }

    fn existing(&self) -> Result<&ThreadId> {
        self.thread.ok_or_else(|| Fault::invalid("A run with no thread takes neither a `command` nor a `checkpoint`"))
    }
}

impl From<Command> for NewRun {
    fn from(command: Command) -> Self {
        Self { command: Some(command), ..Self::default() }
    }
}

impl NewRun {
    fn origin(&self) -> Option<Origin> {
        let named = self.checkpoint.as_ref().and_then(|checkpoint| {
            Some(Origin { id: checkpoint.checkpoint_id.clone()?, may_be_stale: checkpoint.thread_id.is_none() })
        });
        let id = self.checkpoint_id.as_deref().or(self.config["configurable"]["checkpoint_id"].as_str());
        id.map(|id| Origin { id: id.into(), may_be_stale: false }).or(named)
    }

    fn refuse_unsupported(&self) -> Result<()> {
        let (no_command, asking) =
            (Command::default(), "`approve` in the agent's front matter says which tools ask first");
        let Command { resume, update, goto } = self.command.as_ref().unwrap_or(&no_command);
        let goes_elsewhere = is_given(goto) && *goto != "__end__" && *goto != serde_json::json!(["__end__"]);
        let fields = [
            (is_given(&self.interrupt_before), "interrupt_before", asking),
            (is_given(&self.interrupt_after), "interrupt_after", asking),
            (is_given(&self.webhook), "webhook", "only the app names webhooks, in [[webhooks]]"),
            (self.after_seconds.is_some_and(|seconds| seconds > 0.0), "after_seconds", "add a schedule on /api"),
            (is_given(update), "command.update", "set the state before the run"),
            (goes_elsewhere, "command.goto", "an agent can only be sent to `__end__`"),
            (is_given(goto) && !resume.is_null(), "command.goto", "a run either resumes or is ended"),
        ];
        fields
            .into_iter()
            .find(|(is_given, ..)| *is_given)
            .map_or(Ok(()), |(_, field, advice)| Err(unsupported(field, advice)))
    }
}
