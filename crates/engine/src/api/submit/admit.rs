//! Lets a cleared submission onto its thread, in one transaction.

use std::sync::Arc;

use everthread_core::{
    event::Event,
    graph::GivenOptions,
    history::History,
    id::{RouteKey, RunId},
    interrupt::{Answer, Decision},
    json::Object,
    message::{Lane, Message, Role},
    run::Trigger,
    thread::{ClientResult, Requester, RunInput},
};
use futures_util::future::BoxFuture;

use super::{
    answers::{Rights, awaits_message, decide, decide_by_messages},
    clear::Clearance,
    redo::{Reopened, rewind},
    repeat::Sifted,
    submission::{Accepted, Follow, IfBusy, Input, OnDisconnect, Redo, RunOptions, RunStream, Submission, Supersedes},
};
use crate::{
    access::Caller,
    api::Engine,
    error::{Error, Result},
    live::Interest,
    thread::{CancelOnDrop, ThreadTx},
};

pub(super) struct Admission<'a> {
    pub(super) tx: ThreadTx,
    pub(super) submission: &'a Submission,
    pub(super) route: RouteKey,
    pub(super) caller: &'a Caller,
    requester: Option<Requester>,
    rights: Rights,
}

/// What a submission has done to its thread.
pub(super) enum Admitted {
    Started,
    Queued(RunId),
    /// Its messages have answered the question of the run that the thread has.
    Answered,
    /// It has joined or continued the run that the thread has.
    Continued,
    /// Its messages are stored, and no run is going.
    Stored,
}

impl<'a> Admission<'a> {
    pub(super) async fn begin(
        engine: &Engine,
        caller: &'a Caller,
        submission: &'a Submission,
        clearance: Clearance,
    ) -> Result<Self> {
        let (lock, may_change) = clearance.lock(engine, caller).await?;
        if !may_change && submission.input.answers.is_none() {
            return Err(Error::AccessDenied);
        } else if submission.needs_thread && lock.head().is_none() {
            return Err(Error::ThreadNotFound);
        }
        let Clearance { route, requester, may_approve, .. } = clearance;
        let rights = Rights { may_change, may_approve };
        Ok(Self { tx: lock.begin_or_create(caller), submission, route, caller, requester, rights })
    }

    /// Boxed, so that it is compiled once, and not again in each crate that submits.
    pub(super) fn complete(self) -> BoxFuture<'a, Result<Accepted>> {
        Box::pin(self.admit())
    }

    async fn admit(mut self) -> Result<Accepted> {
        if let Some(repeat) = self.find_receipt().await? {
            return self.repeat(repeat).await;
        }
        self.tx.refuse_if_closed()?;
        self.submission.refuse_if_overtaken(&self.tx.thread)?;
        let after = self.tx.thread.last_seq;
        self.take_state().await?;
        let effect = match &self.submission.input {
            Input { answers: Some(answers), .. } => self.answer(answers).await?,
            Input { retries: Some(run), .. } => self.retry(run).await?,
            Input { redo: Some(redo), .. } => Box::pin(self.redo(redo)).await?,
            _ => match self.sift().await? {
                Sifted::Repeat(repeat) => return self.repeat(repeat).await,
                Sifted::OnlyResults => self.go_on_with_results().await?,
                Sifted::New { messages, same_turn } => {
                    let admitted = self.take_input(messages, same_turn).await?;
                    self.tx.check_size().map(|()| admitted)?
                }
            },
        };
        let run = match &effect {
            Admitted::Queued(run) => Some(run.clone()),
            Admitted::Started | Admitted::Answered | Admitted::Continued => {
                self.tx.thread.run.as_ref().map(|run| run.id.clone())
            }
            Admitted::Stored => None,
        };
        let segment = match &effect {
            Admitted::Queued(run) => Some(run.first_segment()),
            _ => self.tx.thread.segment().map(|segment| segment.id.clone()),
        };
        self.store_receipt(run.as_ref(), &effect)?;
        let stream = self.follow(&effect).await?;
        let message = self.submission.input.messages.last().map(|message| message.id.clone());
        let accepted = Accepted { thread: self.tx.thread.id.clone(), run, segment, after, message, stream };
        self.tx.commit().await.map(|()| accepted)
    }

    fn refuse_missing_param(&self) -> Result<()> {
        if !self.submission.needs_params {
            return Ok(());
        }
        let (catalog, mut params) = (self.tx.replica().catalog(), self.tx.thread.params.clone());
        params.extend(self.submission.input.params.clone());
        match catalog.root(&self.route)?.definition.missing_param(&params) {
            Some(name) => {
                Err(Error::BadArguments(format!("{} needs a value for its parameter `{name}`", self.route.agent_id())))
            }
            None => Ok(()),
        }
    }

    async fn answer(&mut self, answers: &[Answer]) -> Result<Admitted> {
        let decisions = decide(&mut self.tx, self.caller, self.rights, answers)?;
        self.refuse_other_route()?;
        let results = self.awaited_results()?;
        self.tx.check_room_to_continue()?;
        self.tx.resume(decisions).await?;
        if let Some(options) = self.submission.options.graph.clone().filter(|_| self.sees_run()) {
            let earlier = self.tx.item::<GivenOptions>("").await?.unwrap_or_default().of_run(self.tx.thread.run_anchor);
            self.tx.set_graph_options(options.after(earlier.options));
        }
        if self.sees_run() {
            let history = self.tx.run_history().await?;
            self.tx.take_client_results(&results, &history);
            let messages = self.messages_beside_answers().await?;
            if !messages.is_empty() {
                self.queue_messages(messages)?;
                self.tx.check_size()?;
            }
            // Only the owner's request may replace the thread's client tools.
            self.continue_with_client(self.caller.is(&self.tx.thread.owner));
        }
        Ok(Admitted::Continued)
    }

    async fn retry(&mut self, run: &RunId) -> Result<Admitted> {
        self.tx.retry(run).await?;
        self.check_budgets().await?;
        self.note_requester();
        self.continue_with_client(true);
        Ok(Admitted::Continued)
    }

    async fn redo(&mut self, redo: &Redo) -> Result<Admitted> {
        let Submission { input, options, .. } = self.submission;
        let Reopened { messages, value, output_schema } =
            rewind(&mut self.tx, redo, &input.messages, self.caller).await?;
        self.check_budgets().await?;
        self.tx.reserve_permit()?;
        let output_schema = options.output_schema.clone().or(output_schema);
        let input = RunInput { output_schema, value: input.value.clone().or(value), ..self.run_input(messages, false) };
        self.tx.start_run(input).await?;
        self.tx.check_size().map(|()| Admitted::Started)
    }

    /// Whether a user's message in this submission would answer the thread's run, and not wait for it or end it.
    pub(super) fn may_answer_by_message(&self) -> bool {
        let is_conversation = self.submission.supersedes != Supersedes::Nothing;
        is_conversation && awaits_message(&self.tx.thread) && self.tx.thread.route.as_ref() == Some(&self.route)
    }

    /// The messages are the question's answer, and also join the conversation once that is the call's result.
    async fn answer_by_messages(&mut self, decisions: Vec<Decision>, messages: Vec<Arc<Message>>) -> Result<Admitted> {
        self.take_results().await?;
        self.tx.check_room_to_continue()?;
        self.tx.resume(decisions).await?;
        self.note_requester();
        self.queue_messages(messages)?;
        self.continue_with_client(true);
        Ok(Admitted::Answered)
    }

    async fn take_state(&mut self) -> Result<()> {
        let patch = &self.submission.input.state;
        if !patch.is_empty() && self.sees_run() {
            self.tx.set_state(patch, true).await?;
        }
        Ok(())
    }

    /// All of the state, if the submission has changed it.
    pub(super) fn changed_state(&self) -> Option<&Object> {
        self.tx
            .events
            .iter()
            .find_map(|event| if let Event::StateChanged(it) = event { Some(&it.values) } else { None })
    }

    /// For [`RunStream::state`].
    pub(super) async fn state_before_events(&self) -> Result<Option<Object>> {
        let is_due = self.tx.thread.has_state && self.changed_state().is_none();
        Ok(if is_due { Some(self.tx.state().await?.0) } else { None })
    }

    async fn go_on_with_results(&mut self) -> Result<Admitted> {
        self.refuse_other_route()?;
        self.take_results().await?;
        self.tx.check_room_to_continue()?;
        self.tx.resume(Vec::new()).await?;
        self.continue_with_client(true);
        Ok(Admitted::Continued)
    }

    async fn take_input(&mut self, messages: Vec<Arc<Message>>, same_turn: bool) -> Result<Admitted> {
        let joins = self.submission.if_busy == IfBusy::Join;
        let chats =
            self.tx.replica().catalog().agent(&self.route).map_or(!self.route.is_function(), |agent| agent.chats);
        if joins && !chats && messages.iter().any(|message| message.role == Role::User) {
            return Err(Error::WorkflowTakesNoMessages(self.route.clone()));
        }
        if self.may_answer_by_message()
            && let Some(decisions) = decide_by_messages(&self.tx.thread, self.caller, &messages, self.tx.now())
        {
            return Box::pin(self.answer_by_messages(decisions, messages)).await;
        }
        self.refuse_missing_param()?;
        let is_for_person = self.tx.thread.handover.is_some() && !self.route.is_code();
        if !is_for_person && (!joins || self.tx.calls_for_run(&self.route, &messages)) {
            self.check_budgets().await?;
        }
        match (self.submission.supersedes.obstacle(&self.tx.thread), self.submission.if_busy) {
            (Some(_), IfBusy::Join) if self.tx.thread.route.as_ref() == Some(&self.route) => {
                self.note_requester();
                self.queue_messages(messages).map(|()| Admitted::Continued)
            }
            (Some(obstacle), IfBusy::Reject | IfBusy::Join) | (Some(obstacle @ Error::AwaitsApprover), _) => {
                Err(obstacle)
            }
            (Some(_), IfBusy::Interrupt) if self.tx.thread.lease().is_none() => {
                self.tx.cancel_idle_run().await?;
                self.start(messages, same_turn).await
            }
            (Some(_), if_busy @ (IfBusy::Enqueue | IfBusy::Interrupt)) => {
                self.tx.check_run_queue_has_room()?;
                let input = self.run_input(messages, same_turn);
                let run = input.id.clone();
                if if_busy == IfBusy::Enqueue {
                    self.tx.queue_run(input)
                } else {
                    self.tx.queue_run_first(input)
                }
                Ok(Admitted::Queued(run))
            }
            (None, IfBusy::Join) if !self.tx.calls_for_run(&self.route, &messages) => {
                self.note_requester();
                self.write_files();
                messages.into_iter().for_each(|message| _ = self.tx.say(&Lane::ROOT, message));
                Ok(Admitted::Stored)
            }
            (None, _) => {
                self.take_results().await?;
                self.start(messages, same_turn).await
            }
        }
    }

    async fn start(&mut self, messages: Vec<Arc<Message>>, same_turn: bool) -> Result<Admitted> {
        self.tx.reserve_permit()?;
        let input = self.run_input(messages, same_turn);
        self.tx.start_run(input).await.map(|_| Admitted::Started)
    }

    fn run_input(&mut self, messages: Vec<Arc<Message>>, same_turn: bool) -> RunInput {
        self.write_files();
        let Submission { input, options, on_disconnect, .. } = self.submission;
        self.tx.thread.is_temporary = options.is_temporary && self.tx.base.is_none();
        RunInput {
            trigger: if options.hides_park { Trigger::AwaitedInput } else { Trigger::Input },
            messages,
            value: input.value.clone(),
            params: input.params.clone(),
            requester: self.requester.clone(),
            client: options.client.clone(),
            cancels_on_move: *on_disconnect == OnDisconnect::Cancel,
            same_turn,
            metadata: options.metadata.clone(),
            notes: options.notes.clone(),
            output_schema: options.output_schema.clone(),
            graph: options.graph.clone(),
            ..RunInput::new(self.route.clone())
        }
    }

    fn queue_messages(&mut self, messages: Vec<Arc<Message>>) -> Result<()> {
        self.tx.check_queue_has_room(messages.len())?;
        self.write_files();
        messages.into_iter().for_each(|message| _ = self.tx.enqueue(message));
        Ok(())
    }

    /// For a new turn. Answers and results are never refused for a budget.
    async fn check_budgets(&self) -> Result<()> {
        self.tx.replica().check_budgets(&self.tx.thread).await
    }

    fn write_files(&mut self) {
        self.submission
            .input
            .files
            .iter()
            .for_each(|(path, file)| self.tx.write_file(path.clone(), Some(file.clone())));
    }

    fn note_requester(&mut self) {
        // A workflow's replay must see what its first pass saw.
        if let Some(requester) = self.requester.as_ref().filter(|_| !self.route.is_workflow()) {
            self.tx.note_requester(requester);
        }
    }

    /// The results for calls that the thread awaits from its client.
    pub(super) fn awaited_results(&self) -> Result<Vec<&'a ClientResult>> {
        let results = self.submission.input.results.iter();
        let awaited: Vec<_> = results.filter(|result| self.tx.thread.awaits_client_for(&result.call)).collect();
        if awaited.iter().any(|result| result.is_too_large()) { Err(Error::ResultTooLarge) } else { Ok(awaited) }
    }

    async fn take_results(&mut self) -> Result<()> {
        let results = self.awaited_results()?;
        if !results.is_empty() {
            let history = self.tx.run_history().await?;
            self.tx.take_client_results(&results, &history);
        }
        Ok(())
    }

    /// Applies the client's options to a run that this submission has resumed.
    fn continue_with_client(&mut self, may_lend: bool) {
        let RunOptions { client, notes, .. } = &self.submission.options;
        if may_lend {
            client.iter().for_each(|client| self.tx.set_client(client));
            self.tx.thread.run.iter_mut().for_each(|run| run.notes.extend(notes.clone()));
        }
        if self.submission.on_disconnect == OnDisconnect::Cancel {
            self.tx.cancel_on_move();
        }
    }

    fn refuse_other_route(&self) -> Result<()> {
        let is_other = self.submission.route.as_ref().is_some_and(|route| Some(route) != self.tx.thread.route.as_ref());
        if is_other { Err(Error::ParkedElsewhere) } else { Ok(()) }
    }

    fn sees_run(&self) -> bool {
        self.rights.may_change && self.requester.is_some()
    }

    /// The stream of what follows this transaction. It leaves out the client's own input.
    async fn follow(&mut self, effect: &Admitted) -> Result<Option<RunStream>> {
        let Some(interest) = self.interest() else { return Ok(None) };
        let (segment, mut viewer) = match (effect, self.tx.thread.segment()) {
            (Admitted::Queued(run), _) => (run.first_segment(), self.tx.watch_queued(interest, run)),
            (_, Some(segment)) => (segment.id.clone(), self.tx.watch_from_here(interest)),
            (_, None) => return Ok(None),
        };
        let before = match effect {
            Admitted::Answered | Admitted::Continued => {
                self.tx.run_history().await.map(|history| self.tx.projected(&history))?
            }
            Admitted::Started => self.tx.history_at_hand(),
            Admitted::Queued(_) | Admitted::Stored => History::default(),
        };
        if self.submission.on_disconnect == OnDisconnect::Cancel {
            viewer = viewer.with_guard(CancelOnDrop::new(&self.tx, &segment));
        }
        Ok(Some(RunStream { viewer, route: self.route.clone(), before, state: self.state_before_events().await? }))
    }

    pub(super) fn interest(&self) -> Option<Interest> {
        match self.submission.follow {
            Follow::Everything if self.sees_run() => Some(Interest::OwnRun),
            Follow::Outcome if self.sees_run() => Some(Interest::Outcome),
            _ => None,
        }
    }
}
