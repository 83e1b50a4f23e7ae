//! Turns a request for a run into a submission. The runs API and the events API ask in the same words.

use std::sync::Arc;

use everthread_core::{
    id::{RunId, ThreadId},
    json::Object,
    run::RunStatus,
    thread::Thread,
};
use everthread_engine::{
    Accepted, Agent, Dedupe, Engine, Error, Follow, IfBusy, Input, OnDisconnect, Redo, RunOptions, Submission,
    Supersedes,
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
    /// The id of an agent, a workflow, a graph or a chain.
    assistant_id: Option<String>,
    /// Usually `{messages}`.
    #[serde(default)]
    pub(super) input: Value,
    #[schema(inline)]
    pub(super) command: Option<Command>,
    /// A graph gets both. For any other route, they may hold its parameters.
    #[serde(default)]
    pub(super) config: Value,
    #[serde(default)]
    pub(super) context: Value,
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
    pub(super) stream_subgraphs: Option<bool>,
    #[serde(default)]
    pub(super) interrupt_before: Value,
    #[serde(default)]
    pub(super) interrupt_after: Value,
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
        let (thread, graph) = self.find_graph(&run).await;
        run.refuse_unsupported(graph.is_some())?;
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
        if let Some(graph) = graph {
            self.take_graph_run(&graph.definition, thread.as_ref(), run, &mut submission).await?;
            return Ok(self.engine.submit(self.caller, self.thread, submission).await?);
        }
        let Command { resume, goto, .. } = run.command.take().unwrap_or_default();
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

    /// The real graph that the request is for, if any. With no input it may answer what its thread asks, whatever
    /// assistant it names, so that comes too. What is wrong with the request is found later.
    async fn find_graph(&self, run: &NewRun) -> (Option<Thread>, Option<Arc<Agent>>) {
        let catalog = self.engine.catalog();
        let named = run.assistant_id.as_deref().and_then(|id| agents::find_any(&catalog, self.caller, id).ok());
        let has_graphs = catalog.agents().any(|agent| agent.definition.route.is_graph());
        let thread = match self.thread.filter(|_| has_graphs && (run.input.is_null() || run.command.is_some())) {
            Some(id) => self.engine.thread_for_update(self.caller, id).await.ok().map(|thread| thread.head().clone()),
            None => None,
        };
        let resumes = run.command.as_ref().is_some_and(|command| !command.resume.is_null());
        let own = thread.as_ref().and_then(|thread| catalog.root(thread.route.as_ref()?).ok());
        let agent = if resumes { own.or(named) } else { named.or(own) };
        (thread, agent.filter(|agent| agent.definition.route.is_graph()).cloned())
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
        let Some(origin) = run.origin() else { return self.rollback(run, input).await };
        let history = readable(self.engine, self.caller, self.existing()?).await?.history().await?;
        origin.redo(&history, !input.messages.is_empty())
    }

    pub(super) async fn rollback(&self, run: &NewRun, input: &Input) -> Result<Option<Redo>> {
        let rolls_back =
            run.multitask_strategy == Some(Strategy::Rollback) && (input.value.is_some() || !input.messages.is_empty());
        let Some(id) = self.thread.filter(|_| rolls_back) else { return Ok(None) };
        match readable(self.engine, self.caller, id).await {
            Ok(thread) if thread.head().runs_graph() => Ok(thread.head().segment().map(|it| Redo::Run(it.id.run()))),
            Ok(thread)
                if !input.messages.is_empty()
                    && thread.head().segment().is_some_and(|segment| !segment.route.is_function()) =>
            {
                let history = thread.recent_history().await?;
                let opening = history.current_run().iter().find(|entry| entry.opens_turn());
                Ok(opening.and_then(|entry| entry.message()).map(|message| Redo::Replace(message.id.clone())))
            }
            Ok(_) | Err(Fault::Engine(Error::ThreadNotFound)) => Ok(None),
            Err(fault) => Err(fault),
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

    pub(super) fn existing(&self) -> Result<&ThreadId> {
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

    /// The checkpoint that it names, in any of the three places, as a graph's `configurable` holds it.
    pub(super) fn checkpoint_keys(&self) -> Object {
        let in_config = Named::deserialize(&self.config["configurable"]).unwrap_or_default();
        let by_id = Named::with_id(self.checkpoint_id.clone());
        [&in_config, &by_id].into_iter().chain(&self.checkpoint).flat_map(Named::keys).collect()
    }

    fn refuse_unsupported(&self, is_graph: bool) -> Result<()> {
        let (no_command, asking) =
            (Command::default(), "`approve` in the agent's front matter says which tools ask first");
        let Command { resume, update, goto } = self.command.as_ref().unwrap_or(&no_command);
        let goes_elsewhere = is_given(goto) && *goto != "__end__" && *goto != serde_json::json!(["__end__"]);
        let for_any = [
            (is_given(&self.webhook), "webhook", "only the app names webhooks, in [[webhooks]]"),
            (self.after_seconds.is_some_and(|seconds| seconds > 0.0), "after_seconds", "add a schedule on /api"),
        ];
        let for_agents = [
            (is_given(&self.interrupt_before), "interrupt_before", asking),
            (is_given(&self.interrupt_after), "interrupt_after", asking),
            (is_given(update), "command.update", "set the state before the run"),
            (goes_elsewhere, "command.goto", "an agent can only be sent to `__end__`"),
            (is_given(goto) && !resume.is_null(), "command.goto", "a run either resumes or is ended"),
        ];
        for_any
            .into_iter()
            .chain(for_agents.into_iter().filter(|_| !is_graph))
            .find(|(is_given, ..)| *is_given)
            .map_or(Ok(()), |(_, field, advice)| Err(unsupported(field, advice)))
    }
}
